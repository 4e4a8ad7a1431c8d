//! Fits a review to the model's context, and starts over if that turns out smaller than we thought.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use aicr_model::{Conversation, ModelError};

use crate::conversation::budget::Budget;
use crate::conversation::shared::Shared;
use crate::conversation::tools::Tools;
use crate::conversation::{lookups, prompt};
use crate::ledger::Ledger;
use crate::options::{Connectors, Options};
use crate::plan::Plan;
use crate::plan::sizes::Sizes;
use crate::recheck::standing::Standing;
use crate::review::attempt::{Attempt, Attempted};
use crate::stored::Judgements;
use crate::stored::habit::{self, Habit, Spending};

/// A server that says it read fewer tokens than this is not telling us its context.
const LEAST_CONTEXT_TOKENS: usize = 4_000;

/// What the model makes of the plan.
pub(crate) async fn judge_all(
    plan: &Plan<'_>,
    options: &Options<'_>,
    earlier: &Standing,
) -> Attempted {
    if plan.documents.to_judge().next().is_none() {
        return Attempted {
            ledger: Ledger::new(plan),
            standing: earlier.clone(),
        };
    }
    let connectors = match &options.connectors {
        Ok(connectors) => connectors,
        Err(cause) => return unjudged(plan, cause, earlier.clone()),
    };
    let attempted = judge_with(plan, connectors, options, earlier).await;
    if let Some(cache) = options.cache {
        cache.storage.tidy();
    }
    attempted
}

async fn judge_with(
    plan: &Plan<'_>,
    connectors: &Connectors<'_>,
    options: &Options<'_>,
    earlier: &Standing,
) -> Attempted {
    let model = connectors.model;
    let stored = Judgements::new(options.cache, plan, model, &connectors.mcp_servers);
    let tools = Tools::new(plan, &connectors.mcp_servers);
    let default_budget = Budget::new(Budget::default_limit(plan.estimated_tokens()));
    let assumed = stored.context_tokens(model.context_tokens()).await;
    let habit_key = habit::key(plan, &stored.setup);
    let expects_lookups = Habit::read(options.cache, &habit_key)
        .await
        .expects_lookups();

    let mut context = assumed;
    let mut usage = BTreeMap::new();
    let mut earlier = earlier.clone();
    while let Some(sizes) = Sizes::new(context, instruction_bytes(plan)) {
        let shared = Shared {
            plan,
            model,
            tools: &tools,
            budget: options.budget.unwrap_or(&default_budget),
            sizes,
            expects_lookups,
            halted: OnceLock::new(),
        };
        let mut ledger = Ledger::new(plan);
        ledger.usage = usage;
        let attempt = Attempt::new(&shared, &stored, options.on_progress, ledger);
        let mut attempted = attempt.run(&earlier).await;

        let halted = shared.halted.get();
        if let Some(ModelError::TooLong { read_tokens }) = halted {
            context = smaller_context(context, *read_tokens);
            usage = attempted.ledger.usage;
            // Smaller batches must not lose what the larger ones found.
            earlier = attempted.standing;
            continue;
        }
        if context < assumed {
            stored
                .remember_context_tokens(model.context_tokens(), context)
                .await;
        }
        let ledger = &mut attempted.ledger;
        let is_complete = !plan.criteria.keys().any(|id| ledger.has_gap(*id));
        let spent = is_complete.then(|| Spending {
            reviews: 1,
            first_prompts: plan.estimated_tokens(),
            usage: ledger.usage.values().copied().sum(),
        });
        habit::learn(options.cache, &habit_key, ledger.conversations, spent).await;
        ledger.outage = matches!(halted, Some(ModelError::Unavailable(_))) || tools.had_an_outage();
        return attempted;
    }
    let cause = ModelError::TooLong { read_tokens: None };
    let mut attempted = unjudged(plan, &cause.to_string(), earlier);
    attempted.ledger.usage = usage;
    attempted
}

/// What every judging conversation sends, whatever its files and criteria.
fn instruction_bytes(plan: &Plan<'_>) -> usize {
    let empty = Conversation {
        system: prompt::system(prompt::JUDGE, plan, &BTreeSet::new()),
        tools: lookups::built_in(true),
        ..Conversation::default()
    };
    empty.bytes() + prompt::PART.len()
}

/// As many tokens as the server read before it cut the prompt, or else half.
fn smaller_context(context: usize, read_tokens: Option<u64>) -> usize {
    read_tokens
        .map(|read| read as usize)
        .filter(|read| (LEAST_CONTEXT_TOKENS..context).contains(read))
        .unwrap_or(context / 2)
}

/// The model judges nothing, so all that it should read is a gap, and the `earlier` findings stand.
fn unjudged(plan: &Plan<'_>, cause: &str, earlier: Standing) -> Attempted {
    let mut ledger = Ledger::new(plan);
    for document in plan.documents.to_judge() {
        for criterion in &document.criteria {
            ledger
                .gaps
                .add(*criterion, cause, Some(&document.file.path));
        }
    }
    Attempted {
        ledger,
        standing: earlier,
    }
}
