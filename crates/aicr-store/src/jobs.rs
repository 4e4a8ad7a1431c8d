//! The run queue. Requests for one pull request merge into its one job, which one worker leases.

use crate::column::{args, row};
use crate::{Db, RepoId, Result};

row! {
    #[derive(Debug, Clone)]
    pub struct Job {
        pub id: i64,
        pub repo_id: RepoId,
        pub number: i64,
        pub queued: String,
        /// The strongest request that this lease is to serve.
        pub taken: i64,
        pub generation: i64,
        pub attempts: i64,
        pub lease: i64,
        /// Whether an earlier worker's lease ran out, so that a write of its own may still land.
        pub was_taken_over: i64,
    }
}

row! {
    #[derive(Debug, Clone, Copy)]
    pub struct Lease {
        pub id: i64,
        pub lease: i64,
        pub generation: i64,
    }
}

row! {
    #[derive(Debug, Clone)]
    pub struct CommandRow {
        pub comment_id: i64,
        pub author: String,
        pub text: String,
        pub run_id: i64,
    }
}

const INSERT: &str = "INSERT INTO jobs (repo_id, number, queued, waiting, not_before, taken, generation, attempts, owner, lease, lease_until, was_taken_over)
                      VALUES ($1, $2, $3, $4, $5, 0, 0, 0, '', 0, 0, 0) ON CONFLICT (repo_id, number, queued)";

impl Db {
    /// Asks for work now. Of several requests the greatest counts.
    pub async fn request_job(
        &mut self,
        repo_id: RepoId,
        number: i64,
        queued: &str,
        request: i64,
        now: i64,
    ) -> Result<()> {
        let sql = format!(
            "{INSERT} DO UPDATE SET generation = jobs.generation + 1, attempts = 0,
             waiting = CASE WHEN jobs.waiting > $4 THEN jobs.waiting ELSE $4 END,
             not_before = CASE WHEN jobs.not_before < $5 THEN jobs.not_before ELSE $5 END"
        );
        self.run(&sql, args![repo_id, number, queued, request, now])
            .await
            .map(drop)
    }

    /// Like [`Db::request_job`], but leaves alone a job that is there already, and so its backing off.
    pub async fn ensure_job(&mut self, repo_id: RepoId, number: i64, now: i64) -> Result<()> {
        self.run(
            &format!("{INSERT} DO NOTHING"),
            args![repo_id, number, "", 0_i64, now],
        )
        .await
        .map(drop)
    }

    /// The job to lease next: one of the repository with the fewest running, and then the oldest.
    pub async fn next_job(&mut self, now: i64, most_per_repo: i64) -> Result<Option<i64>> {
        let sql = "SELECT id FROM jobs LEFT JOIN (SELECT repo_id AS busy_repo, COUNT(*) AS running FROM jobs WHERE lease_until > $1 GROUP BY repo_id) AS busy
                   ON busy_repo = repo_id WHERE lease_until <= $1 AND not_before <= $1 AND COALESCE(running, 0) < $2
                   ORDER BY COALESCE(running, 0), not_before LIMIT 1";
        Ok(self
            .first::<(i64,)>(sql, args![now, most_per_repo])
            .await?
            .map(|(id,)| id))
    }

    /// `None` if another worker was quicker.
    pub async fn lease_job(
        &mut self,
        id: i64,
        owner: &str,
        now: i64,
        until: i64,
    ) -> Result<Option<Job>> {
        let sql = "UPDATE jobs SET owner = $2, lease = lease + 1, lease_until = $4, waiting = 0,
                   taken = CASE WHEN taken > waiting THEN taken ELSE waiting END,
                   was_taken_over = CASE WHEN lease_until > 0 THEN 1 ELSE was_taken_over END
                   WHERE id = $1 AND lease_until <= $3 AND not_before <= $3 RETURNING *";
        self.first(sql, args![id, owner, now, until]).await
    }

    pub async fn renew_leases(&mut self, owner: &str, until: i64) -> Result<Vec<Lease>> {
        self.all(
            "UPDATE jobs SET lease_until = $2 WHERE owner = $1 RETURNING id, lease, generation",
            args![owner, until],
        )
        .await
    }

