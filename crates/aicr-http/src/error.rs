//! Why a request gave no reply.

use std::error::Error;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("{}", root_cause(.0))]
    Transport(#[from] reqwest::Error),
    #[error("the reply is over the limit of 32 MiB")]
    TooLarge,
    #[error(
        "SSL_CERT_FILE names `{}`, which is not a readable file of PEM certificates",
        .0.display()
    )]
    NoAuthority(PathBuf),
}

/// The innermost cause, which says more than "error sending request" and holds no address.
pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
