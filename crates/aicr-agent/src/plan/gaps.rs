//! What keeps criteria from getting a verdict.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::CriterionId;

/// The files that a criterion left unread, by cause.
pub(crate) type PathsByCause = BTreeMap<String, BTreeSet<String>>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Gaps(BTreeMap<CriterionId, PathsByCause>);

impl Gaps {
    /// Without a `path`, the gap is about the criterion as a whole.
    pub fn add(&mut self, criterion: CriterionId, cause: &str, path: Option<&str>) {
        let causes = self.0.entry(criterion).or_default();
        let paths = causes.entry(cause.to_owned()).or_default();
        paths.extend(path.map(str::to_owned));
    }

    pub fn of(&self, criterion: CriterionId) -> Option<&PathsByCause> {
        self.0.get(&criterion)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&CriterionId, &PathsByCause)> {
        self.0.iter()
    }
}
