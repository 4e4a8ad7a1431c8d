//! Where formats 1 and 2 kept the state of a pull request. Only the upgrade reads this.

use aicr_results::{CommitSha, Subject};
use sqlx::AssertSqlSafe;

use crate::column::{args, row};
use crate::db::Db;
use crate::error::Result;
use crate::{pulls::PullId, runs::RunId};

row! {
    pub struct OldPull {
        pub id: PullId,
        pub head: CommitSha,
        pub target_branch: String,
        /// The head and target branch that needed no further review.
        pub settled: String,
        pub vouched: Option<CommitSha>,
        /// The run whose results were shown.
        pub run_id: Option<RunId>,
        /// As JSON.
        pub overview: Option<String>,
    }
}

row! {
    pub struct OldRun {
        pub id: RunId,
        pub head: CommitSha,
        pub target_branch: String,
        /// Whether the forge may not have shown how it ended.
        pub is_open: bool,
        pub ended: i64,
        /// As JSON.
        pub results: Option<String>,
    }
}

const LEFTOVERS: &str = "
    DROP TABLE results;
    DROP TABLE overviews;
    ALTER TABLE pulls DROP COLUMN settled;
    ALTER TABLE pulls DROP COLUMN vouched;
    ALTER TABLE pulls DROP COLUMN run_id;
    ALTER TABLE pulls DROP COLUMN risk_head;
    ALTER TABLE runs DROP COLUMN is_open;
    ALTER TABLE runs DROP COLUMN basis;";

impl Db {
    /// The next few, in the order of their ids.
    pub async fn old_pulls(&mut self, after: Option<PullId>) -> Result<Vec<OldPull>> {
        let sql = "
            SELECT pulls.*, overviews.body AS overview
            FROM pulls LEFT JOIN overviews ON pull_id = id WHERE id > $1 ORDER BY id LIMIT 500";
        self.all(sql, args![after]).await
    }

    /// In the order in which they ended.
    pub async fn old_runs(&mut self, pull_id: PullId) -> Result<Vec<OldRun>> {
        let sql = "
            SELECT runs.*, results.body AS results
            FROM runs LEFT JOIN results ON run_id = id WHERE pull_id = $1 ORDER BY ended, id";
        self.all(sql, args![pull_id]).await
    }

    /// Gives the row its first subject, without which it cannot be read.
    pub async fn set_first_subject(&mut self, id: PullId, subject: &Subject) -> Result<()> {
        let sql = "UPDATE pulls SET subject = $2 WHERE id = $1";
        self.run(sql, args![id, subject]).await.map(drop)
    }

    /// Those formats did not look for merges, so the search for them starts now.
    pub async fn start_knowing_merges(&mut self, now: i64) -> Result<()> {
        let sql = "UPDATE repos SET merges_known_until = $1";
        self.run(sql, args![now]).await.map(drop)
    }

    /// Once all of it has been moved.
    pub async fn drop_old_state(&mut self) -> Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(LEFTOVERS));
        Ok(script.execute(self.connection()).await.map(drop)?)
    }
}
