//! What happened and what it cost: the audit log, daily spending and daily tallies of each criterion.

use crate::column::{args, row};
use crate::{Db, Result, Window, beneath};

row! {
    #[derive(Debug, Clone)]
    pub struct AuditRow {
        pub at: i64,
        pub actor: String,
        pub action: String,
        /// Empty for the installation as a whole.
        pub space: String,
        pub subject: String,
        pub detail: String,
    }
}

row! {
    #[derive(Debug, Clone, Copy, Default)]
    pub struct Tally {
        pub day: i64,
        pub criterion_id: i64,
        pub reviews: i64,
        pub failed: i64,
        pub errored: i64,
        pub fixed: i64,
        pub bypassed: i64,
        pub tokens: i64,
    }
}

impl Db {
    pub async fn add_audit(&mut self, row: &AuditRow) -> Result<()> {
        let sql = "INSERT INTO audit (at, actor, action, account, space, subject, detail) VALUES ($1, $2, $3, $4, $5, $6, $7)";
        let account = row.space.split('/').next().unwrap_or_default();
        self.run(
            sql,
            args![
                row.at,
                &row.actor,
                &row.action,
                account,
                &row.space,
                &row.subject,
                &row.detail
            ],
        )
        .await
        .map(drop)
    }

    /// Newest first: all of it, or what happened in `space` and beneath.
    pub async fn audit(&mut self, space: Option<&str>, window: Window) -> Result<Vec<AuditRow>> {
        let Some(space) = space else {
            return self
                .all(
                    "SELECT * FROM audit ORDER BY id DESC LIMIT $1 OFFSET $2",
                    args![window.take, window.skip],
                )
                .await;
        };
        let (account, (low, high)) = (space.split('/').next().unwrap_or_default(), beneath(space));
        let sql = "SELECT * FROM audit WHERE account = $1 AND (space = $2 OR (space > $3 AND space < $4)) ORDER BY id DESC LIMIT $5 OFFSET $6";
        self.all(
            sql,
            args![account, space, &low, &high, window.take, window.skip],
        )
        .await
    }

    /// Adds `tokens`, which may be a refund, and gives the day's total.
    pub async fn spend(
        &mut self,
        account: &str,
        spender: &str,
        day: i64,
        tokens: i64,
    ) -> Result<i64> {
        let sql = "INSERT INTO spending VALUES ($1, $2, $3, $4) ON CONFLICT (account, day, spender) DO UPDATE SET tokens = spending.tokens + $4 RETURNING tokens";
        self.number(sql, args![account, spender, day, tokens]).await
    }

    /// Adds to one scope's tallies, in one order everywhere, so that two writers cannot deadlock.
    pub async fn add_tallies(&mut self, scope: &str, mut tallies: Vec<Tally>) -> Result<()> {
        tallies.sort_by_key(|tally| tally.criterion_id);
        for some in tallies.chunks(100) {
            let mut args = args![scope];
            let rows = some.iter().map(|t| {
                let first = args.len() + 1;
                args.extend(args![
                    t.day,
                    t.criterion_id,
                    t.reviews,
                    t.failed,
                    t.errored,
                    t.fixed,
                    t.bypassed,
                    t.tokens
                ]);
                format!(
                    "($1{})",
                    (first..=args.len())
                        .map(|index| format!(", ${index}"))
                        .collect::<String>()
                )
            });
            let rows = rows.collect::<Vec<_>>().join(", ");
            let sums = [
                "reviews", "failed", "errored", "fixed", "bypassed", "tokens",
            ]
            .map(|name| format!("{name} = tallies.{name} + excluded.{name}"));
            let sql = format!(
                "INSERT INTO tallies VALUES {rows} ON CONFLICT (scope, criterion_id, day) DO UPDATE SET {}",
                sums.join(", ")
            );
            self.run(&sql, args).await?;
        }
        Ok(())
    }

    pub async fn tallies(
        &mut self,
        scope: &str,
        criterion_ids: &[i64],
        since_day: i64,
    ) -> Result<Vec<Tally>> {
        let mut tallies = vec![];
        for ids in criterion_ids.chunks(500) {
            let places: String = (3..ids.len() + 3)
                .map(|index| format!(", ${index}"))
                .collect();
            let args = args![scope, since_day]
                .into_iter()
                .chain(ids.iter().map(|id| (*id).into()))
                .collect();
            tallies.extend(
                self.all::<Tally>(
                    &format!(
                        "SELECT * FROM tallies WHERE scope = $1 AND day >= $2 AND criterion_id IN (0{places})"
                    ),
                    args,
                )
                .await?,
            );
        }
        Ok(tallies)
    }
}
