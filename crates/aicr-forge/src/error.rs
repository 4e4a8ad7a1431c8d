//! What a forge can say instead of yes.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ForgeError {
    #[error("{0}")]
    Setup(String),
    #[error("the forge refused the token; check its permissions ({0})")]
    Denied(String),
    #[error("the forge has no such thing, or hides it from this token ({0})")]
    NotFound(String),
    #[error("the forge rejected a request ({0})")]
    Rejected(String),
    /// A write that ends so may have been carried out.
    #[error("the forge did not answer ({0})")]
    Unavailable(String),
    #[error("the forge's reply was not what its API promises ({0})")]
    Malformed(String),
}
