//! Plays random histories of a repository against the real binary. Once all is quiet, the forge
//! must show what a review from scratch would, with people's decisions applied.
//!
//! A seed fixes a history's steps, its forge and its reviewer. Timing is not fixed, so a fault that
//! is a race may take several plays of its seed.
//!
//! To add a feature, give it a [`step::Step`], keep what it changes in the [`world::World`], and
//! say in [`oracle`] what follows from it.

mod accounts;
mod dice;
mod history;
mod jobs;
mod oracle;
mod repository;
mod reviewer;
mod service;
mod source;
mod step;
mod surroundings;
mod world;

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

pub use self::history::Failure;
use self::history::play;
use self::jobs::Jobs;
use self::repository::Repository;
use self::service::Service;
use self::surroundings::Surroundings;
use crate::forge::Dialect;

/// Histories share their forge, their model and their service, as repositories do.
const SIDE_BY_SIDE: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Two nodes of `aicr serve`.
    Service,
    /// `aicr review --pr`, started by events as the documented workflow does it.
    Jobs,
}

/// Plays the history of each of `seeds`, and gives those that went wrong.
pub fn simulate(binary: &Path, mode: Mode, dialect: Dialect, seeds: Range<u64>) -> Vec<Failure> {
    let surroundings = Surroundings::start(dialect);
    let service = (mode == Mode::Service).then(|| Service::start(binary, &surroundings));
    let play_seed = |seed| {
        let repository = Repository::create(&surroundings, seed);
        match &service {
            Some(service) => play(seed, &repository, service.onboard(&repository)),
            None => play(seed, &repository, Jobs::new(binary, &repository)),
        }
    };

    let seeds = Mutex::new(seeds);
    let next_seed = || seeds.lock().unwrap().next();
    let failures = Mutex::new(vec![]);
    thread::scope(|scope| {
        for _ in 0..SIDE_BY_SIDE {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    let played = play_seed(seed);
                    failures.lock().unwrap().extend(played.err());
                }
            });
        }
    });
    failures.into_inner().unwrap()
}
