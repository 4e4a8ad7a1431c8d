//! Why a call gave no reply, in words that fit a check's summary.

use serde_json::Value;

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
        "the model's server did not reply in its wire format; check the provider and base URL ({0})"
    )]
    Malformed(String),
    /// The server refused the prompt as too long, or read only `read_tokens` of it.
    #[error(
        "the prompt does not fit the model's context; give the model a longer one (OLLAMA_CONTEXT_LENGTH for Ollama)"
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

    /// Only [`ModelError::Unavailable`] is worth a retry.
    pub(crate) fn from_response(status: u16, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let message = ["/error/message", "/error", "/message"]
            .iter()
            .find_map(|at| json.pointer(at)?.as_str());
        let detail = format!(
            "{status}: {}",
            message
                .unwrap_or(body)
                .trim()
                .chars()
                .take(300)
                .collect::<String>()
        );
        let body = body.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        let too_long = [
            "is too long",
            "context length",
            "context_length",
            "context size",
            "context window",
            "context limit",
        ];
        match status {
            _ if status == 402
                || says(&["insufficient_quota", "credit balance", "usage limits"]) =>
            {
                Self::Quota(detail)
            }
            401 | 403 => Self::Key(detail),
            301..=308 | 404 | 405 => Self::NotFound(detail),
            413 => Self::TooLong { read_tokens: None },
            _ if says(&too_long) || (status == 429 && says(&["request too large"])) => {
                Self::TooLong { read_tokens: None }
            }
            408 | 409 | 429 | 500.. => Self::Unavailable(detail),
            _ => Self::Rejected(detail),
        }
    }
}
