//! `cargo xtask`: development tasks.

mod bench;
mod fuzz;
mod golden;
mod model;
mod questions;
mod real;
mod simulate;
mod tools;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Check the golden files in fixtures/golden
    Golden {
        /// Rewrite the stale ones
        #[arg(long)]
        bless: bool,
    },
    /// Serve a scripted or relayed model in Anthropic's and OpenAI's wire formats
    Model(model::Args),
    /// Put the questions in fixtures/questions.toml to a relayed model
    Questions(questions::Args),
    /// Install and start real servers, and run the tests against them
    Real { suites: Vec<real::Suite> },
    /// Play random histories of pull requests, and check what the forge shows
    Simulate(simulate::Args),
    /// Fuzz the parsers, guided by coverage
    Fuzz(fuzz::Args),
    /// Measure cost and speed, beside the peers
    Bench(bench::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Golden { bless } => golden::run(&root().join("fixtures/golden"), bless),
        Task::Model(args) => model::serve(args),
        Task::Questions(args) => questions::run(args),
        Task::Real { suites } => real::test(&suites),
        Task::Simulate(args) => simulate::play(args),
        Task::Fuzz(args) => fuzz::fuzz(&args),
        Task::Bench(args) => bench::bench(&args),
    }
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}
