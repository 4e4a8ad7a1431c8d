//! Why a use case did not happen.

use aicr_forge::ForgeError;
use aicr_pull::PullError;
use aicr_settings::{InvalidId, InvalidPath, Problem, Refusal, Scope};
use aicr_store::StoreError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Refusal),
    #[error("the key is missing, unknown, expired or revoked")]
    Unauthenticated,
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("the setting has changed since it was read, and is now at version {0}")]
    Outdated(i64),
    #[error("over the limit of {limit} writes a minute; try again in {seconds} seconds")]
    TooFast { limit: u32, seconds: u64 },
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Git(#[from] aicr_git::GitError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the database or the data folder cannot be written; the log has the cause")]
    NotReady,
    #[error("{0}")]
    Internal(String),
}

impl Error {
    /// The nearest HTTP status, so that the API and the pages agree.
    pub fn status(&self) -> u16 {
        match self {
            Self::Invalid(_) => 400,
            Self::Unauthenticated => 401,
            Self::Forbidden(_) => 403,
            Self::NotFound(_) | Self::Forge(ForgeError::NotFound(_)) => 404,
            Self::Conflict(_) | Self::Store(StoreError::Duplicate) => 409,
            Self::Outdated(_) => 412,
            Self::TooFast { .. } => 429,
            Self::Forge(ForgeError::Setup(_)) => 400,
            Self::Forge(_) | Self::Git(_) => 424,
            Self::Store(_) | Self::NotReady => 503,
            Self::Internal(_) => 500,
        }
    }

    /// What a caller may be told. The cause of our own failures goes to the log.
    pub fn public_message(&self) -> String {
        if self.status() < 500 || matches!(self, Self::NotReady) {
            return self.to_string();
        }
        tracing::error!(error = %self, "a request failed");
        "the service could not do this just now; try again".to_owned()
    }
}

/// Bad input with one problem.
pub fn invalid(place: &str, message: impl std::fmt::Display) -> Error {
    Error::Invalid(Problem::new(place, message).into())
}

impl From<InvalidId> for Error {
    fn from(error: InvalidId) -> Self {
        Self::Internal(format!("a criterion's id {error}"))
    }
}

impl From<PullError> for Error {
    fn from(error: PullError) -> Self {
        match error {
            PullError::Forge(error) => error.into(),
            PullError::Git(error) => error.into(),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(format!("stored data could not be read: {error}"))
    }
}

impl From<InvalidPath> for Error {
    fn from(error: InvalidPath) -> Self {
        Self::Internal(format!("a stored path could not be read: {error}"))
    }
}

pub(crate) fn not_onboarded(scope: &Scope) -> Error {
    Error::NotFound(format!("{scope} is not onboarded"))
}
