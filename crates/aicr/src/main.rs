//! The `aicr` command: arguments, configuration and terminal output. It holds no rules.

mod args;
mod commands;
mod config;
mod output;
mod remote;
mod settings;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use tokio::runtime::Builder;

use crate::args::{Args, Command};

/// What the process tells its caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    NoVerdict = 3,
    Interrupted = 130,
}

fn main() -> ExitCode {
    let exit = run_to_end(Args::parse().command).unwrap_or_else(|error| {
        output::error(&error);
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn run_to_end(command: Command) -> Result<Exit> {
    let runtime = match command {
        Command::Serve(_) => Builder::new_multi_thread().enable_all().build()?,
        _ => Builder::new_current_thread().enable_all().build()?,
    };
    let result = runtime.block_on(run(command));
    // A thread that still waits for standard input must not hold up the exit.
    runtime.shutdown_background();
    result
}

async fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Review(args) => commands::review::run(args).await,
        Command::Backtest(args) => commands::backtest::run(args).await,
        Command::Eval(args) => until_stopped(commands::eval::run(args)).await,
        Command::Examples(args) => commands::examples::run(args).await,
        Command::Tune(args) => until_stopped(commands::tune::run(args)).await,
        Command::Settings(command) => commands::settings::run(command).await,
        Command::Init(args) => until_stopped(commands::init::run(args)).await,
        Command::Doctor(args) => until_stopped(commands::doctor::run(args)).await,
        Command::Serve(args) => commands::serve::run(args).await,
        Command::Backup(args) => commands::serve::backup(args).await,
        Command::Manage(command) => commands::manage::run(command).await,
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Args::command(), "aicr", &mut script);
            output::print(&String::from_utf8(script)?)?;
            Ok(Exit::Passed)
        }
    }
}

/// Dropping the work ends its calls and child processes, and removes its temporary files.
async fn until_stopped(work: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    tokio::select! {
        biased;
        () = stop_signal() => Ok(Exit::Interrupted),
        result = work => result,
    }
}

/// Ends on Ctrl-C or SIGTERM.
async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! {
            Ok(()) = tokio::signal::ctrl_c() => (),
            _ = terminate.recv() => (),
        };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
