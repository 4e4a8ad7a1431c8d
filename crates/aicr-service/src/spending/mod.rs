//! Daily token budgets, for an account and for each author in it.

use std::sync::Arc;

use aicr_agent::{Budget, Change};
use aicr_inherit::Effective;
use aicr_settings::RepoPath;
use aicr_store::Store;

use crate::clock::{DAY, now, signed};
use crate::config::Config;
use crate::error::Result;
use crate::metrics::Metrics;
use crate::names::key;

/// What one review may spend. Its estimate is charged up front, so that reviews side by side see each other.
pub(crate) struct Allowance {
    pub budget: Budget,
    /// Whose budget is used up, if one is.
    exhausted: Option<&'static str>,
    account: String,
    spender: String,
    day: i64,
    charged: i64,
}

impl Allowance {
    pub fn permit<T>(
        &self,
        connectors: std::result::Result<T, String>,
    ) -> std::result::Result<T, String> {
        self.exhausted.map_or(connectors, |whose| {
            Err(format!(
                "the {whose}'s daily token budget is used up; run again tomorrow, or raise it"
            ))
        })
    }
}

#[derive(Clone)]
pub(crate) struct Spending {
    store: Store,
    metrics: Arc<Metrics>,
    account_tokens_a_day: u64,
    author_tokens_a_day: u64,
}

impl Spending {
    pub fn new(store: Store, metrics: Arc<Metrics>, config: &Config) -> Self {
        Self {
            store,
            metrics,
            account_tokens_a_day: config.account_tokens_a_day,
            author_tokens_a_day: config.author_tokens_a_day,
        }
    }

    pub(crate) async fn allow_spending(
        &self,
        repo: &RepoPath,
        spender: &str,
        change: &Change,
        effective: &Effective,
    ) -> Result<Allowance> {
        let estimate = aicr_agent::estimate_tokens(change, effective).await;
        let (account, spender, day, charged) = (
            key(repo.parent().account()),
            format!("by {}", key(spender)),
            now() / DAY,
            signed(estimate),
        );
        let (mut db, mut limit, mut exhausted) = (
            self.store.write().await?,
            Budget::default_limit(estimate),
            None,
        );
        for (whose, name, most) in [
            ("account", "", self.account_tokens_a_day),
            ("author", &spender, self.author_tokens_a_day),
        ] {
            let left = most.saturating_sub(
                (db.spend(&account, name, day, charged).await? - charged)
                    .max(0)
                    .unsigned_abs(),
            );
            (limit, exhausted) = (
                limit.min(left),
                exhausted.or((left < 1_000).then_some(whose)),
            );
        }
        db.commit().await?;
        Ok(Allowance {
            budget: Budget::new(limit),
            exhausted,
            account,
            spender,
            day,
            charged,
        })
    }

    pub(crate) async fn settle_spending(&self, allowance: &Allowance) -> Result<()> {
        self.metrics.tokens.inc_by(allowance.budget.spent());
        let mut db = self.store.write().await?;
        for name in ["", &allowance.spender] {
            db.spend(
                &allowance.account,
                name,
                allowance.day,
                signed(allowance.budget.spent()) - allowance.charged,
            )
            .await?;
        }
        Ok(db.commit().await?)
    }
}
