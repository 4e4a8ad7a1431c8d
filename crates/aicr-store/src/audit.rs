//! The audit log, which is never changed or deleted.

use crate::column::{args, row};
use crate::search::{Conditions, Window, account_of};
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

    /// Newest first: all of it, or what happened in `space` and beneath. With `words`, only the
    /// entries that have them, in any case.
    pub async fn audit(
        &mut self,
        space: Option<&str>,
        words: Option<&str>,
        window: Window,
    ) -> Result<Vec<AuditRow>> {
        let mut conditions = Conditions::after(args![window.take, window.skip]);
        if let Some(space) = space {
            conditions.require("account = ?", Some(account_of(space)));
            let is_within = conditions.is_within("space", space);
            conditions.sql += &format!(" AND {is_within}");
        }
        conditions.require_words(
            "actor || ' ' || action || ' ' || subject || ' ' || detail",
            words,
        );
        let sql = format!(
            "SELECT * FROM audit WHERE 1 = 1{} ORDER BY id DESC LIMIT $1 OFFSET $2",
            conditions.sql
        );
        self.all(&sql, conditions.args).await
    }
}
