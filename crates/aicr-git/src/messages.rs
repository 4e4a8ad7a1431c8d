//! What the commits of a change say.

use std::collections::HashSet;

use aicr_diff::{MAX_PATCH_BYTES, ParseError};

use crate::{GitError, Snapshot};

/// One commit of a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitMessage {
    pub text: String,
    /// The files that it touches. Empty in a clone that lacks the trees to tell.
    pub paths: HashSet<String>,
    /// Whether a shallow clone ends at it.
    pub hides_its_parents: bool,
}

impl Snapshot {
    /// The change's newest `most` commits, newest first. Merges are left out.
    pub async fn commit_messages(&self, most: usize) -> Result<Vec<CommitMessage>, GitError> {
        let Some(tip) = self.tip.as_ref().filter(|tip| **tip != self.base) else {
            return Ok(vec![]);
        };
        let options = "log --no-merges --topo-order --no-renames -z --format=%x00%x00%P%n%B";
        let log = self
            .stand_in
            .git(options.split(' '))
            .args(self.stand_in.has_all_trees().then_some("--name-only"))
            .args([
                &format!("--max-count={most}"),
                tip,
                "--not",
                &self.base,
                "--",
            ])
            .strict()
            .at_most(MAX_PATCH_BYTES + 1)
            .await?;
        if log.len() > MAX_PATCH_BYTES {
            return Err(ParseError::TooLarge.into());
        }
        let is_shallow = self.stand_in.repo.shallow_file.exists();
        Ok(parse(&String::from_utf8_lossy(&log), is_shallow))
    }
}

/// Two NULs start each commit, whose first line lists its parents. One ends its message and each of
/// its paths.
fn parse(log: &str, is_shallow: bool) -> Vec<CommitMessage> {
    let mut fields = log.split('\0');
    let mut commits: Vec<CommitMessage> = vec![];
    while let Some(field) = fields.next() {
        if field.is_empty() {
            let record = fields.nth(1).and_then(|record| record.split_once('\n'));
            commits.extend(record.map(|(parents, text)| CommitMessage {
                text: text.trim().to_owned(),
                paths: HashSet::new(),
                hides_its_parents: is_shallow && parents.is_empty(),
            }));
        } else if let Some(commit) = commits.last_mut() {
            commit
                .paths
                .insert(field.trim_start_matches('\n').to_owned());
        }
    }
    commits
}
