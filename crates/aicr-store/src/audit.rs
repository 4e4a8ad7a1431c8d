//! The audit log, which is never changed or deleted.

use crate::column::{args, row};
use crate::search::{Beneath, Window, account_of};
use crate::{Db, Result};

row! {
    #[derive(Debug, Clone)]
    pub struct AuditRow {
        pub at: i64,
        pub actor: String,
        pub action: String,
        /// `None` for the installation as a whole.
        pub space: Option<String>,
        pub subject: String,
        pub detail: String,
    }
}

impl Db {
    pub async fn add_audit(&mut self, row: &AuditRow) -> Result<()> {
        let sql = "
            INSERT INTO audit (at, actor, action, account, space, subject, detail)
            VALUES ($1, $2, $3, $4, $5, $6, $7)";
        let account = row.space.as_deref().map(account_of);
        let args = args![
            row.at,
            &row.actor,
            &row.action,
            account,
            &row.space,
            &row.subject,
            &row.detail
        ];
        self.run(sql, args).await.map(drop)
    }

    /// Newest first: all of it, or what happened in `space` and beneath.
    pub async fn audit(&mut self, space: Option<&str>, window: Window) -> Result<Vec<AuditRow>> {
        let Some(space) = space else {
            let sql = "SELECT * FROM audit ORDER BY id DESC LIMIT $1 OFFSET $2";
            return self.all(sql, args![window.take, window.skip]).await;
        };
        let sql = "
            SELECT * FROM audit
            WHERE account = $1 AND (space = $2 OR (space > $3 AND space < $4))
            ORDER BY id DESC
            LIMIT $5 OFFSET $6";
        let Beneath { low, high } = Beneath::space(space);
        let args = args![
            account_of(space),
            space,
            low,
            high,
            window.take,
            window.skip
        ];
        self.all(sql, args).await
    }
}
