//! Runs: when each review or report began, how far it is, and how it ended.

use aicr_results::CommitSha;
use schemars::JsonSchema;
use serde::Serialize;

use crate::column::{args, id, row, text_enum};
use crate::db::Db;
use crate::error::Result;
use crate::pulls::{PullId, PullRow};

id! { pub struct RunId; }

text_enum! {
    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    pub enum RunState {
        Running = "running",
        Complete = "complete",
        Failed = "failed",
        Superseded = "superseded",
    }
}

row! {
    #[derive(Debug, Clone)]
    pub struct RunRow {
        pub id: RunId,
        pub head: CommitSha,
        pub state: RunState,
        pub agent_run_id: String,
        pub started: i64,
        pub ended: Option<i64>,
        /// Its progress, or why it failed.
        pub note: String,
    }
}

impl Db {
    pub async fn start_run(
        &mut self,
        pull: &PullRow,
        agent_run_id: &str,
        now: i64,
    ) -> Result<RunId> {
        let sql = "
            INSERT INTO runs (pull_id, head, target_branch, agent_run_id, started, state, ended,
                note)
            VALUES ($1, $2, $3, $4, $5, 'running', 0, '') RETURNING id";
        let head = &pull.subject.head;
        let args = args![pull.id, head, &pull.target_branch, agent_run_id, now];
        self.number(sql, args).await.map(RunId)
    }

    pub async fn note_progress(&mut self, id: RunId, note: &str) -> Result<()> {
        let sql = "UPDATE runs SET note = $2 WHERE id = $1 AND state = 'running'";
        self.run(sql, args![id, note]).await.map(drop)
    }

    /// A run that has ended stays as it ended.
    pub async fn end_run(
        &mut self,
        id: RunId,
        state: RunState,
        note: &str,
        now: i64,
    ) -> Result<()> {
        let sql = "
            UPDATE runs SET state = $2, note = $3, ended = $4 WHERE id = $1 AND state = 'running'";
        self.run(sql, args![id, state, note, now]).await.map(drop)
    }

    pub async fn run_of(&mut self, pull_id: PullId, id: RunId) -> Result<Option<RunRow>> {
        let sql = "SELECT * FROM runs WHERE id = $2 AND pull_id = $1";
        self.first(sql, args![pull_id, id]).await
    }

    /// Newest first.
    pub async fn runs(&mut self, pull_id: PullId, most: i64) -> Result<Vec<RunRow>> {
        let sql = "SELECT * FROM runs WHERE pull_id = $1 ORDER BY id DESC LIMIT $2";
        self.all(sql, args![pull_id, most]).await
    }

    pub async fn unended_runs(&mut self, pull_id: PullId) -> Result<Vec<RunRow>> {
        let sql = "SELECT * FROM runs WHERE pull_id = $1 AND state = 'running'";
        self.all(sql, args![pull_id]).await
    }
}
