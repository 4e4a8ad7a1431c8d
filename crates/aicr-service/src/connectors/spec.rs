//! What a connector reaches, as its owner writes it.

use aicr_forge::Kind;
use aicr_mcp::McpSpec;
use aicr_model::{ConnectorSpec, Provider};
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, from_value};
use url::Url;

use super::forge_spec::ForgeSpec;

/// A connector without its secrets.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Spec {
    /// Secrets: the provider's usual variables, such as `ANTHROPIC_API_KEY`.
    Model(ConnectorSpec),
    /// Secrets: the variables that `env` and `token_env` name.
    Mcp(McpSpec),
    /// Secrets: `token`, or for a GitHub App `app_id`, `private_key` and `webhook_secret`.
    #[serde(untagged)]
    Forge(ForgeSpec),
}

/// With an untagged variant, the derived one would say only that no variant fits.
impl<'de> Deserialize<'de> for Spec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Map::deserialize(deserializer)?;
        let Some(kind) = fields.remove("type") else {
            return Err(D::Error::missing_field("type"));
        };
        let spec = match kind.as_str() {
            Some("model") => from_value(Value::Object(fields)).map(Self::Model),
            Some("mcp") => from_value(Value::Object(fields)).map(Self::Mcp),
            _ if Kind::deserialize(&kind).is_ok() => {
                fields.insert("type".to_owned(), kind);
                from_value(Value::Object(fields)).map(Self::Forge)
            }
            _ => {
                let forges = Kind::ALL.map(Kind::name).join(", ");
                return Err(D::Error::custom(format!(
                    "unknown `type` {kind}; use one of model, mcp, {forges}"
                )));
            }
        };
        spec.map_err(D::Error::custom)
    }
}

impl Spec {
    pub fn forge(&self) -> Option<&ForgeSpec> {
        match self {
            Self::Forge(spec) => Some(spec),
            Self::Model(_) | Self::Mcp(_) => None,
        }
    }

    /// What it reaches, in a line.
    pub fn summary(&self) -> String {
        let mut parts: Vec<String> = vec![];
        match self {
            Self::Model(spec) => {
                parts.push(spec.model.clone());
                parts.extend(spec.base_url.clone());
                if let Some(effort) = spec.effort {
                    parts.push(format!("effort {}", effort.name()));
                }
            }
            Self::Mcp(spec) => {
                parts.extend(spec.url.as_ref().and_then(Url::host_str).map(str::to_owned));
                parts.extend(spec.program().map(str::to_owned));
            }
            Self::Forge(spec) => {
                parts.extend(spec.url.clone());
                for allowance in &spec.repositories {
                    parts.push(format!(
                        "{} into {}",
                        allowance.pattern, allowance.space_path
                    ));
                }
            }
        }
        parts.join(" · ")
    }

    /// Some servers take their key in an address or an argument, so this keeps only the origin of
    /// an address and the program of a command.
    pub(super) fn without_details(mut self) -> Self {
        let origin = |url: Url| url.origin().ascii_serialization();
        match &mut self {
            Self::Mcp(spec) => {
                spec.command = spec.program().map(str::to_owned).into_iter().collect();
                spec.url = spec.url.take().and_then(|url| origin(url).parse().ok());
            }
            Self::Model(spec) => {
                let url = spec.base_url.as_ref().and_then(|url| url.parse().ok());
                spec.base_url = url.filter(Url::has_host).map(origin);
            }
            Self::Forge(_) => {}
        }
        self
    }

    /// Whether both send their secrets to the same place.
    pub(super) fn has_destination_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Model(a), Self::Model(b)) => {
                let [first, second] = [a, b].map(|it| it.provider_and_model().ok().map(|it| it.0));
                first == second && a.base_url == b.base_url
            }
            (Self::Mcp(a), Self::Mcp(b)) => a.url == b.url && a.command == b.command,
            (Self::Forge(a), Self::Forge(b)) => a.kind == b.kind && a.url == b.url,
            _ => false,
        }
    }

    /// Whether it runs a command or reaches an address of its author's choosing.
    pub fn is_privileged(&self) -> bool {
        match self {
            Self::Model(spec) => {
                let is_self_hosted = matches!(
                    spec.provider_and_model(),
                    Ok((Provider::Ollama | Provider::OpenAiCompatible, _))
                );
                is_self_hosted || spec.base_url.is_some()
            }
            Self::Mcp(_) => true,
            Self::Forge(spec) => spec.url.is_some(),
        }
    }
}
