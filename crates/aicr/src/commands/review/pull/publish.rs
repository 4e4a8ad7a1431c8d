//! What `aicr review --pr` writes on the forge: before its review, after it, and when stopped.

use std::collections::BTreeSet;

use aicr_agent::Standing;
use aicr_forge::{Checks, Comments, Forge, ForgeError, Publisher, PullRequest, Write};
use aicr_pull::Remembered;
use aicr_render::plan::{Extras, OurComments, comment_writes, commented_findings};
use aicr_render::{MOVED_ON, Memo, REMOVED, RunState, Style};
use aicr_results::{CheckIdentifier, CommitSha, Fact, Review, Reviewed, Status, View};
use anyhow::Result;

use super::neighbours::{Neighbours, own_checks};
use super::outdated::facts_in;
use super::prepared::Prepared;

/// A review, ready to publish.
pub struct Results {
    pub reviewed: Reviewed,
    pub view: View,
    pub standing: Standing,
    pub extras: Extras,
    /// The head that was reviewed before this one.
    pub left_head: Option<CommitSha>,
    /// The memo that was there when this review began.
    pub earlier_memo: Option<Memo>,
}

/// How a pull request has changed since its review began.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    None,
    /// It has another title, description, merge base or settings, or another run has failed it.
    SameHead,
    NewHead,
}

/// Enough to end the checks of a run that will give no results.
pub struct Leftovers {
    pull: PullRequest,
    style: Option<Style>,
}

impl Leftovers {
    pub fn of(prepared: &Prepared<'_>) -> Self {
        let mut pull = prepared.pull.clone();
        pull.forget_comment_counts();
        Self {
            pull,
            style: (!prepared.is_queued()).then(|| prepared.style.clone()),
        }
    }

    pub async fn end(&self, forge: &dyn Forge, cause: &str) -> Result<(), ForgeError> {
        let pull = &self.pull;
        let publisher = Publisher { forge, pull };
        let checks = Checks {
            commit: &pull.head,
            wanted: vec![],
            cause: Some(cause),
        };
        publisher.show_checks(&checks).await?;
        if let Some(style) = &self.style {
            show_status(publisher, RunState::Failed, style).await;
        }
        Ok(())
    }
}

/// Sets the checks that have no verdict to pending. A token that cannot write is found out here.
pub async fn begin(prepared: &Prepared<'_>, view: &View) -> Result<(), ForgeError> {
    let mut wanted = own_checks(prepared, view);
    wanted.retain(|check| check.status.is_none());
    let checks = Checks {
        commit: &prepared.pull.head,
        wanted,
        cause: None,
    };
    prepared.publisher().show_checks(&checks).await?;
    if !prepared.is_queued() {
        show_status(prepared.publisher(), RunState::InProgress, &prepared.style).await;
    }
    Ok(())
}

/// A force push may have left a dropped commit in a pull request that is stacked on this one. Its
/// pass must not stand for as long as this review takes.
pub async fn warn_of_rewrite(prepared: &Prepared<'_>, earlier: Option<&CommitSha>) -> Result<()> {
    let head = &prepared.pull.head;
    let Some(earlier) = earlier.filter(|earlier| *earlier != head) else {
        return Ok(());
    };
    let common = prepared.read.repo.merge_base(earlier, head).await.ok();
    if common.as_ref() != Some(earlier) {
        Neighbours::list(prepared)
            .await?
            .hold_back_stacked()
            .await?;
    }
    Ok(())
}

