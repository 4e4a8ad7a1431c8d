//! One module for each command.

pub mod backtest;
pub mod doctor;
pub mod eval;
pub mod examples;
pub mod init;
pub mod manage;
pub mod review;
pub mod serve;
pub mod settings;
pub mod tune;

use std::path::Path;

use aicr_git::{GitError, Repo};

async fn current_repo() -> Result<Repo, GitError> {
    Repo::discover(Path::new(".")).await
}
