//! Learns how a model goes about a set of criteria: whether it looks things up, and what it spends.
//!
//! Writing a prompt to the provider's cache costs a quarter more, and saves nine tenths if the
//! model calls a tool and the prompt is sent again. Hunting for bugs nearly always takes look-ups,
//! and checking a simple rule nearly never does, so earlier reviews say whether the write will pay.

use aicr_results::Usage;
use serde::{Deserialize, Serialize};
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
    /// Those that a stored judgement spared it.
    pub spared: u32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Habit {
    /// The share of conversations with a look-up. `None` until there is experience to go by.
    lookups: Option<f64>,
    pub spending: Spending,
}

/// What some reviews took, none of which was spared any work.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Spending {
    pub reviews: u32,
    /// The estimated tokens of their first prompts.
    pub first_prompts: u64,
    pub usage: Usage,
}

pub(crate) fn key(plan: &Plan<'_>, setup: &str) -> String {
    let criteria = plan.criteria.values();
    let wordings: String = criteria.map(|it| criterion_digest(it)).collect();
    digest(&format!("habit {setup} {wordings}"))
}

impl Habit {
    pub async fn read(cache: Option<&Cache>, key: &str) -> Self {
        match cache {
            Some(cache) => cache.get(key).await.unwrap_or_default(),
            None => Self::default(),
        }
    }

    pub fn expects_lookups(&self) -> bool {
        self.lookups.is_some_and(|share| share > BREAK_EVEN)
    }
}

/// For look-ups, the latest review counts as much as all before it. `spent` is given for a review
/// that judged everything.
pub(crate) async fn learn(
    cache: Option<&Cache>,
    key: &str,
    conversations: Conversations,
    spent: Option<Spending>,
) {
    let Some(cache) = cache.filter(|_| conversations.all > 0) else {
        return;
    };
    let mut habit = Habit::read(Some(cache), key).await;
    let latest = f64::from(conversations.with_lookups) / f64::from(conversations.all);
    habit.lookups = Some(habit.lookups.unwrap_or(latest).midpoint(latest));
    if let Some(spent) = spent.filter(|it| conversations.spared == 0 && it.usage.total() > 0) {
        let sum = &mut habit.spending;
        sum.reviews = sum.reviews.saturating_add(spent.reviews);
        sum.first_prompts = sum.first_prompts.saturating_add(spent.first_prompts);
        sum.usage = sum.usage + spent.usage;
    }
    // If this is not stored, the next review only costs a little more.
    let _ = cache.put(key.to_owned(), json!(habit)).await;
}
