//! Has the agent review a pull request's change.

use std::collections::BTreeSet;

use aicr_agent::{Change, Options, Standing};
use aicr_forge::{Forge, Label, PullRequest, State};
use aicr_results::{Effective, Review, Reviewer, Subject};

const TOOLS_WITHHELD: &str = "The author is from outside, so MCP tools are withheld until a \
                              maintainer re-runs the review.";

/// Reviews the change, and names the suggested reviewers by their accounts. Gives the findings that
/// stand too, which are the next review's `earlier` ones.
pub async fn review(
    forge: &dyn Forge,
    pull: &PullRequest,
    subject: &Subject,
    change: &Change,
    effective: &Effective,
    mut options: Options<'_>,
    earlier: &Standing,
) -> (Review, Standing) {
    if !subject.is_trusted
        && let Ok(connectors) = &mut options.connectors
    {
        connectors.mcp_servers.clear();
    }
    options.suggest_reviewers &= pull.state != State::Queued;
    let (mut review, standing) =
        aicr_agent::review_again(change, effective, &options, earlier).await;
    if !subject.is_trusted {
        review = review.with_notice(TOOLS_WITHHELD);
    }
    if !review.suggested_reviewers.is_empty() {
        let reviewers = with_logins(forge, pull, review.suggested_reviewers.clone()).await;
        review = review.with_reviewers(reviewers);
    }
    (review, standing)
}

/// Each account once, and never the author's.
async fn with_logins(
    forge: &dyn Forge,
    pull: &PullRequest,
    mut reviewers: Vec<Reviewer>,
) -> Vec<Reviewer> {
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
    reviewers
}

/// What a review suggests, and a pull request does not have yet.
#[derive(Default)]
pub struct Suggestions {
    pub labels: Vec<Label>,
    pub reviewers: Vec<String>,
}

impl Suggestions {
    /// `labels` are those that the repository has.
    pub fn new(review: &Review, pull: &PullRequest, mut labels: Vec<Label>) -> Self {
        labels.retain(|label| {
            review.suggested_labels.contains(&label.name) && !pull.labels.contains(&label.name)
        });
        let suggested = review.suggested_reviewers.iter();
        let mut reviewers: Vec<String> = suggested.filter_map(|it| it.login.clone()).collect();
        reviewers.retain(|login| !pull.requested_reviewers.contains(login));
        Self { labels, reviewers }
    }
}
