//! One job: makes a pull request show what it should, from whatever state it was left in.

use std::{sync::Arc, time::Duration};

use aicr_forge::{ForgeError, Published, PullRequest, Results, State};
use aicr_store::{Job, PullRow, RunRow};
use tokio::sync::watch;

use super::Worker;
use crate::clock::{millis, now};
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::queue::Request;
use crate::reviews::{Record, basis, pulls};

/// With the default lease, retries span about two hours.
pub(super) const MAX_ATTEMPTS: i64 = 12;

impl Worker {
    pub(super) async fn serve(self: Arc<Self>, job: Job, requests: watch::Receiver<i64>) {
        let backoff =
            (self.config.lease / 6 * (1 << job.attempts.min(10))).min(Duration::from_secs(30 * 60));
        let outcome = self
            .perform(&job, requests)
            .await
            .inspect_err(|error| tracing::warn!(%error, attempts = job.attempts, "a job failed"));
        let finish = async {
            let (mut db, after) = (self.store.write().await?, |wait| now() + millis(wait));
            match outcome {
                Err(Error::Forge(ForgeError::Unavailable(_)) | Error::Store(_)) => {
                    db.postpone_job(&job, after(backoff)).await?
                }
                Err(_) if job.attempts < 3 => db.postpone_job(&job, after(backoff)).await?,
                Ok(Some(request)) if job.attempts < MAX_ATTEMPTS => {
                    db.finish_job(&job, Some((request as i64, after(backoff))))
                        .await?
                }
                // A forge cannot fence the last worker's late write, so look again once that must have landed.
                Ok(_) if job.was_taken_over == 1 => {
                    db.finish_job(
                        &job,
                        Some((Request::Publish as i64, after(self.config.lease))),
                    )
                    .await?
                }
                _ => db.finish_job(&job, None).await?,
            }
            db.commit().await
        };
        // Otherwise the next renewal gives the job up, and it is done again.
        finish
            .await
            .unwrap_or_else(|error| tracing::warn!(%error, "a job could not be ended"));
    }

    /// Gives the request to make again later, if any.
    async fn perform(&self, job: &Job, requests: watch::Receiver<i64>) -> Result<Option<Request>> {
        let repo = self.store.read().await?.repo(job.repo_id).await?;
        let reach = self.forge_repos.open(repo).await?;
        if !job.queued.is_empty() {
            return self
                .check_queued(&reach, serde_json::from_str(&job.queued)?)
                .await;
        }
        let (pull, row) = self
            .reviews
            .refresh_pull(&reach, job.number.unsigned_abs())
            .await?;
        let is_reviewable = reach.row.is_active && pull.state == State::Open;
        let was_left_open = self
            .end_other_runs(&reach, &pull, &row, is_reviewable)
            .await?;
        if !is_reviewable {
            return Ok(None);
        }
        self.obey_commands(&reach, &pull, &row).await?;

        let effective = self.settings.effective(&reach.path.clone().into()).await?;
        let request = Request::of(job).max(if was_left_open {
            Request::Publish
        } else {
            Request::Look
        });
        let current = pulls::current(&mut self.store.read().await?, &row).await?;
        let is_due = row.settled != pulls::change_key(&pull)
            || match (&current, request) {
                (_, Request::Look) => false,
                (None, Request::Publish) => was_left_open,
                (Some(_), Request::Publish) => false,
                (None, _) | (_, Request::Afresh) => true,
                (Some((run, record)), _) => {
                    let lacks_a_verdict =
                        record.review.criteria.iter().any(|result| !result.complete);
                    run.basis != basis(&effective, &row, &pull)
                        || (lacks_a_verdict && (request == Request::Retry || record.review.outage))
                }
            };
        if is_due {
            return self
                .review(job, &reach, &pull, &row, &effective, requests)
                .await;
        }
        match current.filter(|_| request >= Request::Publish) {
            Some((run, record)) => self.publish(&reach, &pull, &run, &record).await,
            None => Ok(None),
        }
    }

    /// Ends what earlier workers left: checks that are pending on a commit that is no longer the head,
    /// and runs that nobody runs. Says whether there was any.
    async fn end_other_runs(
        &self,
        reach: &ForgeRepo,
        pull: &PullRequest,
        row: &PullRow,
        is_reviewable: bool,
    ) -> Result<bool> {
        let runs = self.store.read().await?.open_runs(row.id).await?;
        for run in &runs {
            let mut then = pull.clone();
            then.head = run
                .head
                .parse()
                .map_err(|_| Error::Internal("a run has no commit".into()))?;
            let (publisher, has_moved) = (
                self.reviews.publisher(reach, &then).await,
                !pulls::is_for(run, pull),
            );
            match (has_moved, is_reviewable) {
                (true, _) => match publisher.supersede().await {
                    // A commit that the forge no longer has must not hold up those after it.
                    Err(ForgeError::NotFound(_) | ForgeError::Rejected(_)) => {}
                    outcome => outcome?,
                },
                (false, false) => {
                    publisher
                        .stop("the pull request was closed, or its repository offboarded")
                        .await?
                }
                // It stays open until its commit's results are published.
                (false, true) => {}
            }
            let (state, note) = if has_moved {
                ("superseded", "")
            } else {
                ("failed", "It was interrupted.")
            };
            let mut db = self.store.write().await?;
            if db.update_run(run.id, state, note, now()).await? {
                self.metrics.count_run(state);
                tracing::info!(run = run.id, state, "a run ended");
            }
            if has_moved || !is_reviewable {
                db.close_run(run.id).await?;
            }
            db.commit().await?;
        }
        Ok(!runs.is_empty())
    }

    pub(super) async fn publish(
        &self,
        reach: &ForgeRepo,
        pull: &PullRequest,
        run: &RunRow,
        record: &Record,
    ) -> Result<Option<Request>> {
        let labels = if reach.client.spec.apply_suggestions {
            Some(reach.forge.labels(pull).await?)
        } else {
            None
        };
        let results = Results {
            review: &record.review,
            commentable: &record.commentable(),
            apply: labels.as_deref(),
            memo: None,
        };
        if self
            .reviews
            .publisher(reach, pull)
            .await
            .finish(results)
            .await?
            == Published::Superseded
        {
            return Ok(Some(Request::Look));
        }
        let mut db = self.store.write().await?;
        for open in db
            .open_runs(run.pull_id)
            .await?
            .iter()
            .filter(|open| open.id <= run.id || open.state != "complete")
        {
            db.close_run(open.id).await?;
        }
        db.commit().await?;
        Ok(record.review.outage.then_some(Request::Retry))
    }
}
