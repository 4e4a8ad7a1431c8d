//! A pull request as a change that the agent can review.

use aicr_agent::Change;
use aicr_forge::{Forge, ForgeError, Label, PullRequest, State};
use aicr_git::Repo;

use crate::{error::PullError, fetch::Fetched};

pub struct PullChange {
    pub change: Change,
    /// The mirror that has its commits.
    pub repo: Repo,
    /// The labels that the repository has.
    pub labels: Vec<Label>,
    /// For a merge-queue commit, the number of the pull request that it merges, if that is known.
    pub merges: Option<u64>,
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
        merged = merged_by(forge, &fetched.repo, pull).await?;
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
    change.labels = labels.iter().map(|label| label.name.clone()).collect();
    Ok(PullChange {
        change,
        repo: fetched.repo,
        labels,
        merges: merged.map(|pull| pull.number),
    })
}

/// The pull request that a merge-queue commit merges, since a verdict may rest on its description.
async fn merged_by(
    forge: &dyn Forge,
    repo: &Repo,
    commit: &PullRequest,
) -> Result<Option<PullRequest>, PullError> {
    if commit.number > 0 {
        return Ok(Some(forge.pull(commit.number).await?));
    }
    // Where the event does not name it, the commit's subject ends in `(#NUMBER)`.
    let newest = repo.recent_commits(&commit.head, 1).await?.pop();
    let number = newest.and_then(|newest| {
        let (_, number) = newest.subject.strip_suffix(')')?.rsplit_once("(#")?;
        number.parse().ok()
    });
    let Some(number) = number else {
        return Ok(None);
    };
    match forge.pull(number).await {
        // A subject that someone rewrote may end in any number.
        Err(ForgeError::NotFound(_)) => Ok(None),
        pull => Ok(Some(pull?)),
    }
}
