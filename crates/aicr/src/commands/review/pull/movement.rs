//! Tells whether a review still holds once it has ended.

use std::collections::BTreeSet;

use aicr_forge::PullRequest;
use aicr_results::{CheckIdentifier, Fact, Review, Status};
use anyhow::Result;

use super::prepared::Prepared;
use super::results::Results;

/// How a pull request has changed since its review began.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    None,
    /// It has another title, description, merge base or settings, or another run has failed it.
    SameHead,
    NewHead,
}

pub async fn movement(prepared: &Prepared<'_>, now: &PullRequest) -> Result<Movement> {
    let Prepared { forge, subject, .. } = prepared;
    if now.head != subject.head {
        return Ok(Movement::NewHead);
    }
    if aicr_pull::description_digest(now) != subject.description {
        return Ok(Movement::SameHead);
    }
    let target = now.target_branch.as_str();
    let tips = aicr_pull::branch_tips(*forge, &BTreeSet::from([target])).await?;
    if tips.get(target).is_none_or(|tip| *tip == prepared.base_tip) {
        return Ok(Movement::None);
    }
    let fetched = prepared.reader.fetch(now).await?;
    if subject.merge_base.as_ref() != Some(&fetched.base.merge_base) {
        return Ok(Movement::SameHead);
    }
    let effective = prepared.reader.effective(fetched).await?;
    if subject.settings == aicr_pull::settings_digest(&effective) {
        Ok(Movement::None)
    } else {
        Ok(Movement::SameHead)
    }
}

/// Whether a run that ended during ours has failed a check that ours would not. Its findings stand,
/// and ours has not heard of them.
pub fn is_outrun(results: &Results, facts: &[Fact]) -> bool {
    let Some(Fact::Reviewed(theirs)) = facts.last() else {
        return false;
    };
    let fails = |review: &Review, name: &CheckIdentifier| {
        let mut results = review.criteria.iter();
        results.any(|it| it.check_identifier == *name && it.status == Status::Failure)
    };
    let own = results.reviewed.review();
    let mut names = own.criteria.iter().map(|it| &it.check_identifier);
    theirs.subject().head == results.reviewed.subject().head
        && names.any(|name| fails(theirs.review(), name) && !fails(own, name))
}
