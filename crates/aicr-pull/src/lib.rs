//! Turns a pull request into a change that the agent can review. The command line and the service
//! both go through here.

use std::collections::BTreeSet;

use aicr_agent::{Change, Options, Standing};
use aicr_forge::{Forge, ForgeError, Label, PullRequest, State};
use aicr_git::{GitError, Mirror, Repo, Snapshot, Source};
use aicr_results::{CommitSha, Effective, Review};

const FETCH_RETRIES: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum PullError {
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Git(#[from] GitError),
}

/// A pull request's change, fetched.
pub struct Fetched {
    pub change: Change,
    /// The newest commit of the branch that it targets.
    pub base_tip: CommitSha,
    /// The labels that the repository has.
    pub labels: Vec<Label>,
}

/// The diff comes from git, whatever its size. Nothing is checked out.
pub async fn fetch(
    forge: &dyn Forge,
    pull: &PullRequest,
    mirror: &Mirror,
) -> Result<Fetched, PullError> {
    let remote = forge.remote().await?;
    let source = Source {
        url: &remote.url,
        authorization: &remote.authorization,
    };
    let (branch, mut attempt) = (format!("refs/heads/{}", pull.target_branch), 0);
    let (repo, base_tip) = loop {
        match mirror
            .fetch(&source, &branch, Some((pull.number, &pull.head)))
            .await
        {
            Err(GitError::Failed { .. }) if attempt < FETCH_RETRIES => {
                tokio::time::sleep(aicr_http::backoff(attempt)).await
            }
            fetched => break fetched?,
        }
        attempt += 1;
    };
    // Once merged, the head is part of the branch, and would seem to change nothing.
    let base = pull
        .recorded_base
        .as_ref()
        .filter(|_| pull.state != State::Open)
        .unwrap_or(&base_tip);
    let mut change =
        Change::of_snapshot(Snapshot::of_commits(&repo, base, &pull.head).await?).await?;
    let labels = if pull.state == State::Queued {
        vec![]
    } else {
        forge.labels(pull).await?
    };
    let queued = match pull.state {
        State::Queued => queued_pull(forge, &repo, pull).await?,
        _ => None,
    };
    if pull.state == State::Queued && queued.is_none() {
        let notice = "This commit names no pull request, so it was judged with no description.";
        change.notices.push(notice.to_owned());
    }
    let described = queued.as_ref().unwrap_or(pull);
    change.title = described.title.clone();
    change.description = described.description.clone();
    change.labels = labels.iter().map(|label| label.name.clone()).collect();
    Ok(Fetched {
        change,
        base_tip,
        labels,
    })
}

/// The pull request that a merge-queue commit merges, since a verdict may rest on its description.
async fn queued_pull(
    forge: &dyn Forge,
    repo: &Repo,
    commit: &PullRequest,
) -> Result<Option<PullRequest>, PullError> {
    if commit.number > 0 {
        return Ok(Some(forge.pull(commit.number).await?));
    }
    // Harness Code's event does not name it, but the commit's subject ends in `(#NUMBER)`.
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

/// Reviews the change, and names the suggested reviewers by their accounts. Gives the findings that
/// stand too, which are the next review's `earlier` ones.
///
/// An outsider could steer look-ups in internal systems, so their change gets no MCP tools unless a
/// maintainer `vouches` for it by asking for the run.
pub async fn review(
    forge: &dyn Forge,
    pull: &PullRequest,
    change: &Change,
    effective: &Effective,
    mut options: Options<'_>,
    vouches: bool,
    earlier: &Standing,
) -> (Review, Standing) {
    let mut withheld = false;
    if let Ok(connectors) = &mut options.connectors
        && !connectors.mcp_servers.is_empty()
        && pull.is_from_fork
        && !vouches
        && forge.can_write(&pull.author).await != Ok(true)
    {
        connectors.mcp_servers.clear();
        withheld = true;
    }
    options.suggest_reviewers &= pull.state != State::Queued;
    let (mut review, standing) =
        aicr_agent::review_again(change, effective, &options, earlier).await;
    if withheld {
        review = review.with_notice(
            "The author is from outside, so MCP tools are withheld until a maintainer re-runs the \
             review.",
        );
    }
    if !review.suggested_reviewers.is_empty() {
        let mut reviewers = review.suggested_reviewers.clone();
        // A name will do where the account cannot be had.
        let logins = forge.logins(&reviewers).await.unwrap_or_default();
        for (reviewer, login) in reviewers.iter_mut().zip(logins) {
            reviewer.login = login;
        }
        let mut seen = BTreeSet::from([pull.author.to_lowercase()]);
        reviewers.retain(|reviewer| {
            let login = reviewer.login.as_ref();
            login.is_none_or(|login| seen.insert(login.to_lowercase()))
        });
        review = review.with_reviewers(reviewers);
    }
    (review, standing)
}
