//! Which blobs differ between two trees. This reads no blob, so a partial clone can answer it.

use std::collections::BTreeSet;

use crate::{GitError, stand_in::StandIn};

/// The options that make a command print what [`parse`] reads.
pub(crate) const OPTIONS: [&str; 5] = ["-r", "--raw", "-z", "--no-abbrev", "--no-renames"];
const SUBMODULE_MODE: &str = "160000";

/// A side is `None` where the path is absent, or is a submodule.
#[derive(Debug)]
pub(crate) struct ChangedBlob {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl StandIn {
    pub async fn changed_blobs(
        &self,
        old_tree: &str,
        new_tree: &str,
        pathspecs: &[&str],
    ) -> Result<Vec<ChangedBlob>, GitError> {
        let diff = self.git(["diff-tree"]).args(OPTIONS);
        let diff = diff.args([old_tree, new_tree, "--"]).args(pathspecs);
        Ok(parse(&diff.strict().bytes().await?))
    }
}

/// Each file is `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`, and then its path.
pub(crate) fn parse(output: &[u8]) -> Vec<ChangedBlob> {
    let blob = |mode: &str, id: &str| {
        let exists = id.contains(|digit| digit != '0');
        (exists && mode != SUBMODULE_MODE).then(|| id.to_owned())
    };
    let output = String::from_utf8_lossy(output);
    let records: Vec<&str> = output.split('\0').collect();
    let mut changed = vec![];
    for [facts, path] in records.as_chunks().0 {
        let facts: Vec<&str> = facts.trim_start_matches(['\n', ':']).split(' ').collect();
        if let [old_mode, new_mode, old_id, new_id, _status] = facts.as_slice() {
            changed.push(ChangedBlob {
                path: (*path).to_owned(),
                old: blob(old_mode, old_id),
                new: blob(new_mode, new_id),
            });
        }
    }
    changed
}

/// The blobs of both sides.
pub(crate) fn ids<'a>(changed: impl IntoIterator<Item = &'a ChangedBlob>) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for blob in changed {
        ids.extend(blob.old.clone());
        ids.extend(blob.new.clone());
    }
    ids
}

pub(crate) fn one_per_line(items: &BTreeSet<String>) -> String {
    items.iter().flat_map(|item| [item, "\n"]).collect()
}
