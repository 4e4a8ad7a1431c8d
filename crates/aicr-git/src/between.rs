//! What a push did to some files.

use std::collections::BTreeSet;

use aicr_diff::{FileChange, MAX_PATCH_BYTES};
use aicr_results::CommitSha;

use crate::{error::GitError, repo::Repo};

/// More paths than this might not fit on a command line, so then all files are compared.
const MAX_PATHS: usize = 500;

impl Repo {
    /// How `paths` differ between two commits, with a line of context. A rename is seen if both
    /// its names are among them.
    pub async fn diff_between(
        &self,
        old: &CommitSha,
        new: &CommitSha,
        paths: &BTreeSet<&str>,
    ) -> Result<Vec<FileChange>, GitError> {
        let options =
            "diff-tree -r -p -M --unified=1 --indent-heuristic --no-ext-diff --no-textconv";
        let mut diff = self.git(options.split(' '));
        diff = diff.args([old.as_str(), new.as_str(), "--"]);
        if paths.len() <= MAX_PATHS {
            diff = diff.args(paths.iter().map(|path| format!(":(literal){path}")));
        }
        let patch = diff.strict().at_most(MAX_PATCH_BYTES + 1).await?;
        Ok(aicr_diff::parse(&patch)?)
    }
}
