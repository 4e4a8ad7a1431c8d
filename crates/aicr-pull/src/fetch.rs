//! Gets a pull request's commits, and finds where its change starts. A forge's own idea of the
//! merge base may lag behind a push, so git is asked.

use std::collections::{BTreeMap, BTreeSet};

use aicr_forge::{Forge, PullRequest, Remote, State};
use aicr_git::{GitError, Mirror, Repo, Snapshot, Source};
use aicr_results::CommitSha;

use crate::error::PullError;

const RETRIES: u32 = 2;

/// Where a pull request's change starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Base {
    /// The newest commit of the branch that it targets, or that it did before it was merged.
    pub tip: CommitSha,
    pub merge_base: CommitSha,
}

/// A pull request's commits, in a mirror. Nothing is checked out.
pub struct Fetched {
    pub repo: Repo,
    pub base: Base,
    pub snapshot: Snapshot,
}

pub async fn fetch(
    forge: &dyn Forge,
    pull: &PullRequest,
    mirror: &Mirror,
) -> Result<Fetched, PullError> {
    let head = Some((pull.number, &pull.head));
    let (repo, tip) = fetch_with(forge, mirror, &pull.target_branch, head).await?;
    // Once merged, the head is part of the branch, and would seem to change nothing.
    let start = match &pull.recorded_base {
        Some(recorded) if pull.state != State::Open => recorded,
        _ => &tip,
    };
    let snapshot = Snapshot::of_commits(&repo, start, &pull.head).await?;
    // The branch may have settings that this very change brought in.
    let tip = if pull.state == State::Merged {
        start.clone()
    } else {
        tip
    };
    let merge_base = snapshot.base_id().parse();
    let merge_base = merge_base.map_err(|_| GitError::Unrelated)?;
    Ok(Fetched {
        repo,
        base: Base { tip, merge_base },
        snapshot,
    })
}

/// Fetches one branch, and gives its tip.
pub async fn fetch_branch(
    forge: &dyn Forge,
    mirror: &Mirror,
    branch: &str,
) -> Result<(Repo, CommitSha), PullError> {
    fetch_with(forge, mirror, branch, None).await
}

/// The tip of each of `branches` that exists, at the cost of one request and with no fetch.
pub async fn branch_tips(
    forge: &dyn Forge,
    branches: &BTreeSet<&str>,
) -> Result<BTreeMap<String, CommitSha>, PullError> {
    let remote = forge.remote().await?;
    Ok(source(&remote).tips(branches).await?)
}

/// Fetches `branch`, and a commit that is kept under some pull request's number.
pub(crate) async fn fetch_with(
    forge: &dyn Forge,
    mirror: &Mirror,
    branch: &str,
    commit: Option<(u64, &CommitSha)>,
) -> Result<(Repo, CommitSha), PullError> {
    let remote = forge.remote().await?;
    let branch = format!("refs/heads/{branch}");
    for attempt in 0..RETRIES {
        match mirror.fetch(&source(&remote), &branch, commit).await {
            Err(GitError::Failed { .. }) => tokio::time::sleep(aicr_http::backoff(attempt)).await,
            fetched => return Ok(fetched?),
        }
    }
    Ok(mirror.fetch(&source(&remote), &branch, commit).await?)
}

fn source(remote: &Remote) -> Source<'_> {
    Source {
        url: &remote.url,
        authorization: &remote.authorization,
    }
}
