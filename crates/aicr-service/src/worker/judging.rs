//! Has the agent judge one change, with the repository's connectors and within its budgets.

use std::sync::{Arc, OnceLock};

use aicr_agent::{Budget, Options, Progress, Standing};
use aicr_forge::{ForgeError, PullRequest, State};
use aicr_inherit::Effective;
use aicr_pull::{Fetched, PullChange};
use aicr_results::{Moves, Review, Subject, Trail, Usage};
use tokio::sync::watch;

use super::{assignment::is_outage, context::Worker};
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::judgements::judgements;
use crate::spending::Allowance;

pub(super) struct Judging<'a> {
    pub worker: &'a Worker,
    pub repo: &'a ForgeRepo,
    pub pull: &'a PullRequest,
    pub effective: &'a Effective,
    pub subject: &'a Subject,
    pub is_afresh: bool,
    /// Set once the review may begin.
    pub budget: OnceLock<Arc<Budget>>,
}

pub(super) struct Judged {
    pub review: Review,
    /// The findings that stand, for the next review.
    pub standing: Standing,
    pub read: PullChange,
}

impl Judging<'_> {
    /// It is known even if the review was dropped.
    pub fn usage_so_far(&self) -> Usage {
        self.budget.get().map(|it| it.usage()).unwrap_or_default()
    }

    pub async fn judge(
        &self,
        fetched: Fetched,
        earlier: &Standing,
        progress: &watch::Sender<Progress>,
    ) -> Result<Judged> {
        let Self {
            worker,
            repo,
            pull,
            effective,
            subject,
            ..
        } = *self;
        let forge = &*repo.forge;
        let slot = worker.git_slots.acquire(&repo.row.key).await;
        let read = aicr_pull::read(forge, pull, fetched).await?;
        drop(slot);

        let wiring = worker.connectors.wire(effective).await?;
        let space = repo.path.parent();
        let mut cache = judgements(&worker.store, &space);
        if self.is_afresh {
            cache = cache.afresh();
        }
        let spender = match pull.state {
            State::Queued => "(merge queue)",
            _ => &pull.author,
        };
        let change = &read.change;
        let judge = async |allowance: Allowance| {
            if let Some(budget) = allowance.budget() {
                self.budget.get_or_init(|| budget.clone());
            }
            let options = Options {
                cache: Some(&cache),
                suggest_reviewers: true,
                on_progress: &|now| _ = progress.send(now),
                ..allowance.options(wiring.connectors())
            };
            aicr_pull::review(forge, pull, subject, change, effective, options, earlier).await
        };
        let estimate = aicr_agent::estimate_tokens(change, effective).await;
        let paid_for = worker
            .spending
            .within_budget(&space, spender, estimate, judge);
        let (review, standing) = paid_for.await?;
        Ok(Judged {
            review,
            standing,
            read,
        })
    }
}

impl Judged {
    /// Where the findings of `trail` are in the head of `pull`.
    pub async fn moves_from(&self, repo: &ForgeRepo, pull: &PullRequest, trail: &Trail) -> Moves {
        let forge = &*repo.forge;
        let objects = &self.read.repo;
        aicr_pull::follow(forge, pull, &repo.mirror, objects, trail, &self.review).await
    }
}

/// Every check is `error`, with the cause.
pub(super) fn unfinished(effective: &Effective, subject: &Subject, error: &Error) -> Review {
    let head = Some(subject.head.clone());
    let review = Review::unfinished(effective, head, &error.public_message());
    // Once the token is mended, nobody should have to ask for each review again.
    if is_outage(error) || matches!(error, Error::Forge(ForgeError::Denied(_))) {
        review.due_to_outage()
    } else {
        review
    }
}
