//! A criterion that is tried before it is saved.

use aicr_results::Effective;
use aicr_settings::{CriterionId, Draft, Refusal};
use serde_json::json;

use crate::plan::paths::check_glob;

/// As its author typed it.
pub struct DraftCriterion<'a> {
    pub title: &'a str,
    pub description: &'a str,
    pub paths: &'a [String],
    pub pattern: Option<&'a str>,
    pub fail_at: Option<&'a str>,
}

impl DraftCriterion<'_> {
    /// Makes this the only criterion, and keeps the scope's model, prompt and MCP servers. It is
    /// refused as it would be on saving.
    pub fn alone_in(&self, effective: Effective) -> Result<Effective, Refusal> {
        let criterion = json!({
            "title": self.title,
            "description": self.description,
            "paths": self.paths,
            "pattern": self.pattern,
            "fail_at": self.fail_at,
            "enabled": true,
        });
        let scope = &effective.scope;
        let body = json!({scope.key(): scope.path(), "criteria": [criterion]});
        let draft = Draft::from_json_with(&body, &check_glob)?;
        let criteria = draft.criteria.into_iter();
        Ok(effective.with_own_criteria(criteria.map(|draft| draft.with_id(CriterionId::FIRST))))
    }
}
