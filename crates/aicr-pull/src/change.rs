//! A pull request as a change that the agent can review.

use aicr_agent::Change;
use aicr_forge::{Forge, Label, PullRequest, State};
use aicr_git::Repo;

use crate::{error::PullError, fetch::Fetched};

pub struct PullChange {
    pub change: Change,
    /// The mirror that has its commits.
    pub repo: Repo,
    /// The labels that the repository has.
    pub labels: Vec<Label>,
    /// For a merge-queue commit, the pull request that it merges, if that is known.
    pub merges: Option<PullRequest>,
}

/// The diff comes from git, whatever its size.
pub async fn read(
    forge: &dyn Forge,
    pull: &PullRequest,
    fetched: Fetched,
) -> Result<PullChange, PullError> {
    let mut change = Change::of_snapshot(fetched.snapshot).await?;
    let mut labels = vec![];
    let mut merged = None;
    if pull.state == State::Queued {
        // A verdict may rest on its description.
        merged = forge.merged_by(pull).await?;
        if merged.is_none() {
            let notice = "This commit names no pull request, so it was judged with no description.";
            change.notices.push(notice.to_owned());
        }
    } else {
        labels = forge.labels(pull).await?;
    }
    let described = merged.as_ref().unwrap_or(pull);
    change.title = described.title.clone();
    change.description = described.description.clone();
    change.branch = Some(described.source_branch.clone());
    change.labels = labels.iter().map(|label| label.name.clone()).collect();
    Ok(PullChange {
        change,
        repo: fetched.repo,
        labels,
        merges: merged,
    })
}