/// Publishes the results unless the pull request has moved. Then it ends the checks, except that
/// with `may_start_over` those of the same head stay pending.
pub async fn finish(
    prepared: &Prepared<'_>,
    results: &Results,
    may_start_over: bool,
) -> Result<Movement> {
    let head = &prepared.pull.head;
    let own = Some(&results.view);
    if prepared.is_queued() {
        Neighbours::none(prepared).show(head, own, REMOVED).await?;
        return Ok(Movement::None);
    }
    let now = prepared.forge.pull(prepared.pull.number).await?;
    let publisher = Publisher {
        forge: prepared.forge,
        pull: &now,
    };
    let ours = publisher.our_comments(Comments::OnLinesToo).await?;
    let movement = match movement(prepared, &now).await? {
        Movement::None if is_outrun(results, &ours) => Movement::SameHead,
        movement => movement,
    };
    if movement == Movement::SameHead && may_start_over {
        return Ok(movement);
    }
    let neighbours = Neighbours::list(prepared).await?;
    if movement != Movement::None {
        // On the same head this pull request still counts, and what has no verdict is an error.
        let others = match movement {
            Movement::NewHead => neighbours,
            _ => Neighbours::none(prepared),
        };
        others.show(head, None, MOVED_ON).await?;
        show_status(publisher, RunState::Superseded, &prepared.style).await;
        return Ok(movement);
    }

    // The memo goes before the checks. A run that writes on our commit from the old memo then
    // either is overwritten, or reads the new one when it looks again.
    let plan = |ours: &OurComments| plan_comments(prepared, results, ours);
    let commented = publisher.show_comments_after(ours, plan).await;
    neighbours.show(head, own, REMOVED).await?;
    neighbours.hold_back_stacked().await?;
    if let Some(left) = results
        .left_head
        .as_ref()
        .filter(|it| neighbours.are_on(it))
    {
        neighbours.settle(left, None, MOVED_ON).await?;
    }
    commented?;

    // Another pull request may have come to our commit meanwhile, or its memo may have.
    let neighbours = Neighbours::list(prepared).await?;
    if neighbours.are_on(head) {
        neighbours.settle(head, own, REMOVED).await?;
    }
    Ok(Movement::None)
}

/// The writes that [`finish`] would make on this pull request and its commit.
pub async fn preview(prepared: &Prepared<'_>, results: &Results) -> Result<Vec<Write>> {
    let publisher = prepared.publisher();
    let commit = &prepared.pull.head;
    let neighbours = Neighbours::list(prepared).await?;
    let checks = Checks {
        commit,
        wanted: neighbours.checks(commit, Some(&results.view)).await?,
        cause: Some(REMOVED),
    };
    let mut writes = publisher.check_writes(&checks).await?;
    if !prepared.is_queued() {
        let ours = publisher.our_comments(Comments::OnLinesToo).await?;
        writes.extend(plan_comments(prepared, results, &ours));
    }
    Ok(writes)
}

async fn movement(prepared: &Prepared<'_>, now: &PullRequest) -> Result<Movement> {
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
fn is_outrun(results: &Results, ours: &OurComments) -> bool {
    let memo = ours.memo();
    if memo == results.earlier_memo {
        return false;
    }
    let facts = facts_in(memo);
    let Some(Fact::Reviewed(theirs)) = facts.last() else {
        return false;
    };
    let fails = |review: &Review, name: &CheckIdentifier| {
        let mut results = review.criteria.iter();
        results.any(|it| it.check_identifier == *name && it.status == Status::Failure)
    };
    let own = results.reviewed.review();
    let mut names = own.criteria.iter().map(|it| &it.check_identifier);
    theirs.subject().head == results.view.subject.head
        && names.any(|name| fails(theirs.review(), name) && !fails(own, name))
}

/// The memo keeps the trail of just those findings that have a comment.
fn plan_comments(prepared: &Prepared<'_>, results: &Results, ours: &OurComments) -> Vec<Write> {
    let mut extras = results.extras.clone();
    let commented = commented_findings(results.reviewed.review(), &extras.commentable, ours);
    let remembered = Remembered {
        facts: vec![results.reviewed.clone().abridged(&commented).into()],
        standing: results.standing.clone(),
    };
    extras.memo = remembered.into_memo(Memo::limit(prepared.style.forge));
    comment_writes(&results.view, &extras, ours, &prepared.style)
}

/// The status comment is best effort.
async fn show_status(publisher: Publisher<'_>, state: RunState, style: &Style) {
    let _ = publisher.show_status(state, style).await;
}
