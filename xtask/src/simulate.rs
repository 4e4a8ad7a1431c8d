//! `cargo xtask simulate`: the long run of the simulation, on a release build.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use aicr_testkit::forge::Dialect;
use aicr_testkit::simulation::{Mode, simulate};
use anyhow::{Result, ensure};

use crate::tools::release_of_aicr;

/// Seeds come in blocks of this many. Each block gets a new forge, and the next set-up.
const BLOCK: u64 = 250;

#[derive(clap::Args)]
pub struct Args {
    /// How many histories to play
    #[arg(long, default_value_t = 10_000)]
    histories: u64,
    /// The seed of the first; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The `aicr` to test, in place of a new release build
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn play(args: Args) -> Result<()> {
    let binary = release_of_aicr(args.binary)?;
    let mut failed = 0;
    for seeds in blocks(args.seed..args.seed + args.histories) {
        let block = seeds.start / BLOCK;
        let mode = if block.is_multiple_of(2) {
            Mode::Service
        } else {
            Mode::Jobs
        };
        let dialect = match block / 2 % 3 {
            0 => Dialect::GitHub,
            1 => Dialect::Harness,
            _ => Dialect::GitLab,
        };
        let started = Instant::now();
        let failures = simulate(&binary, mode, dialect, seeds.clone());
        for failure in &failures {
            println!("{failure}");
        }
        failed += failures.len();
        let seconds = started.elapsed().as_secs();
        let wrong = failures.len();
        println!("Seeds {seeds:?}, {mode:?} on {dialect:?}: {wrong} went wrong, in {seconds} s");
    }
    ensure!(
        failed == 0,
        "{failed} of {} histories went wrong",
        args.histories
    );
    println!("All {} histories came out right.", args.histories);
    Ok(())
}

/// The part of `seeds` that lies in each block.
fn blocks(seeds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let numbers = seeds.start / BLOCK..seeds.end.div_ceil(BLOCK);
    numbers.map(move |number| seeds.start.max(number * BLOCK)..seeds.end.min((number + 1) * BLOCK))
}
