//! Merges a scope's review settings with those of every space above it.
//!
//! ```
//! use aicr_inherit::{Scope, Setting, Settings, resolve};
//! use serde_json::json;
//!
//! let settings: Vec<Setting> = serde_json::from_value(json!([
//!     {"space_path": "acme", "connector_path": "claude",
//!      "criteria": [{"id": 1, "title": "No PII in logs", "description": "…", "enabled": true}]},
//!     {"repo_path": "acme/pay/api", "system_prompt": "This service moves money."},
//! ]))?;
//! let effective = resolve(&Settings::new(settings)?, &Scope::Repo("acme/pay/api".parse()?));
//!
//! assert_eq!(effective.criteria[0].scope.path(), "acme");
//! assert_eq!(json!(effective)["connector_path_scope"], "acme");
//! assert_eq!(json!(effective)["system_prompt_scope"], "acme/pay/api");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod effective;

use std::collections::BTreeMap;

pub use aicr_settings::{Criterion, CriterionId, McpServer, Scope, Setting, Settings, Text};
pub use effective::{Effective, Sourced};

/// A recursive read: `scope` merged with every space above it. Succeeds even when nothing is defined.
///
/// - `connector_path` and `system_prompt`: the nearest value, each on its own.
/// - `mcp_servers`: by name, the nearest entry whole.
/// - `criteria`: all of them; the scope's own first, then its ancestors' from the account down.
pub fn resolve(settings: &Settings, scope: &Scope) -> Effective {
    let above: Vec<&Setting> = scope
        .ancestors()
        .filter_map(|space| settings.get(&space.into()))
        .collect();
    merge(scope, settings.get(scope), &above)
}

/// A plain read: only what `scope` itself defines.
pub fn read_plain(settings: &Settings, scope: &Scope) -> Result<Effective, NoSetting> {
    let own = settings
        .get(scope)
        .ok_or_else(|| NoSetting(scope.clone()))?;
    Ok(merge(scope, Some(own), &[]))
}

/// A plain read found nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0} has no setting of its own")]
pub struct NoSetting(pub Scope);

fn merge(scope: &Scope, own: Option<&Setting>, above: &[&Setting]) -> Effective {
    let above = || above.iter().copied();
    let nearest = |field: fn(&Setting) -> Option<&Text>| {
        own.into_iter()
            .chain(above().rev())
            .find_map(|setting| Some(sourced(field(setting)?, setting)))
    };
    let mut mcp_servers = BTreeMap::new();
    for setting in above().chain(own) {
        mcp_servers.extend(
            setting
                .mcp_servers
                .iter()
                .map(|(name, server)| (name.clone(), sourced(server, setting))),
        );
    }
    let criteria = own.into_iter().chain(above());
    Effective {
        scope: own.map_or(scope, |setting| &setting.scope).clone(),
        connector_path: nearest(|setting| setting.connector_path.as_ref()),
        system_prompt: nearest(|setting| setting.system_prompt.as_ref()),
        mcp_servers,
        criteria: criteria
            .flat_map(|setting| setting.criteria.iter().map(|c| sourced(c, setting)))
            .collect(),
    }
}

fn sourced<T: Clone>(value: &T, setting: &Setting) -> Sourced<T> {
    Sourced {
        value: value.clone(),
        scope: setting.scope.clone(),
    }
}
