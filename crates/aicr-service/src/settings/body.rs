//! A setting as a request gives it.

use aicr_settings::{Draft, Scope};
use serde_json::Value;

use crate::error::{Result, invalid};

/// Reads a body. Where the request names the scope too, the body need not.
pub fn read_draft(mut body: Value, scope: Option<&Scope>) -> Result<Draft> {
    let is_unset = |value: Option<&Value>| value.is_none_or(|value| value.is_null() || value == "");
    if let (Some(scope), Some(fields)) = (scope, body.as_object_mut())
        && is_unset(fields.get("space_path"))
        && is_unset(fields.get("repo_path"))
    {
        fields.insert(scope.key().to_owned(), scope.path().into());
    }
    let draft = Draft::from_json_with(&body, &aicr_agent::check_glob)?;
    match scope {
        Some(scope) if *scope != draft.scope => Err(invalid(
            draft.scope.key(),
            format!("names {}, but the request is for {scope}", draft.scope),
        )),
        _ => Ok(draft),
    }
}
