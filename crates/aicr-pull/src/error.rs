//! Why a pull request could not be read.

use aicr_forge::ForgeError;
use aicr_git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum PullError {
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Git(#[from] GitError),
}
