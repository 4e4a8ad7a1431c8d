//! Ready-made criteria. Each has passing and failing examples in `fixtures/catalogue`.

use aicr_settings::{Refusal, Scope, Setting};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// What `aicr init --add` calls it.
    #[serde(skip_serializing)]
    pub name: String,
    /// Whether it applies when there are no settings.
    #[serde(default, skip_serializing)]
    pub starter: bool,
    pub title: String,
    pub description: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
}

#[expect(
    clippy::expect_used,
    reason = "the text is a constant, which the tests parse"
)]
pub fn entries() -> Vec<Entry> {
    #[derive(Deserialize)]
    struct Catalogue {
        criteria: Vec<Entry>,
    }
    let mut catalogue: Catalogue =
        toml::from_str(include_str!("criteria.toml")).expect("a valid catalogue");
    for entry in &mut catalogue.criteria {
        // The check and the masking know the same formats, from one statement of them.
        if entry.name == "credentials" {
            entry.pattern = Some(aicr_secrets::CREDENTIAL_PATTERN.to_owned());
        }
    }
    catalogue.criteria
}

/// A setting with these entries enabled, numbered from 1.
pub fn setting<'a>(
    scope: &Scope,
    entries: impl IntoIterator<Item = &'a Entry>,
) -> Result<Setting, Refusal> {
    let criteria: Vec<_> = (1..)
        .zip(entries)
        .map(|(id, entry)| Enabled {
            id,
            entry,
            enabled: true,
        })
        .collect();
    let draft =
        aicr_settings::Draft::from_json(&json!({scope.key(): scope.path(), "criteria": criteria}))?;
    Ok(aicr_settings::assign_ids(vec![draft])?
        .get(scope)
        .cloned()
        .unwrap_or_else(|| Setting::empty(scope.clone())))
}

/// An entry as a criterion of a settings file.
#[derive(Serialize)]
pub struct Enabled<'a> {
    pub id: u64,
    #[serde(flatten)]
    pub entry: &'a Entry,
    pub enabled: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_a_valid_criterion() {
        let entries = entries();
        assert_eq!(
            setting(&Scope::Space("a".parse().unwrap()), &entries)
                .unwrap()
                .criteria
                .len(),
            entries.len()
        );
        assert!(
            entries
                .iter()
                .flat_map(|entry| &entry.paths)
                .all(|glob| aicr_agent::check_glob(glob).is_ok())
        );
    }

    #[test]
    fn the_credentials_that_fail_a_check_are_those_that_are_masked() {
        let entry = entries()
            .into_iter()
            .find(|entry| entry.name == "credentials")
            .unwrap();
        assert_eq!(
            entry.pattern.as_deref(),
            Some(aicr_secrets::CREDENTIAL_PATTERN)
        );
    }
}
