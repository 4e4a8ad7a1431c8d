//! Ready-made criteria. Each has passing and failing examples in `fixtures/catalogue`.

use aicr_settings::{
    BlankText, Criterion, CriterionId, InvalidId, InvalidPattern, Scope, Setting, Severity,
};
use serde::Deserialize;

/// A criterion as the catalogue states it. Its pattern is compiled only when it is used.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// What `aicr init --add` calls it.
    pub name: String,
    /// Whether it applies when there are no settings.
    #[serde(default)]
    pub starter: bool,
    pub title: String,
    pub description: String,
    #[serde(default)]
    pub paths: Vec<String>,
    pub pattern: Option<String>,
    pub fail_at: Option<Severity>,
}

/// Why an entry cannot become a criterion.
#[derive(Debug, thiserror::Error)]
pub enum InvalidEntry {
    #[error(transparent)]
    Id(#[from] InvalidId),
    #[error(transparent)]
    Text(#[from] BlankText),
    #[error(transparent)]
    Pattern(#[from] InvalidPattern),
}

impl Entry {
    /// The entry as an enabled criterion that a second person can get past.
    pub fn criterion(&self, id: CriterionId) -> Result<Criterion, InvalidEntry> {
        let mut criterion = Criterion::new(id, self.title.parse()?, self.description.parse()?);
        criterion.bypassable = true;
        criterion.fail_at = self.fail_at;
        for glob in &self.paths {
            criterion.paths.push(glob.parse()?);
        }
        if let Some(pattern) = &self.pattern {
            criterion.pattern = Some(pattern.parse()?);
        }
        Ok(criterion)
    }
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
) -> Result<Setting, InvalidEntry> {
    let mut setting = Setting::empty(scope.clone());
    for (id, entry) in (1..).zip(entries) {
        setting
            .criteria
            .push(entry.criterion(CriterionId::new(id)?)?);
    }
    Ok(setting)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_a_valid_criterion() {
        let entries = entries();
        let setting = setting(&Scope::Space("a".parse().unwrap()), &entries).unwrap();
        assert_eq!(setting.criteria.len(), entries.len());
        for glob in entries.iter().flat_map(|entry| &entry.paths) {
            assert_eq!(aicr_agent::check_glob(glob), Ok(()), "for `{glob}`");
        }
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
