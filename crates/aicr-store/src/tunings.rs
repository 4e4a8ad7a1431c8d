//! Tunings, each kept as one document.

use crate::backtests::DocumentRow;
use crate::column::args;
use crate::search::ScopeKey;
use crate::{Db, Result};

impl Db {
    pub async fn add_tuning(&mut self, scope: &ScopeKey, body: &str, now: i64) -> Result<i64> {
        let sql = "INSERT INTO tunings (scope, updated, body) VALUES ($1, $2, $3) RETURNING id";
        self.number(sql, args![scope.text(), now, body]).await
    }

    pub async fn update_tuning(&mut self, id: i64, body: &str, now: i64) -> Result<()> {
        let sql = "UPDATE tunings SET body = $2, updated = $3 WHERE id = $1";
        self.run(sql, args![id, body, now]).await.map(drop)
    }

    pub async fn tuning(&mut self, scope: &ScopeKey, id: i64) -> Result<Option<DocumentRow>> {
        let sql = "SELECT body, updated FROM tunings WHERE id = $2 AND scope = $1";
        self.first(sql, args![scope.text(), id]).await
    }
}
