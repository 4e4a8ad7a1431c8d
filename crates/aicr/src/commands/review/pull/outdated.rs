//! Tells from its memo whether a pull request has outgrown its last review.

use aicr_forge::{Checks, ForgeError, Publisher, PullRequest};
use aicr_render::stopped_check;
use aicr_results::{CheckIdentifier, Status};

use super::memo::remembered_of;
use super::reader::Reader;

const CAUSE: &str = "the pull request has changed, and its review could not begin";

/// Whether its last review is known to be of its head, its description and its merge base.
pub async fn is_as_reviewed(reader: &Reader<'_>, pull: &PullRequest) -> Result<bool, ForgeError> {
    let remembered = remembered_of(reader.forge, pull).await?;
    let Some(reviewed) = remembered.subject() else {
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
