//! What reviewing a change is likely to take, with its look-ups, verification and answers.

use aicr_results::{Effective, Usage};

use crate::change::Change;
use crate::options::Options;
use crate::plan::Plan;
use crate::plan::sizes::{BATCH_BYTES, BYTES_PER_TOKEN};
use crate::stored::Judgements;
use crate::stored::habit::{self, Habit, Spending};

/// One review may take a third or three times the mean, so fewer than these say little.
const LEAST_REVIEWS_TO_LEARN_FROM: u32 = 5;

/// Ordinary commits of public projects, under the starter criteria. `docs/cost.md` has the method.
const USUAL: Spending = Spending {
    reviews: 20,
    first_prompts: 117_000,
    usage: Usage {
        input_tokens: 147_000,
        cache_read_tokens: 23_000,
        cache_write_tokens: 189_000,
        output_tokens: 10_000,
        cost_usd: None,
    },
};

/// Its usages have no cost.
#[derive(Debug, Clone, Copy)]
pub struct Forecast {
    /// That of [`estimate_tokens`](crate::estimate_tokens).
    pub first_prompts: u64,
    pub first_review: Usage,
    pub further_push: Usage,
    /// Set if it goes by this many earlier reviews with the same model and criteria.
    pub learnt_from: Option<u32>,
}

/// Calls no model, and needs none.
pub async fn forecast(change: &Change, effective: &Effective, options: &Options<'_>) -> Forecast {
    let plan = Plan::outline(change, effective).await;
    let learnt = learnt(&plan, options).await;
    let spending = learnt.unwrap_or(USUAL);
    let usage_for = |first_prompts: u64| Usage {
        cost_usd: None,
        ..spending
            .usage
            .times(first_prompts as f64 / spending.first_prompts as f64)
    };
    let first_prompts = plan.estimated_tokens();
    // A push pays for the batch that it touches, which for most changes is the only one.
    let one_batch = (BATCH_BYTES / BYTES_PER_TOKEN) as u64;
    Forecast {
        first_prompts,
        first_review: usage_for(first_prompts),
        further_push: usage_for(first_prompts.min(one_batch)),
        learnt_from: learnt.map(|it| it.reviews),
    }
}

async fn learnt(plan: &Plan<'_>, options: &Options<'_>) -> Option<Spending> {
    let connectors = options.connectors.as_ref().ok()?;
    let servers = &connectors.mcp_servers;
    let stored = Judgements::new(options.cache, plan, connectors.model, servers);
    let habit = Habit::read(options.cache, &habit::key(plan, &stored.setup)).await;
    Some(habit.spending).filter(|it| it.reviews >= LEAST_REVIEWS_TO_LEARN_FROM)
}
