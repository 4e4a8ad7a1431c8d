//! Tells from its memo whether a pull request has outgrown its last review.

use aicr_forge::{Checks, Comments, Forge, ForgeError, Publisher, PullRequest};
use aicr_pull::Remembered;
use aicr_render::{Memo, stopped_check};
use aicr_results::{CheckIdentifier, Fact, Status, Subject};

use super::reader::Reader;

const CAUSE: &str = "the pull request has changed, and its review could not begin";

/// The one in its summary comment.
pub async fn memo_of(forge: &dyn Forge, pull: &PullRequest) -> Result<Option<Memo>, ForgeError> {
    let publisher = Publisher { forge, pull };
    let ours = publisher.our_comments(Comments::InConversation).await?;
    Ok(ours.memo())
}

/// There are none if the memo is missing or damaged.
pub fn facts_in(memo: Option<Memo>) -> Vec<Fact> {
    let remembered = memo.as_ref().and_then(Remembered::from_memo);
    remembered.unwrap_or_default().facts
}

/// What the last review was of. A memo that had no room for the results still says that.
pub fn last_subject(facts: &[Fact]) -> Option<&Subject> {
    match facts.last()? {
        Fact::Began { subject, .. } => Some(subject),
        fact => fact.subject(),
    }
}

/// Whether its last review is known to be of its head, its description and its merge base.
pub async fn is_as_reviewed(reader: &Reader<'_>, pull: &PullRequest) -> Result<bool, ForgeError> {
    let facts = facts_in(memo_of(reader.forge, pull).await?);
    let Some(reviewed) = last_subject(&facts) else {
        return Ok(false);
    };
    if reviewed.head != pull.head || reviewed.description != aicr_pull::description_digest(pull) {
        return Ok(false);
    }
    let fetched = reader.fetch(pull).await;
    Ok(fetched.is_ok_and(|it| reviewed.merge_base == Some(it.base.merge_base)))
}

/// Whether a push to `lower` can move the merge base of `upper`.
pub fn is_stacked_on(upper: &PullRequest, lower: &PullRequest) -> bool {
    !lower.is_from_fork && upper.target_branch == lower.source_branch
}

/// For a run that cannot begin. It also sees to the pull requests that are stacked on its own.
pub async fn end_outdated_passes(reader: &Reader<'_>, own: &PullRequest) -> Result<(), ForgeError> {
    end_passes_unless_as_reviewed(reader, own).await?;
    for other in reader.forge.open_pulls().await? {
        if is_stacked_on(&other, own) {
            end_passes_unless_as_reviewed(reader, &other).await?;
        }
    }
    Ok(())
}

async fn end_passes_unless_as_reviewed(
    reader: &Reader<'_>,
    pull: &PullRequest,
) -> Result<(), ForgeError> {
    let forge = reader.forge;
    let mut wanted = vec![];
    for check in forge.checks(&pull.head).await? {
        if check.status == Some(Status::Success)
            && let Ok(ours) = CheckIdentifier::try_from(check.name)
        {
            wanted.push(stopped_check(ours, CAUSE));
        }
    }
    if !wanted.is_empty() && !is_as_reviewed(reader, pull).await? {
        let checks = Checks {
            commit: &pull.head,
            wanted,
            cause: None,
        };
        Publisher { forge, pull }.show_checks(&checks).await?;
    }
    Ok(())
}
