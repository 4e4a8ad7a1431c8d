//! Entries of `paths` that match no file. They would otherwise pass for ever unseen.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{Criterion, CriterionId, Text};

use crate::change::Change;
use crate::plan::paths::PathFilter;

/// A notice for each criterion that has such entries.
pub(super) async fn notices(
    change: &Change,
    criteria: &BTreeMap<CriterionId, &Criterion>,
) -> Vec<String> {
    let entries = criteria.values().flat_map(|criterion| &criterion.paths);
    let idle = idle_among(change, entries.collect()).await;
    let mut notices = vec![];
    for criterion in criteria.values() {
        let entries: Vec<&str> = criterion
            .paths
            .iter()
            .filter(|entry| idle.contains(entry))
            .map(Text::as_str)
            .collect();
        if !entries.is_empty() {
            notices.push(format!(
                "No file in the repository matches `{}`, in the paths of \"{}\".",
                entries.join("` or `"),
                criterion.title
            ));
        }
    }
    notices
}

/// Those of `entries` that are known to match no file in the repository.
async fn idle_among<'a>(change: &Change, entries: BTreeSet<&'a Text>) -> BTreeSet<&'a Text> {
    let Some(snapshot) = &change.snapshot else {
        return BTreeSet::new();
    };
    // The changed files are tried first, which usually spares listing all the others.
    let mut idle = BTreeMap::new();
    for entry in entries {
        if let Ok(filter) = PathFilter::new(std::slice::from_ref(entry))
            && filter.is_explicit()
            && !change.files.iter().any(|file| filter.covers(&file.path))
        {
            idle.insert(entry, filter);
        }
    }
    if idle.is_empty() {
        return BTreeSet::new();
    }
    let Ok(paths) = snapshot.paths().await else {
        return BTreeSet::new();
    };
    idle.retain(|_, filter| !paths.iter().any(|path| filter.covers(path)));
    idle.into_keys().collect()
}
