//! Who works on a job. One worker leases it at a time, and one that lost its lease stores nothing.

use aicr_results::{CommitSha, Request};

use crate::column::{args, id, row};
use crate::db::Db;
use crate::error::Result;
use crate::error::StoreError;
use crate::jobs::{Detail, Task};
use crate::repos::RepoId;

id! { pub struct JobId; }

/// One worker's hold on a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lease {
    pub job_id: JobId,
    /// Grows with each lease of the job.
    pub serial: i64,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub lease: Lease,
    pub repo_id: RepoId,
    pub task: Task,
    /// The greatest request that this lease is to serve.
    pub request: Request,
    /// Grows with each request.
    pub generation: i64,
    /// How often it was put off since the last request.
    pub attempts: i64,
    /// Whether an earlier worker's lease ran out, so that a write of its own may still land.
    pub was_taken_over: bool,
}

row! {
    struct JobRow {
        id: JobId,
        lease: i64,
        repo_id: RepoId,
        number: u64,
        queued: Detail,
        taken: Request,
        generation: i64,
        attempts: i64,
        was_taken_over: bool,
    }
}

impl From<JobRow> for Job {
    fn from(row: JobRow) -> Self {
        Self {
            lease: Lease {
                job_id: row.id,
                serial: row.lease,
            },
            repo_id: row.repo_id,
            task: Task::new(row.number, row.queued),
            request: row.taken,
            generation: row.generation,
            attempts: row.attempts,
            was_taken_over: row.was_taken_over,
        }
    }
}

row! {
    /// A job that can be leased.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct DueJob {
        pub id: JobId,
        pub repo_id: RepoId,
        /// Whether all that is left to do is a review.
        pub needs_slot: bool,
    }
}

/// What a worker has room for.
#[derive(Debug, Clone, Default)]
pub struct Capacity {
    /// The repositories of which it can take no further job.
    pub repos_without_room: Vec<RepoId>,
    /// Whether it can start a review at all.
    pub has_slots: bool,
    /// The repositories of which it can start no further review.
    pub repos_without_slots: Vec<RepoId>,
}

/// What becomes of a job when its lease ends. A request that came meanwhile makes it due at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    Done,
    /// Its request is served, and this one follows at that time.
    Again(Request, i64),
    /// Its request is still to be served, from that time on.
    Postponed(i64),
    /// Its request is to be served once a review can start.
    NeedsSlot,
}

