//! `cargo xtask`: development tasks.

mod golden;
mod model;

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
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Golden { bless } => golden::run(&root().join("fixtures/golden"), bless),
        Task::Model(args) => model::serve(args),
    }
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}
