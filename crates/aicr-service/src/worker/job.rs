//! Runs one job, and decides what becomes of it.

use std::sync::Arc;
use std::time::Duration;

use aicr_forge::ForgeError;
use aicr_results::Request;
use aicr_store::{Db, Job, Sequel, Task};

use super::assignment::{Assignment, Outcome, is_outage};
use super::context::Worker;
use super::pull::PullJob;
use crate::clock::{millis, now};
use crate::error::{Error, Result};
use crate::troubles::trouble_from;

/// With the default lease, the retries after an outage span about two hours.
const ATTEMPTS_IN_AN_OUTAGE: i64 = 12;
/// Any other failure is left to the sweep after these.
const ATTEMPTS: i64 = 3;
const MAX_BACKOFF: Duration = Duration::from_secs(30 * 60);

pub(super) async fn serve(worker: Arc<Worker>, mut assignment: Assignment) {
    let outcome = perform(&worker, &mut assignment).await;
    let job = &assignment.job;
    if let Err(error) = &outcome {
        tracing::warn!(%error, attempts = job.attempts, "a job failed");
    }
    let end = async {
        let mut db = worker.store.write().await?;
        let sequel = sequel(job, &outcome, worker.config.lease);
        if sequel == Sequel::Done && outcome.is_err() {
            db.leave_to_the_sweep(job.repo_id, job.task.number())
                .await?;
        }
        note_trouble(&mut db, job, &outcome).await?;
        db.end_lease(job, sequel).await?;
        Ok::<_, Error>(db.commit().await?)
    };
    // The next renewal then gives the job up, and it is done again.
    if let Err(error) = end.await {
        tracing::warn!(%error, "a job could not be ended");
    }
}

/// A pull request that was never read has no row, so its repository gets the trouble until its
/// next sweep.
async fn note_trouble(db: &mut Db, job: &Job, outcome: &Result<Outcome>) -> Result<()> {
    let Task::Pull(number) = job.task else {
        return Ok(());
    };
    let trouble = outcome.as_ref().err().map(trouble_from);
    if trouble.is_some() && db.pull(job.repo_id, number).await?.is_none() {
        return Ok(db.set_repo_trouble(job.repo_id, trouble.as_ref()).await?);
    }
    Ok(db
        .set_pull_trouble(job.repo_id, number, trouble.as_ref())
        .await?)
}

async fn perform(worker: &Worker, assignment: &mut Assignment) -> Result<Outcome> {
    let row = worker
        .store
        .read()
        .await?
        .repo(assignment.job.repo_id)
        .await?;
    let repo = worker.forge_repos.open(row).await?;
    match assignment.job.task.clone() {
        Task::Pull(number) => {
            let job = PullJob::new(worker, &repo, assignment, number).await?;
            job.bring_up_to_date().await
        }
        Task::Queued(commit) => {
            let commit = serde_json::from_str(&commit)?;
            worker.check_queued(&repo, assignment, &commit).await
        }
        Task::Bases => worker.check_bases(&repo).await.map(|()| Outcome::Done),
    }
}

fn sequel(job: &Job, outcome: &Result<Outcome>, lease: Duration) -> Sequel {
    let backoff = (lease / 6 * (1 << job.attempts.min(10))).min(MAX_BACKOFF);
    let later = now() + millis(backoff);
    let may_retry = job.attempts < ATTEMPTS_IN_AN_OUTAGE;
    match outcome {
        Ok(Outcome::NeedsSlot) => Sequel::NeedsSlot,
        Ok(Outcome::Outage { retry }) if may_retry => Sequel::Again(*retry, later),
        // A forge cannot fence the last worker's late write, so look again once it has landed.
        Ok(_) if job.was_taken_over => Sequel::Again(Request::Publish, now() + millis(lease)),
        Ok(_) => Sequel::Done,
        // Checks may be pending, and nothing can end them until these are back.
        Err(Error::Forge(ForgeError::Unavailable(_)) | Error::Store(_)) => Sequel::Postponed(later),
        Err(error) if is_outage(error) && may_retry => Sequel::Postponed(later),
        Err(_) if job.attempts < ATTEMPTS => Sequel::Postponed(later),
        Err(_) => Sequel::Done,
    }
}