impl Db {
    /// The job to lease next: one of the repository with the fewest running, and then the oldest.
    pub async fn next_job(&mut self, now: i64, capacity: &Capacity) -> Result<Option<DueJob>> {
        let list = |ids: &[RepoId]| ids.iter().map(|id| format!(", {id}")).collect::<String>();
        let sql = format!(
            "SELECT id, repo_id, needs_slot FROM jobs LEFT JOIN (
                 SELECT repo_id AS busy_repo, COUNT(*) AS running FROM jobs
                 WHERE lease_until > $1 GROUP BY repo_id) AS busy ON busy_repo = repo_id
             WHERE lease_until <= $1 AND not_before <= $1 AND repo_id NOT IN (0{})
             AND (needs_slot = 0 OR ($2 = 1 AND repo_id NOT IN (0{})))
             ORDER BY COALESCE(running, 0), not_before LIMIT 1",
            list(&capacity.repos_without_room),
            list(&capacity.repos_without_slots)
        );
        self.first(&sql, args![now, capacity.has_slots]).await
    }

    /// `None` if another worker was quicker.
    pub async fn lease_job(
        &mut self,
        id: JobId,
        owner: &str,
        now: i64,
        until: i64,
    ) -> Result<Option<Job>> {
        let sql = "
            UPDATE jobs SET owner = $2, lease = lease + 1, lease_until = $4,
                waiting = 0, needs_slot = 0, writing_on = '',
                taken = CASE WHEN taken > waiting THEN taken ELSE waiting END,
                was_taken_over = CASE WHEN lease_until > 0 THEN 1 ELSE was_taken_over END
            WHERE id = $1 AND lease_until <= $3 AND not_before <= $3 RETURNING *";
        let row: Option<JobRow> = self.first(sql, args![id, owner, now, until]).await?;
        Ok(row.map(Job::from))
    }

    /// Gives the jobs that `owner` still holds, as they are now.
    pub async fn renew_leases(&mut self, owner: &str, until: i64) -> Result<Vec<Job>> {
        self.lock_queue().await?;
        let sql = "UPDATE jobs SET lease_until = $2 WHERE owner = $1 RETURNING *";
        let rows: Vec<JobRow> = self.all(sql, args![owner, until]).await?;
        Ok(rows.into_iter().map(Job::from).collect())
    }

    /// Notes what is left of the job's request. False if the lease is lost; otherwise it holds
    /// until the transaction ends.
    pub async fn advance_job(&mut self, lease: Lease, left: Request) -> Result<bool> {
        let sql = "UPDATE jobs SET taken = $3 WHERE id = $1 AND lease = $2 AND owner <> ''";
        self.run(sql, args![lease.job_id, lease.serial, left]).await
    }

    /// Makes the job the only one that writes the checks of `commit`, until it takes another or
    /// gives this one up. False if another job has it, and then the transaction is of no more use.
    pub async fn take_commit(&mut self, job: &Job, commit: &CommitSha, now: i64) -> Result<bool> {
        let from_the_dead = "
            UPDATE jobs SET writing_on = ''
            WHERE repo_id = $1 AND writing_on = $2 AND writing_on <> '' AND lease_until <= $3";
        let args = args![job.repo_id, commit, now];
        self.run(from_the_dead, args).await?;
        match self.set_writing_on(job.lease, Some(commit)).await {
            Err(StoreError::Duplicate) => Ok(false),
            taken => taken,
        }
    }

    pub async fn give_up_commit(&mut self, lease: Lease) -> Result<()> {
        self.set_writing_on(lease, None).await.map(drop)
    }

    async fn set_writing_on(&mut self, lease: Lease, commit: Option<&CommitSha>) -> Result<bool> {
        let sql = "UPDATE jobs SET writing_on = $3 WHERE id = $1 AND lease = $2 AND owner <> ''";
        let args = args![lease.job_id, lease.serial, commit];
        self.run(sql, args).await
    }

    pub async fn end_lease(&mut self, job: &Job, sequel: Sequel) -> Result<()> {
        let Lease { job_id, serial } = job.lease;
        let is_unasked = "WHERE id = $1 AND lease = $2 AND generation = $3";
        let mut args = args![job_id, serial, job.generation];
        let change = match sequel {
            Sequel::Done => "DELETE FROM jobs",
            Sequel::NeedsSlot => "UPDATE jobs SET needs_slot = 1",
            Sequel::Again(_, time) | Sequel::Postponed(time) => {
                args.push(time.into());
                "UPDATE jobs SET attempts = attempts + 1, not_before = $4"
            }
        };
        let is_changed = self.run(&format!("{change} {is_unasked}"), args).await?;

        let next_request = match sequel {
            Sequel::Done if is_changed => return Ok(()),
            Sequel::Done => Some(Request::Look),
            Sequel::Again(request, _) => Some(request),
            Sequel::Postponed(_) | Sequel::NeedsSlot => None,
        };
        let sql = "
            UPDATE jobs SET owner = '', lease_until = 0, writing_on = '',
                taken = CASE $3 WHEN 1 THEN $4 ELSE taken END,
                was_taken_over = CASE $3 WHEN 1 THEN 0 ELSE was_taken_over END
            WHERE id = $1 AND lease = $2";
        let args = args![job_id, serial, next_request.is_some(), next_request];
        self.run(sql, args).await.map(drop)
    }

    /// Gives up a lease with its work undone, for any worker to take over at once.
    pub async fn abandon_job(&mut self, lease: Lease) -> Result<()> {
        let sql = "
            UPDATE jobs SET owner = '', lease_until = 1
            WHERE id = $1 AND lease = $2 AND owner <> ''";
        let args = args![lease.job_id, lease.serial];
        self.run(sql, args).await.map(drop)
    }
}
