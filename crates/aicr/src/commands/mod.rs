//! One module for each command.

pub mod backtest;
pub mod doctor;
pub mod eval;
pub mod init;
pub mod manage;
pub mod review;
pub mod serve;
pub mod settings;

use std::path::Path;

use aicr_git::{GitError, Repo};

async fn current_repo() -> Result<Repo, GitError> {
    Repo::discover(Path::new(".")).await
}
