//! Review runs and their results, stored judgements and backtests.

use crate::column::{args, row};
use crate::{Db, RepoId, Result};

row! {
    #[derive(Debug, Clone, Default)]
    pub struct RunRow {
        pub id: i64,
        pub pull_id: i64,
        pub head: String,
        pub target_branch: String,
        pub state: String,
        pub is_open: i64,
        pub basis: String,
        pub agent_run_id: String,
        pub started: i64,
        pub ended: i64,
        pub note: String,
    }
}

impl Db {
    pub async fn start_run(&mut self, r: &RunRow) -> Result<RunRow> {
        let sql = "INSERT INTO runs (pull_id, head, target_branch, state, is_open, basis, agent_run_id, started, ended, note)
                   VALUES ($1, $2, $3, 'running', 1, $4, $5, $6, 0, '') RETURNING *";
        self.one(
            sql,
            args![
                r.pull_id,
                &r.head,
                &r.target_branch,
                &r.basis,
                &r.agent_run_id,
                r.started
            ],
        )
        .await
    }

    /// A run that has ended stays as it ended.
    pub async fn update_run(
        &mut self,
        id: i64,
        state: &str,
        note: &str,
        ended: i64,
    ) -> Result<bool> {
        self.run(
            "UPDATE runs SET state = $2, note = $3, ended = $4 WHERE id = $1 AND state = 'running'",
            args![id, state, note, ended],
        )
        .await
    }

    /// Makes these the pull request's results.
    pub async fn save_results(&mut self, run: &RunRow, body: &str) -> Result<()> {
        self.run(
            "INSERT INTO results VALUES ($1, $2) ON CONFLICT (run_id) DO UPDATE SET body = $2",
            args![run.id, body],
        )
        .await?;
        self.run("UPDATE runs SET is_open = 1 WHERE id = $1", args![run.id])
            .await?;
        self.run(
            "UPDATE pulls SET run_id = $2 WHERE id = $1",
            args![run.pull_id, run.id],
        )
        .await
        .map(drop)
    }

    pub async fn close_run(&mut self, id: i64) -> Result<()> {
        self.run("UPDATE runs SET is_open = 0 WHERE id = $1", args![id])
            .await
            .map(drop)
    }

    pub async fn run_of(&mut self, pull_id: i64, id: i64) -> Result<Option<RunRow>> {
        self.first(
            "SELECT * FROM runs WHERE id = $2 AND pull_id = $1",
            args![pull_id, id],
        )
        .await
    }

    pub async fn results(&mut self, run_id: i64) -> Result<Option<String>> {
        self.text("SELECT body FROM results WHERE run_id = $1", args![run_id])
            .await
    }

    /// Newest first.
    pub async fn runs(&mut self, pull_id: i64, most: i64) -> Result<Vec<RunRow>> {
        self.all(
            "SELECT * FROM runs WHERE pull_id = $1 ORDER BY id DESC LIMIT $2",
            args![pull_id, most],
        )
        .await
    }

    pub async fn open_runs(&mut self, pull_id: i64) -> Result<Vec<RunRow>> {
        self.all(
            "SELECT * FROM runs WHERE pull_id = $1 AND is_open = 1 ORDER BY id",
            args![pull_id],
        )
        .await
    }

    /// The numbers of the repository's pull requests that have an open run.
    pub async fn pulls_with_open_runs(&mut self, repo_id: RepoId) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT number FROM pulls JOIN runs ON pull_id = pulls.id WHERE repo_id = $1 AND is_open = 1";
        Ok(self
            .all::<(i64,)>(sql, args![repo_id])
            .await?
            .into_iter()
            .map(|(number,)| number)
            .collect())
    }

    pub async fn judgement(&mut self, account: &str, key: &str) -> Result<Option<String>> {
        self.text(
            "SELECT body FROM judgements WHERE account = $1 AND key = $2",
            args![account, key],
        )
        .await
    }

    pub async fn save_judgement(
        &mut self,
        account: &str,
        key: &str,
        body: &str,
        now: i64,
    ) -> Result<()> {
        let sql = "INSERT INTO judgements VALUES ($1, $2, $3, $4) ON CONFLICT (account, key) DO UPDATE SET body = $3, created = $4";
        self.run(sql, args![account, key, body, now])
            .await
            .map(drop)
    }

    pub async fn add_backtest(&mut self, repo_id: RepoId, body: &str, now: i64) -> Result<i64> {
        self.number(
            "INSERT INTO backtests (repo_id, updated, body) VALUES ($1, $2, $3) RETURNING id",
            args![repo_id, now, body],
        )
        .await
    }

    pub async fn update_backtest(&mut self, id: i64, body: &str, now: i64) -> Result<()> {
        self.run(
            "UPDATE backtests SET body = $2, updated = $3 WHERE id = $1",
            args![id, body, now],
        )
        .await
        .map(drop)
    }

    /// Its text, and when that last changed.
    pub async fn backtest(&mut self, repo_id: RepoId, id: i64) -> Result<Option<(String, i64)>> {
        self.first(
            "SELECT body, updated FROM backtests WHERE id = $2 AND repo_id = $1",
            args![repo_id, id],
        )
        .await
    }

    /// Deletes a batch of what is older than `before`, and says whether there may be more. An open
    /// pull request keeps its results. Settings and the audit log are never deleted.
    pub async fn expire(
        &mut self,
        before: i64,
        judgements_before: i64,
        day_before: i64,
    ) -> Result<bool> {
        let batches = [
            (
                "DELETE FROM runs WHERE id IN (SELECT runs.id FROM runs JOIN pulls ON pulls.id = pull_id
              WHERE started < $1 AND NOT (pulls.state = 'open' AND run_id = runs.id) LIMIT 500)",
                before,
            ),
            (
                "DELETE FROM pulls WHERE id IN (SELECT id FROM pulls WHERE updated < $1 AND state <> 'open'
              AND NOT EXISTS (SELECT 1 FROM runs WHERE pull_id = pulls.id) LIMIT 500)",
                before,
            ),
            (
                "DELETE FROM judgements WHERE (account, key) IN (SELECT account, key FROM judgements WHERE created < $1 LIMIT 2000)",
                judgements_before,
            ),
            ("DELETE FROM commands WHERE created < $1", before),
            ("DELETE FROM backtests WHERE updated < $1", before),
            ("DELETE FROM keys WHERE is_session = 1 AND expires < $1", before),
            ("DELETE FROM spending WHERE day < $1", day_before),
            ("DELETE FROM tallies WHERE day < $1", day_before),
        ];
        let mut deleted = self.expire_retired_pulls(before).await?;
        for (sql, limit) in batches {
            deleted |= self.run(sql, args![limit]).await?;
        }
        Ok(deleted)
    }
}
