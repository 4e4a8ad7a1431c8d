#![cfg(test)]

mod body;
mod differences;
mod files;
mod merging;
mod patterns;
mod replacement;
mod scopes;

use aicr_settings::{ProblemKind, Refusal};
use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn kinds(refusal: &Refusal) -> Vec<ProblemKind> {
    refusal
        .problems()
        .iter()
        .map(|problem| problem.kind)
        .collect()
}
