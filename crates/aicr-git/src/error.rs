//! What can go wrong, with the next step.

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("could not run git ({0}); install git 2.34 or later")]
    Missing(std::io::Error),
    #[error("{0} is too old; install git 2.34 or later")]
    TooOld(String),
    #[error("`git {command}` failed: {message}")]
    Failed { command: String, message: String },
    #[error("{0}\nRun this in a git repository, or give a patch with `--patch`.")]
    NoRepository(String),
    #[error("a bare repository has no work tree; name the commits with `--base` and `--head`")]
    Bare,
    #[error("`{0}` is not a commit here; check its spelling, or fetch it")]
    UnknownRevision(String),
    #[error(
        "this clone is too shallow to hold {0}; run \
         `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`"
    )]
    Shallow(String),
    #[error("the base and the head have no commit in common")]
    Unrelated,
    #[error("found no default branch; name the base with `--base`")]
    NoDefaultBranch,
    /// The fault is in the expression or path that was asked for, and the repository is well.
    #[error("{0}")]
    BadQuery(String),
    #[error(transparent)]
    Authorities(#[from] aicr_http::HttpError),
    #[error(transparent)]
    Diff(#[from] aicr_diff::ParseError),
    #[error("could not use a temporary file: {0}")]
    Io(#[from] std::io::Error),
}
