//! Backtests, each kept as one document.

use crate::column::{args, row};
use crate::{db::Db, error::Result, repos::RepoId};

row! {
    pub struct DocumentRow {
        pub body: String,
        /// When its work last gave a sign of life.
        pub updated: i64,
    }
}

impl Db {
    pub async fn add_backtest(&mut self, repo_id: RepoId, body: &str, now: i64) -> Result<i64> {
        let sql = "INSERT INTO backtests (repo_id, updated, body) VALUES ($1, $2, $3) RETURNING id";
        self.number(sql, args![repo_id, now, body]).await
    }

    pub async fn update_backtest(&mut self, id: i64, body: &str, now: i64) -> Result<()> {
        let sql = "UPDATE backtests SET body = $2, updated = $3 WHERE id = $1";
        self.run(sql, args![id, body, now]).await.map(drop)
    }

    /// Notes that it is still running.
    pub async fn touch_backtest(&mut self, id: i64, now: i64) -> Result<()> {
        let sql = "UPDATE backtests SET updated = $2 WHERE id = $1";
        self.run(sql, args![id, now]).await.map(drop)
    }

    pub async fn backtest(&mut self, repo_id: RepoId, id: i64) -> Result<Option<DocumentRow>> {
        let sql = "SELECT body, updated FROM backtests WHERE id = $2 AND repo_id = $1";
        self.first(sql, args![repo_id, id]).await
    }
}
