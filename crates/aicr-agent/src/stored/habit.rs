//! Learns whether a model tends to look things up under a set of criteria.
//!
//! Writing a prompt to the provider's cache costs a quarter more, and saves nine tenths if the
//! model calls a tool and the prompt is sent again. Hunting for bugs nearly always takes look-ups,
//! and checking a simple rule nearly never does, so earlier reviews say whether the write will pay.

use serde_json::json;

use crate::digest::digest;
use crate::plan::Plan;
use crate::stored::cache::Cache;
use crate::stored::wording::criterion_digest;

/// The share of conversations with a look-up from which the write pays.
const BREAK_EVEN: f64 = 0.25;

/// How many conversations a review held.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Conversations {
    pub all: u32,
    pub with_lookups: u32,
}

pub(crate) fn key(plan: &Plan<'_>, setup: &str) -> String {
    let criteria = plan.criteria.values();
    let wordings: String = criteria.map(|it| criterion_digest(it)).collect();
    digest(&format!("habit {setup} {wordings}"))
}

/// False until there is experience to go by.
pub(crate) async fn expects_lookups(cache: Option<&Cache>, key: &str) -> bool {
    let Some(cache) = cache else {
        return false;
    };
    let share: Option<f64> = cache.get(key).await;
    share.is_some_and(|share| share > BREAK_EVEN)
}

/// The latest review counts as much as all before it.
pub(crate) async fn learn(cache: Option<&Cache>, key: &str, conversations: Conversations) {
    let Some(cache) = cache else {
        return;
    };
    if conversations.all == 0 {
        return;
    }
    let latest = f64::from(conversations.with_lookups) / f64::from(conversations.all);
    let earlier: f64 = cache.get(key).await.unwrap_or(latest);
    // If this is not stored, the next review only costs a little more.
    let _ = cache
        .put(key.to_owned(), json!(earlier.midpoint(latest)))
        .await;
}
