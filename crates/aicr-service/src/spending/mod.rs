//! Daily token budgets, for an account and for each author in it.
//!
//! A review reserves all that it may spend before it begins, so reviews side by side cannot
//! together spend more than the day has left. Only what was really spent is ever charged.

mod keeper;
mod limits;

use std::sync::Arc;
use std::time::Duration;

use aicr_agent::{Budget, Connectors, Options};
use aicr_settings::SpacePath;
use aicr_store::{Payer, Store};
use tokio::sync::oneshot;
use tracing::Instrument;

use self::keeper::Keeper;
use self::limits::{DailyLimits, UsedUp};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::metrics::Metrics;
use crate::names::key;

#[derive(Clone)]
pub(crate) struct Spending {
    store: Store,
    metrics: Arc<Metrics>,
    limits: DailyLimits,
    /// How long a reservation holds when its node falls silent.
    lease: Duration,
}

/// What one review may spend, or why it may spend nothing.
pub(crate) struct Allowance(std::result::Result<Arc<Budget>, UsedUp>);

impl Spending {
    pub fn new(store: Store, metrics: Arc<Metrics>, config: &Config) -> Self {
        Self {
            store,
            metrics,
            limits: DailyLimits {
                account: config.account_tokens_a_day,
                author: config.author_tokens_a_day,
            },
            lease: config.lease,
        }
    }

    /// Runs `review` once its tokens are reserved, which may mean waiting for earlier reviews.
    /// `estimate` is that of [`aicr_agent::estimate_tokens`].
    ///
    /// The future may be dropped at any point. What was spent is still charged, and the rest freed.
    pub async fn within_budget<F: Future>(
        &self,
        space: &SpacePath,
        spender: &str,
        estimate: u64,
        review: impl FnOnce(Allowance) -> F,
    ) -> Result<F::Output> {
        if estimate == 0 {
            let nothing = Allowance(Ok(Arc::new(Budget::new(0))));
            return Ok(review(nothing).await);
        }
        let payer = Payer {
            account: key(space.account()),
            spender: format!("by {}", key(spender)),
        };
        let (allow, allowed) = oneshot::channel();
        let (under_way, ended) = oneshot::channel();
        // A task of its own outlives this future, and so can settle up after it.
        let keeper = Keeper::new(self.clone(), payer, Budget::default_limit(estimate));
        let keeping = tokio::spawn(keeper.run(allow, ended).in_current_span());

        let Ok(allowance) = allowed.await else {
            return Err(Error::Internal("no tokens could be reserved".into()));
        };
        let output = review(allowance?).await;
        drop(under_way);
        // So that whatever the caller does next sees the tokens as spent.
        let _ = keeping.await;
        Ok(output)
    }
}

impl Allowance {
    pub fn budget(&self) -> Option<&Arc<Budget>> {
        self.0.as_ref().ok()
    }

    /// Options that hold a review to this allowance. If the day's budget is used up, that is the
    /// error of each criterion that needs a model.
    pub fn options<'a>(
        &'a self,
        connectors: std::result::Result<Connectors<'a>, String>,
    ) -> Options<'a> {
        match &self.0 {
            Ok(budget) => Options {
                budget: Some(budget),
                ..Options::new(connectors)
            },
            Err(used_up) => Options::new(Err(used_up.to_string())),
        }
    }
}
