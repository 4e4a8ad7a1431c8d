//! Why a sign-in failed.

use aicr_http::root_cause;
use openidconnect::ClaimsVerificationError;

#[derive(Debug, thiserror::Error)]
pub enum OidcError {
    #[error("an OpenID Connect provider needs https, except on loopback")]
    Insecure,
    #[error("an address of this sign-in is not valid: {0}")]
    Address(#[from] url::ParseError),
    #[error("the provider did not answer as it should: {0}")]
    Exchange(String),
    #[error("the provider's reply cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error("the provider calls itself `{0}`")]
    OtherIssuer(String),
    #[error("the provider sent no ID token")]
    NoIdToken,
    #[error("the ID token is refused: {}", root_cause(.0))]
    Unverified(#[from] ClaimsVerificationError),
    #[error("the ID token was issued to another client")]
    OtherClient,
    #[error("the ID token names nobody")]
    NoSubject,
}

impl OidcError {
    pub(crate) fn exchange(error: &(dyn std::error::Error + 'static)) -> Self {
        // The library wraps what our transport returned, which is already worded.
        match error.source().and_then(|cause| cause.downcast_ref()) {
            Some(Self::Insecure) => Self::Insecure,
            Some(Self::Exchange(cause)) => Self::Exchange(cause.clone()),
            _ => Self::Exchange(root_cause(error)),
        }
    }
}
