//! What `aicr review --pr` writes on the forge: before its review, after it, and when stopped.

use aicr_forge::{Checks, Forge, ForgeError, Publisher, PullRequest, Write};
use aicr_render::plan::OurComments;
use aicr_render::{MOVED_ON, Marker, REMOVED, RunState, Style, When};
use aicr_results::{Stage, View};
use anyhow::Result;

use super::commands::{Commands, hear_all};
use super::memo::remembered_in;
use super::movement::Movement;
use super::neighbours::{Neighbours, own_checks};
use super::prepared::Prepared;
use super::results::Results;
use crate::commands::review;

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

/// Sets the checks that have no verdict to pending, which finds out a token that cannot write.
pub async fn begin(prepared: &Prepared<'_>, view: &View) -> Result<(), ForgeError> {
    let mut wanted = vec![];
    for mut check in own_checks(prepared, view) {
        if check.status.is_none() {
            wanted.push(check);
        } else if view.results.is_none() && check.when == When::Always {
            // Advice passes from the start, unless another pull request has set that check.
            check.when = When::IfAbsent;
            wanted.push(check);
        }
    }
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
pub async fn warn_of_rewrite(prepared: &Prepared<'_>) -> Result<()> {
    let head = &prepared.pull.head;
    let Some(earlier) = prepared.left_head() else {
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

/// Shows that a draft waits for its review.
pub async fn hold(prepared: &Prepared<'_>, view: &View) -> Result<()> {
    show_checks(&Neighbours::list(prepared).await?, prepared, view).await?;
    if prepared.ours.has(Marker::Status) {
        show_status(prepared.publisher(), RunState::Superseded, &prepared.style).await;
    }
    Ok(())
}

/// Obeys the commands, and publishes the results unless the pull request has moved. Then it ends the
/// checks, except that with `may_start_over` those of the same head stay pending.
pub async fn finish(
    args: &review::Args,
    prepared: &Prepared<'_>,
    results: &mut Results,
    may_start_over: bool,
) -> Result<Movement> {
    let head = &prepared.pull.head;
    if prepared.is_queued() {
        let none = Neighbours::none(prepared);
        none.show(head, Some(&results.view()), REMOVED).await?;
        return Ok(Movement::None);
    }
    let (now, ours, movement) = hear_all(args, prepared, results).await?;
    let publisher = Publisher {
        forge: prepared.forge,
        pull: &now,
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
    let lacks_checks = prepared.lacks_checks().await?;
    let plan = |ours: &OurComments| results.plan_comments(prepared, ours, lacks_checks);
    let commented = publisher.show_comments_after(ours.clone(), plan).await;
    // A decision that no memo keeps would not outlast the next run.
    if commented.is_err() {
        results.catch_up_with(&remembered_in(&ours).unwrap_or_default());
    }
    let view = results.view();
    show_checks(&neighbours, prepared, &view).await?;
    commented?;
    publisher.show_answers(&results.answers, ours).await?;

    // Another pull request may have come to our commit meanwhile, or its memo may have.
    let neighbours = Neighbours::list(prepared).await?;
    if neighbours.are_on(head) {
        neighbours.settle(head, Some(&view), REMOVED).await?;
    }
    Ok(Movement::None)
}

/// Those of our commit, of the one that we have left, and of the pull requests stacked on ours.
async fn show_checks(
    neighbours: &Neighbours<'_>,
    prepared: &Prepared<'_>,
    view: &View,
) -> Result<()> {
    neighbours
        .show(&prepared.pull.head, Some(view), REMOVED)
        .await?;
    neighbours.hold_back_stacked().await?;
    if let Some(left) = prepared.left_head().filter(|it| neighbours.are_on(it)) {
        neighbours.settle(left, None, MOVED_ON).await?;
    }
    Ok(())
}

/// For a run with no results to decide about.
pub async fn refuse_commands(
    args: &review::Args,
    prepared: &Prepared<'_>,
    stage: Stage,
) -> Result<()> {
    let ours = &prepared.ours;
    let commands = Commands {
        args,
        prepared,
        ours,
    };
    let answers = commands.refuse(&prepared.unanswered, stage);
    let publisher = prepared.publisher();
    Ok(publisher.show_answers(&answers, ours.clone()).await?)
}

/// The writes that [`finish`] would make on this pull request and its commit, commands aside.
pub async fn preview(prepared: &Prepared<'_>, results: &Results) -> Result<Vec<Write>> {
    let commit = &prepared.pull.head;
    let neighbours = Neighbours::list(prepared).await?;
    let checks = Checks {
        commit,
        wanted: neighbours.checks(commit, Some(&results.view())).await?,
        cause: Some(REMOVED),
    };
    let mut writes = prepared.publisher().check_writes(&checks).await?;
    if !prepared.is_queued() {
        let lacks_checks = prepared.lacks_checks().await?;
        writes.extend(results.plan_comments(prepared, &prepared.ours, lacks_checks));
    }
    Ok(writes)
}

/// The status comment is best effort.
async fn show_status(publisher: Publisher<'_>, state: RunState, style: &Style) {
    let _ = publisher.show_status(state, style).await;
}
