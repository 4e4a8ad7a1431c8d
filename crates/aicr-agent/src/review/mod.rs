//! Takes a change through the stages, from the plan to the finished review.
//!
//! The entry point is [`review_again`]. The order of the stages is in [`attempt::Attempt::run`].

mod attempt;
mod fitting;
mod reviewers;

use aicr_results::{Effective, Review};
use futures_util::future::BoxFuture;

use crate::change::Change;
use crate::options::Options;
use crate::plan::Plan;
use crate::recheck::standing::Standing;

/// Reviews `change`. It cannot fail: what goes wrong becomes `error` for the criteria concerned.
/// Dropping the future stops all calls in flight, and keeps what the cache already has.
pub fn review<'a>(
    change: &'a Change,
    effective: &'a Effective,
    options: &'a Options<'_>,
) -> BoxFuture<'a, Review> {
    Box::pin(async move {
        let earlier = Standing::default();
        let (review, _standing) = review_again(change, effective, options, &earlier).await;
        review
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
        let plan = Plan::new(change, effective).await;
        let (judging, judged) = tokio::sync::oneshot::channel::<()>();
        let judge = async {
            let attempted = fitting::judge_all(&plan, options, earlier).await;
            // This tells blame that its time is up.
            drop(judging);
            attempted
        };
        let blame = async {
            if options.suggest_reviewers {
                reviewers::suggest(change, options.cache, judged).await
            } else {
                vec![]
            }
        };
        let (attempted, reviewers) = tokio::join!(judge, blame);
        let judgement = attempted.ledger.into_judgement(&plan, reviewers);
        (Review::conclude(effective, judgement), attempted.standing)
    })
}

/// About how many tokens a first review takes when the model looks nothing up and finds nothing.
pub async fn estimate_tokens(change: &Change, effective: &Effective) -> u64 {
    Plan::outline(change, effective).await.estimated_tokens()
}
