//! One review run, from pending checks to stored results.

use aicr_access::Permission;
use aicr_agent::{Cache, Change, Options, Progress};
use aicr_forge::{ForgeError, PullRequest, Results, State};
use aicr_git::GitError;
use aicr_inherit::Effective;
use aicr_results::{Overview, Review};
use aicr_store::{Db, Job, PullRow, RunRow};
use tokio::sync::watch;

use super::Worker;
use crate::clock::{now, signed};
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::queue::Request;
use crate::reviews::{Record, basis, judgements, pulls, record};

/// How one change is to be judged.
struct Order<'a> {
    reach: &'a ForgeRepo,
    pull: &'a PullRequest,
    effective: &'a Effective,
    is_afresh: bool,
    is_vouched: bool,
}

impl Worker {
    pub(super) async fn review(
        &self,
        job: &Job,
        reach: &ForgeRepo,
        pull: &PullRequest,
        row: &PullRow,
        effective: &Effective,
        requests: watch::Receiver<i64>,
    ) -> Result<Option<Request>> {
        let mut db = self.store.write().await?;
        if effective.enabled_criteria().next().is_none()
            && row.run_id == 0
            && db.open_runs(row.id).await?.is_empty()
        {
            db.settle_pull(row.id, &pulls::change_key(pull)).await?;
            return db.commit().await.map(|()| None).map_err(Into::into);
        }
        // Recorded before any check is pending, so that whoever comes next can end them.
        let (head, target_branch) = (pull.head.to_string(), pull.target_branch.clone());
        let (basis, agent_run_id) = (
            basis(effective, row, pull),
            format!("aicr-{}-{}", job.id, job.lease),
        );
        let run = db
            .start_run(&RunRow {
                pull_id: row.id,
                head,
                target_branch,
                basis,
                agent_run_id,
                started: now(),
                ..RunRow::default()
            })
            .await?;
        record::save_overview(
            &mut db,
            row.id,
            &Overview {
                commit_sha: pull.head.clone(),
                content: String::new(),
                risk: None,
            },
        )
        .await?;
        db.commit().await?;

        let order = Order {
            reach,
            pull,
            effective,
            is_afresh: Request::of(job) == Request::Afresh,
            is_vouched: row.vouched == run.head,
        };
        let (record, failure) = match self
            .judge(
                &order,
                self.until_it_moves(reach, pull, requests),
                Some(run.id),
            )
            .await
        {
            Ok(Some(record)) => (record, None),
            // The job has a newer request, so it comes round again at once, and ends this run.
            Ok(None) => return Ok(None),
            Err(error @ Error::Store(_)) => return Err(error),
            Err(error) => (unfinished(&order, &error), Some(error.public_message())),
        };
        match self.save_run(job, &order, &run, record, failure).await? {
            Some(record) => self.publish(reach, pull, &run, &record).await,
            None => Ok(None),
        }
    }

    /// A merge-queue commit gets the checks, with its pull request's bypasses, and no stored run.
    pub(super) async fn check_queued(
        &self,
        reach: &ForgeRepo,
        commit: PullRequest,
    ) -> Result<Option<Request>> {
        let effective = self.settings.effective(&reach.path.clone().into()).await?;
        let order = Order {
            reach,
            pull: &commit,
            effective: &effective,
            is_afresh: false,
            is_vouched: false,
        };
        let judged = self
            .judge(&order, std::future::pending(), None)
            .await
            .transpose();
        let Some(mut record) =
            judged.map(|judged| judged.unwrap_or_else(|error| unfinished(&order, &error)))
        else {
            return Ok(None);
        };
        let mut db = self.store.read().await?;
        if let Some(row) = db.pull(reach.row.id, signed(commit.number)).await?
            && let Some((_, earlier)) = pulls::current(&mut db, &row).await?
        {
            record.review.carry_bypasses_from(&earlier.review);
        }
        drop(db);
        self.reviews
            .publisher(reach, &commit)
            .await
            .finish(Results {
                review: &record.review,
                commentable: &[],
                apply: None,
                memo: None,
            })
            .await?;
        Ok(record.review.outage.then_some(Request::Retry))
    }

    /// `None` if `aborted` ends first.
    async fn judge(
        &self,
        order: &Order<'_>,
        aborted: impl Future<Output = ()>,
        run_id: Option<i64>,
    ) -> Result<Option<Record>> {
        let Order {
            reach,
            pull,
            effective,
            ..
        } = *order;
        let agent = self
            .identity
            .agent_of(&reach.path.parent().account())
            .await?;
        Permission::OF_AGENT
            .into_iter()
            .try_for_each(|permission| agent.require(permission, &reach.path))?;
        self.reviews
            .publisher(reach, pull)
            .await
            .begin(effective)
            .await?;
        let slot = self.git_slots.acquire(&reach.row.key).await;
        let change = aicr_pull::fetch(&*reach.forge, pull, &reach.mirror)
            .await?
            .change;
        drop(slot);

        let (wiring, cache) = (
            self.connectors.wire(effective).await?,
            judgements(&self.store, &reach.path),
        );
        let cache = if order.is_afresh {
            cache.afresh()
        } else {
            cache
        };
        let spender = if pull.state == State::Queued {
            "(merge queue)"
        } else {
            &pull.author
        };
        let estimate = aicr_agent::estimate_tokens(&change, effective).await;
        let (progress, progressed) = watch::channel(Progress::default());
        let review =
            self.spending
                .within_budget(&reach.path, spender, estimate, async |allowance| {
                    let options = Options {
                        cache: Some(&cache),
                        suggest_reviewers: true,
                        on_progress: &|now| _ = progress.send(now),
                        ..allowance.options(wiring.connectors())
                    };
                    follow_up(order, &change, options, &cache).await
                });
        let review = tokio::select! {
            review = review => Some(review?),
            () = aborted => None,
            () = self.note_progress(run_id, progressed) => None,
        };
        Ok(review
            .transpose()?
            .map(|review| Record::new(review, &change.files)))
    }

