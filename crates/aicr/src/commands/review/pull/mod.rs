//! `aicr review --pr`: reviews a pull request and publishes the results.
//!
//! There is no store, so the record of each pull request is read from its summary comment.

mod args;
mod commands;
mod memo;
mod movement;
mod neighbours;
mod outdated;
mod overall;
mod prepared;
mod publish;
mod reader;
mod results;
mod round;
mod target;
mod unanswered;

use std::path::Path;
use std::pin::pin;

use anyhow::Result;

pub use self::args::Args;
use self::prepared::Prepared;
use self::publish::Leftovers;
use self::reader::Reader;
use self::round::{Ended, Round};
use self::target::Target;
use crate::{Exit, output, stop_signal};

/// Some CI systems start no job when a description, a base or its settings change. So a pull request that
/// changes so during its review is reviewed again at once, up to this many times in all.
const MAX_ROUNDS: usize = 3;

pub async fn run(args: &super::Args, target: &str) -> Result<Exit> {
    let mut stopped = pin!(stop_signal());
    let target = Target::find(target, args.publishing.forge)?;
    let scratch = tempfile::tempdir()?;
    let mut leftovers = None;
    let (result, cause) = tokio::select! {
        biased;
        () = &mut stopped => (Ok(Exit::Interrupted), "the review was interrupted; run it again"),
        result = review(args, &target, scratch.path(), &mut leftovers) => {
            (result, "the results could not be published; run the review again")
        }
    };
    if let Some(leftovers) = leftovers {
        tokio::select! {
            ended = leftovers.end(&*target.forge, cause) => {
                if let Err(error) = ended {
                    output::note(&format!("Some checks may still be pending: {error}"));
                }
            }
            () = stop_signal() => {}
        }
    }
    result
}

/// `leftovers` is set for as long as stopping would leave checks pending.
async fn review(
    args: &super::Args,
    target: &Target,
    scratch: &Path,
    leftovers: &mut Option<Leftovers>,
) -> Result<Exit> {
    let reader = Reader::new(args, target, scratch).await;
    let mut rounds = 1;
    loop {
        let prepared = Prepared::new(args, target.pull().await?, &reader).await?;
        let round = Round {
            args,
            prepared: &prepared,
            cause: target.cause,
            may_start_over: rounds < MAX_ROUNDS,
        };
        match round.run(leftovers).await? {
            Ended::StartOver => rounds += 1,
            Ended::Finished(exit) => {
                *leftovers = None;
                return Ok(exit);
            }
        }
    }
}
