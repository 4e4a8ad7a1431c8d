//! [`Effective`] as JSON: the body of a setting, plus the path that each value came from.

use std::collections::BTreeMap;

use aicr_settings::{Scope, Setting, SpacePath, Text};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

use crate::{Criterion, Effective, McpServer, Sourced};

/// What holds in a scope, and where each part is defined.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
struct Json<'a> {
    #[serde(flatten)]
    scope: &'a Scope,
    connector_path: &'a str,
    /// The path of the scope that supplied `connector_path`; empty if none did.
    connector_path_scope: &'a str,
    system_prompt: &'a str,
    /// The path of the scope that supplied `system_prompt`; empty if none did.
    system_prompt_scope: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    overall_check: Option<bool>,
    /// The path of the scope that supplied `overall_check`.
    #[serde(skip_serializing_if = "Option::is_none")]
    overall_check_scope: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skip_drafts: Option<bool>,
    /// The path of the scope that supplied `skip_drafts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    skip_drafts_scope: Option<&'a str>,
    mcp_servers: &'a BTreeMap<Text, Sourced<McpServer>>,
    criteria: &'a [Sourced<Criterion>],
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for Effective {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Effective".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Json::json_schema(generator)
    }
}

impl Serialize for Effective {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let connector_path = self.connector_path.as_ref();
        let system_prompt = self.system_prompt.as_ref();
        let overall_check = self.overall_check.as_ref();
        let skip_drafts = self.skip_drafts.as_ref();
        let json = Json {
            scope: &self.scope,
            connector_path: connector_path.map_or("", |text| text.as_str()),
            connector_path_scope: connector_path.map_or("", |text| text.scope.path()),
            system_prompt: system_prompt.map_or("", |text| text.as_str()),
            system_prompt_scope: system_prompt.map_or("", |text| text.scope.path()),
            overall_check: overall_check.map(|flag| flag.value),
            overall_check_scope: overall_check.map(|flag| flag.scope.path()),
            skip_drafts: skip_drafts.map(|flag| flag.value),
            skip_drafts_scope: skip_drafts.map(|flag| flag.scope.path()),
            mcp_servers: &self.mcp_servers,
            criteria: &self.criteria,
        };
        json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Effective {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_json(&Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// The keys that a [`Setting`] ignores as read-only.
#[derive(Deserialize)]
struct Sources {
    connector_path_scope: String,
    system_prompt_scope: String,
    #[serde(default)]
    overall_check_scope: String,
    #[serde(default)]
    skip_drafts_scope: String,
    mcp_servers: BTreeMap<Text, Source>,
    criteria: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    scope: String,
}

fn from_json(json: &Value) -> serde_json::Result<Effective> {
    let values: Setting = Setting::deserialize(json)?;
    let sources = Sources::deserialize(json)?;
    let scope = &values.scope;

    let mut effective = Effective::empty(scope.clone());
    if let Some(text) = values.connector_path {
        effective.connector_path = Some(sourced(text, &sources.connector_path_scope, scope)?);
    }
    if let Some(text) = values.system_prompt {
        effective.system_prompt = Some(sourced(text, &sources.system_prompt_scope, scope)?);
    }
    if let Some(flag) = values.overall_check {
        effective.overall_check = Some(sourced(flag, &sources.overall_check_scope, scope)?);
    }
    if let Some(flag) = values.skip_drafts {
        effective.skip_drafts = Some(sourced(flag, &sources.skip_drafts_scope, scope)?);
    }
    // Values and sources were read from the same JSON, so they pair up in order.
    let server_sources = sources.mcp_servers.values();
    for ((name, server), source) in values.mcp_servers.into_iter().zip(server_sources) {
        let server = sourced(server, &source.scope, scope)?;
        effective.mcp_servers.insert(name, server);
    }
    for (criterion, source) in values.criteria.into_iter().zip(&sources.criteria) {
        let criterion = sourced(criterion, &source.scope, scope)?;
        effective.criteria.push(criterion);
    }
    Ok(effective)
}

/// A path does not say whether it is of a space or a repository. But a value comes only from the
/// scope that was read or from a space above it, and no such space has that scope's path.
fn sourced<T>(value: T, path: &str, read: &Scope) -> serde_json::Result<Sourced<T>> {
    let scope = if path.eq_ignore_ascii_case(read.path()) {
        read.clone()
    } else {
        match path.parse::<SpacePath>() {
            Ok(space) if space.contains(read) => Scope::Space(space),
            _ => {
                return Err(Error::custom(format!(
                    "{read} inherits nothing from `{path}`"
                )));
            }
        }
    };
    Ok(Sourced { value, scope })
}