    /// Ends once the pull request is no longer what is being reviewed. A request is only a hint, so the forge is asked.
    async fn until_it_moves(
        &self,
        reach: &ForgeRepo,
        pull: &PullRequest,
        mut requests: watch::Receiver<i64>,
    ) {
        while requests.changed().await.is_ok() {
            let has_moved = async {
                let (now, is_active) = (
                    reach.forge.pull(pull.number).await?,
                    self.store.read().await?.repo(reach.row.id).await?.is_active,
                );
                Result::Ok(!is_active || now.state != State::Open || !now.is_same_change(pull))
            };
            if has_moved.await.unwrap_or(false) {
                return;
            }
        }
        std::future::pending().await
    }

    /// Never ends. At most one write a second, and none for a run that is over sooner.
    async fn note_progress(&self, run_id: Option<i64>, mut progress: watch::Receiver<Progress>) {
        while let (Some(run_id), Ok(())) = (run_id, progress.changed().await) {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            let Progress { done, total } = *progress.borrow_and_update();
            let write = async {
                let mut db = self.store.write().await?;
                db.update_run(
                    run_id,
                    "running",
                    &format!("{done} of {total} steps done"),
                    0,
                )
                .await?;
                db.commit().await
            };
            write.await.unwrap_or_default();
        }
        std::future::pending().await
    }

    /// Gives the results with the bypasses that carry over; `None` if the job's lease is lost.
    async fn save_run(
        &self,
        job: &Job,
        order: &Order<'_>,
        run: &RunRow,
        mut record: Record,
        failure: Option<String>,
    ) -> Result<Option<Record>> {
        let mut db = self.store.write().await?;
        let row = db.lock_pull(run.pull_id).await?;
        if !db.advance_job(job, Request::Publish as i64).await? {
            return Ok(None);
        }
        keep_reports(&mut db, order, run, &mut record.review).await?;
        // An outage in between takes no bypass away.
        let mut before = None;
        for earlier in db
            .runs(row.id, 2 * super::job::MAX_ATTEMPTS)
            .await?
            .iter()
            .filter(|earlier| earlier.id != run.id)
        {
            let Some(Record { review, .. }) = Record::of_run(&mut db, earlier.id).await? else {
                continue;
            };
            record.review.carry_bypasses_from(&review);
            if !review.outage {
                before = Some(review);
                break;
            }
        }
        let (state, review) = (
            if failure.is_some() {
                "failed"
            } else {
                "complete"
            },
            &record.review,
        );
        db.update_run(run.id, state, &failure.unwrap_or_default(), now())
            .await?;
        record.save(&mut db, run).await?;
        record::save_overview(
            &mut db,
            row.id,
            &Overview {
                commit_sha: order.pull.head.clone(),
                content: review.overview.clone(),
                risk: Some(review.risk),
            },
        )
        .await?;
        db.settle_pull(row.id, &pulls::change_key(order.pull))
            .await?;
        record::tally(&mut db, &order.reach.path, review, before.as_ref()).await?;
        db.commit().await?;
        self.metrics.count_run(state);
        tracing::info!(run = run.id, state, repo = %order.reach.path, findings = review.findings.len(), tokens = review.usage.total(), "a run ended");
        Ok(Some(record))
    }
}

/// Reviews the change in the light of the findings that its last review left standing.
async fn follow_up(
    order: &Order<'_>,
    change: &Change,
    options: Options<'_>,
    cache: &Cache,
) -> Result<Review> {
    let Order { reach, pull, .. } = *order;
    // A merge-queue commit is another change than its pull request.
    let name = match pull.state {
        State::Queued => format!("{} queued {}", reach.row.id, pull.head),
        _ => format!("{} pull {}", reach.row.id, pull.number),
    };
    let earlier = cache
        .standing(&name)
        .await
        .map_err(|error| Error::Internal(error.to_string()))?;
    let (review, standing) = aicr_pull::review(
        &*reach.forge,
        pull,
        change,
        order.effective,
        options,
        order.is_vouched,
        &earlier,
    )
    .await;
    if let Err(error) = cache.keep_standing(&name, &standing).await {
        tracing::warn!(%error, "the findings of a review could not be kept for the next");
    }
    Ok(review)
}

/// What was reported while `run` was under way stands, as it would if it had come afterwards.
async fn keep_reports(
    db: &mut Db,
    order: &Order<'_>,
    run: &RunRow,
    review: &mut Review,
) -> Result<()> {
    for later in db
        .open_runs(run.pull_id)
        .await?
        .iter()
        .filter(|later| later.id > run.id && pulls::is_for(later, order.pull))
    {
        let Some(mut report) = Record::of_run(db, later.id)
            .await?
            .and_then(|record| record.report)
        else {
            continue;
        };
        report
            .criteria_results
            .retain(|result| review.result(result.id).is_some());
        if !report.criteria_results.is_empty() {
            *review = report.apply(order.effective, &order.pull.head, Some(review))?;
        }
        db.close_run(later.id).await?;
    }
    Ok(())
}

/// Every check is `error`, with the cause.
fn unfinished(order: &Order<'_>, error: &Error) -> Record {
    let mut review = Review::unfinished(
        order.effective,
        Some(order.pull.head.clone()),
        &error.public_message(),
    );
    if matches!(
        error,
        Error::Forge(ForgeError::Unavailable(_))
            | Error::Git(GitError::Failed { .. } | GitError::Io(_))
            | Error::Store(_)
    ) {
        review = review.due_to_outage();
    }
    Record::new(review, &[])
}
