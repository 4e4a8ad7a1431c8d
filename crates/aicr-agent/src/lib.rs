//! A change and effective settings in, a review out.
//!
//! Code decides what is read, and the model only judges: every line that a criterion covers is put
//! before it, or the criterion gets no verdict. `docs/architecture.md` walks through the steps.

mod anchor;
mod answer;
mod attempt;
mod budget;
mod cache;
mod change;
mod claim;
mod conclusion;
mod document;
mod documents;
mod evidence;
mod excerpt;
mod folder;
mod following;
mod habit;
mod judge;
mod ledger;
mod lookups;
mod memory;
mod packing;
mod paths;
mod patterns;
mod placing;
mod plan;
mod prompt;
mod reader;
mod recheck;
mod reviewers;
mod run;
mod schema;
mod session;
mod standing;
mod task;
mod tools;
mod verify;

use aicr_mcp::Server;
use aicr_model::Model;
use aicr_results::{Effective, Review};
use futures_util::future::BoxFuture;

pub use budget::Budget;
pub use cache::{Cache, Storage, digest};
pub use change::Change;
pub use excerpt::excerpt;
pub use paths::check_glob;
pub use standing::Standing;

/// What a review may use.
pub struct Options<'a> {
    /// The model and the MCP servers, or why they cannot be had. That is an error only for the
    /// criteria that need them.
    pub connectors: Result<Connectors<'a>, String>,
    pub cache: Option<&'a Cache>,
    /// The most tokens to spend; by default it grows with the change.
    pub budget: Option<&'a Budget>,
    pub suggest_reviewers: bool,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

pub struct Connectors<'a> {
    pub model: &'a Model,
    pub mcp_servers: Vec<Server>,
}

/// How many of a review's conversations have ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

impl<'a> Options<'a> {
    /// No cache, no reviewers and the default budget.
    pub fn new(connectors: Result<Connectors<'a>, String>) -> Self {
        Self {
            connectors,
            cache: None,
            budget: None,
            suggest_reviewers: false,
            on_progress: &|_| (),
        }
    }
}

/// Reviews `change`. It cannot fail: what goes wrong becomes `error` for the criteria concerned.
/// Dropping the future stops all calls in flight, and keeps what the cache already has.
pub fn review<'a>(
    change: &'a Change,
    effective: &'a Effective,
    options: &'a Options<'_>,
) -> BoxFuture<'a, Review> {
    Box::pin(async move {
        let earlier = Standing::default();
        review_again(change, effective, options, &earlier).await.0
    })
}

/// Like [`review`], for a change that may have been reviewed before. An `earlier` finding is lost
/// only for a reason. Gives the findings that stand now too, for the next review.
pub fn review_again<'a>(
    change: &'a Change,
    effective: &'a Effective,
    options: &'a Options<'_>,
    earlier: &'a Standing,
) -> BoxFuture<'a, (Review, Standing)> {
    Box::pin(async move {
        let plan = plan::Plan::new(change, effective).await;
        let (judging, judged) = tokio::sync::oneshot::channel::<()>();
        let judge = async {
            let _judging = judging;
            run::judge_all(&plan, options, earlier).await
        };
        let blame = async {
            match options.suggest_reviewers {
                true => reviewers::suggest(change, options.cache, judged).await,
                false => vec![],
            }
        };
        let ((ledger, standing), reviewers) = tokio::join!(judge, blame);
        let judgement = ledger.into_judgement(&plan, reviewers);
        (Review::conclude(effective, judgement), standing)
    })
}

/// About how many tokens a first review takes when the model looks nothing up and finds nothing.
pub async fn estimate_tokens(change: &Change, effective: &Effective) -> u64 {
    plan::Plan::outline(change, effective)
        .await
        .estimated_tokens()
}
