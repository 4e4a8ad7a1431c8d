//! Why a call gave no reply, in words that fit a check's summary.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("the model provider refused the key; check it with `aicr doctor` ({0})")]
    Key(String),
    #[error("the model provider's quota is used up; add credit and run again ({0})")]
    Quota(String),
    #[error("the provider has no such model or address; check its name and base URL ({0})")]
    NotFound(String),
    #[error("the model did not answer; check that it is up and run again ({0})")]
    Unavailable(String),
    #[error("the model provider rejected the request; run `aicr doctor` ({0})")]
    Rejected(String),
    #[error(
        "the model's server did not reply in its wire format; check the provider and base URL \
         ({0})"
    )]
    Malformed(String),
    /// The server refused the prompt as too long, or read only `read_tokens` of it.
    #[error(
        "the prompt does not fit the model's context; give the model a longer one \
         (OLLAMA_CONTEXT_LENGTH for Ollama)"
    )]
    TooLong { read_tokens: Option<u64> },
}

impl ModelError {
    /// Whether every other call would fail in the same way.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::Key(_) | Self::Quota(_) | Self::NotFound(_) | Self::Unavailable(_)
        )
    }
}