    /// Notes what is left of the job's request. False if the lease is lost; otherwise it holds until
    /// the transaction ends.
    pub async fn advance_job(&mut self, job: &Job, request: i64) -> Result<bool> {
        self.run(
            "UPDATE jobs SET taken = $3 WHERE id = $1 AND lease = $2 AND owner <> ''",
            args![job.id, job.lease, request],
        )
        .await
    }

    /// Ends a lease after a failure, with the request still to be served.
    pub async fn postpone_job(&mut self, job: &Job, not_before: i64) -> Result<()> {
        let sql = "UPDATE jobs SET owner = '', lease_until = 0, attempts = attempts + 1,
                   not_before = CASE WHEN generation = $3 THEN $4 ELSE not_before END WHERE id = $1 AND lease = $2";
        self.run(sql, args![job.id, job.lease, job.generation, not_before])
            .await
            .map(drop)
    }

    /// Ends a lease. The job is gone, unless a request came meanwhile or `again` names one with its time.
    pub async fn finish_job(&mut self, job: &Job, again: Option<(i64, i64)>) -> Result<()> {
        let delete = "DELETE FROM jobs WHERE id = $1 AND lease = $2 AND generation = $3";
        if again.is_none()
            && self
                .run(delete, args![job.id, job.lease, job.generation])
                .await?
        {
            return Ok(());
        }
        let (request, not_before) = again.unwrap_or_default();
        let sql = "UPDATE jobs SET owner = '', lease_until = 0, taken = $4, was_taken_over = 0,
                   attempts = CASE WHEN generation = $3 THEN attempts + 1 ELSE 0 END,
                   not_before = CASE WHEN generation = $3 THEN $5 ELSE not_before END WHERE id = $1 AND lease = $2";
        self.run(
            sql,
            args![job.id, job.lease, job.generation, request, not_before],
        )
        .await
        .map(drop)
    }

    /// Gives up a lease with its work undone, for any worker to take over at once.
    pub async fn abandon_job(&mut self, id: i64, lease: i64) -> Result<()> {
        self.run(
            "UPDATE jobs SET owner = '', lease_until = 1 WHERE id = $1 AND lease = $2 AND owner <> ''",
            args![id, lease],
        )
        .await
        .map(drop)
    }

    pub async fn has_job(&mut self, repo_id: RepoId, number: i64, now: i64) -> Result<bool> {
        Ok(self
            .number(
                "SELECT COUNT(*) FROM jobs WHERE repo_id = $1 AND number = $2 AND not_before <= $3",
                args![repo_id, number, now],
            )
            .await?
            > 0)
    }

    pub async fn count_jobs(&mut self) -> Result<i64> {
        self.number("SELECT COUNT(*) FROM jobs", args![]).await
    }

    /// False if this comment was delivered before.
    pub async fn add_command(
        &mut self,
        repo_id: RepoId,
        number: i64,
        command: &CommandRow,
        now: i64,
    ) -> Result<bool> {
        let sql =
            "INSERT INTO commands VALUES ($1, $2, $3, $4, $5, $6, $7, 0) ON CONFLICT DO NOTHING";
        self.run(
            sql,
            args![
                repo_id,
                command.comment_id,
                number,
                &command.author,
                &command.text,
                command.run_id,
                now
            ],
        )
        .await
    }

    pub async fn open_commands(&mut self, repo_id: RepoId, number: i64) -> Result<Vec<CommandRow>> {
        self.all(
            "SELECT * FROM commands WHERE repo_id = $1 AND number = $2 AND is_done = 0 ORDER BY comment_id",
            args![repo_id, number],
        )
        .await
    }

    /// False if it was done already.
    pub async fn finish_command(&mut self, repo_id: RepoId, comment_id: i64) -> Result<bool> {
        self.run(
            "UPDATE commands SET is_done = 1 WHERE repo_id = $1 AND comment_id = $2 AND is_done = 0",
            args![repo_id, comment_id],
        )
        .await
    }
}
