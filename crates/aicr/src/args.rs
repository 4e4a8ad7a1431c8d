//! The command line.

use clap::{Parser, Subcommand};

use crate::commands::{
    backtest, doctor, eval, examples, init, manage, review, serve, settings, tune,
};

/// Reviews changes against your team's criteria, with your own model provider.
#[derive(Parser)]
#[command(name = "aicr", version, max_term_width = 100)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Review a change
    #[command(
        after_help = "Exit codes: 0 all passed, 1 a criterion failed, 2 bad usage or input, \
                      3 a criterion has no verdict."
    )]
    Review(review::Args),
    /// Try criteria on recent commits, publishing nothing
    Backtest(backtest::Args),
    /// Measure precision and recall on labelled examples
    Eval(eval::Args),
    /// Print a criterion's dismissed and fixed findings from a service, as examples
    Examples(examples::Args),
    /// Have the model reword a criterion, and try the wording on examples that it did not see
    #[command(
        after_help = "Exit codes: 0 the wording is better, 1 it is not shown to be, 2 bad usage or \
                      input, 3 an example has no verdict."
    )]
    Tune(tune::Args),
    /// Work with settings
    #[command(subcommand)]
    Settings(settings::Command),
    /// Write a starter aicr.toml, or add criteria to it from the catalogue or your guides
    Init(init::Args),
    /// Check git, the settings and the model
    Doctor(doctor::Args),
    /// Run the service, which reviews every pull request of the repositories that are onboarded
    Serve(serve::Args),
    /// Copy a service's SQLite data and secret key to a new folder, even while it runs
    Backup(serve::Backup),
    #[command(flatten)]
    Manage(manage::Command),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}
