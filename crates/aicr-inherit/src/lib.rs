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
mod json;

pub use aicr_settings::{
    Criterion, CriterionId, McpServer, Scope, Setting, Settings, Severity, Text,
};
pub use effective::{Effective, Sourced};

/// A recursive read: `scope` merged with every space above it. It succeeds even with no settings.
///
/// - `connector_path`, `system_prompt`, `overall_check` and `skip_drafts`: the nearest value that is
///   set, each on its own.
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

/// `above` runs from the account down.
fn merge(scope: &Scope, own: Option<&Setting>, above: &[&Setting]) -> Effective {
    // A scope that has a setting keeps the spelling that it was saved with.
    let scope = own.map_or(scope, |setting| &setting.scope);
    let mut effective = Effective::empty(scope.clone());

    // Each nearer value overwrites the one before it.
    for setting in above.iter().chain(&own) {
        if let Some(connector_path) = &setting.connector_path {
            effective.connector_path = Some(sourced(connector_path, setting));
        }
        if let Some(system_prompt) = &setting.system_prompt {
            effective.system_prompt = Some(sourced(system_prompt, setting));
        }
        if let Some(overall_check) = &setting.overall_check {
            effective.overall_check = Some(sourced(overall_check, setting));
        }
        if let Some(skip_drafts) = &setting.skip_drafts {
            effective.skip_drafts = Some(sourced(skip_drafts, setting));
        }
        for (name, server) in &setting.mcp_servers {
            effective
                .mcp_servers
                .insert(name.clone(), sourced(server, setting));
        }
    }
    for setting in own.iter().chain(above) {
        for criterion in &setting.criteria {
            effective.criteria.push(sourced(criterion, setting));
        }
    }
    effective
}

fn sourced<T: Clone>(value: &T, setting: &Setting) -> Sourced<T> {
    Sourced {
        value: value.clone(),
        scope: setting.scope.clone(),
    }
}
