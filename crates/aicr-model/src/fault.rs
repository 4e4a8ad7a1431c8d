//! Why one attempt gave no reply, and whether another is worth making.

use std::time::Duration;

use aicr_http::HttpError;

use crate::ModelError;
use crate::complaint::{Cause, Complaint};
use crate::connector::Connector;

/// For a fault that waiting seldom mends.
pub(crate) const FEW_RETRIES: u32 = 2;

const MAX_MESSAGE_CHARS: usize = 300;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{}", .0.message)]
    Complaint(Complaint),
    #[error("{0}")]
    NotListening(String),
    /// The connection broke or fell silent, or the stream ended before the reply did.
    #[error("{0}")]
    Interrupted(String),
    #[error("{0}")]
    Malformed(String),
    /// No other attempt would end differently.
    #[error(transparent)]
    Final(ModelError),
}

impl Fault {
    pub fn ended_early() -> Self {
        Self::Interrupted("the stream ended before the reply did".into())
    }

    pub fn lost_tool_call() -> Self {
        Self::Malformed("the reply ends for a tool call, but holds none".into())
    }

    /// How long to wait before the next attempt, after this many retries. `None` is to give up.
    pub fn wait(&self, retries: u32) -> Option<Duration> {
        if !self.may_pass(retries) {
            return None;
        }
        let backoff = aicr_http::backoff(retries);
        match self {
            Self::Complaint(complaint) => {
                Some(backoff.max(complaint.retry_after.unwrap_or_default()))
            }
            _ => Some(backoff),
        }
    }

    /// Whether another attempt may end differently, after this many retries.
    fn may_pass(&self, retries: u32) -> bool {
        let has_had_few = retries < FEW_RETRIES;
        let complaint = match self {
            Self::Interrupted(_) => return true,
            Self::NotListening(_) | Self::Malformed(_) => return has_had_few,
            Self::Final(_) => return false,
            Self::Complaint(complaint) => complaint,
        };
        if let Some(should_retry) = complaint.should_retry {
            return should_retry;
        }
        match complaint.cause() {
            Cause::Unavailable => complaint.status.is_some() || has_had_few,
            Cause::Rejected => complaint.is_about_a_bad_tool_call() && has_had_few,
            Cause::Key | Cause::Quota | Cause::NotFound | Cause::TooLong => false,
        }
    }

    /// Whether it is worth retrying for as long as time allows.
    pub fn is_an_outage(&self) -> bool {
        self.may_pass(FEW_RETRIES)
    }

    /// Whether a server could answer so only because it lacks the route. Gateways have many ways.
    pub fn may_mean_no_route(&self) -> bool {
        match self {
            Self::Complaint(complaint) => {
                complaint.status != Some(429)
                    && complaint.cause() != Cause::TooLong
                    && !complaint.is_about_a_bad_tool_call()
            }
            Self::Interrupted(_) | Self::Malformed(_) => true,
            Self::NotListening(_) | Self::Final(_) => false,
        }
    }

    /// Whether it says no more than that chat completions are the wrong route.
    pub fn only_rules_out_chat(&self) -> bool {
        match self {
            Self::Complaint(complaint) => {
                let lacks_the_address =
                    complaint.cause() == Cause::NotFound && !complaint.says(&["model"]);
                lacks_the_address || complaint.says(&["/responses", "unsupported endpoint"])
            }
            Self::Malformed(_) => true,
            Self::NotListening(_) | Self::Interrupted(_) | Self::Final(_) => false,
        }
    }

    pub fn into_error(self, connector: &Connector) -> ModelError {
        let redacted = crate::auth::redact(connector, self.to_string().trim());
        let message: String = redacted.chars().take(MAX_MESSAGE_CHARS).collect();
        let complaint = match self {
            Self::Complaint(complaint) => complaint,
            Self::NotListening(_) | Self::Interrupted(_) => {
                return ModelError::Unavailable(format!("{}: {message}", connector.origin()));
            }
            Self::Malformed(_) => return ModelError::Malformed(message),
            Self::Final(error) => return error,
        };
        let detail = match complaint.status {
            Some(status) => format!("{status}: {message}"),
            None => message,
        };
        match complaint.cause() {
            Cause::Key => ModelError::Key(detail),
            Cause::Quota => ModelError::Quota(detail),
            Cause::NotFound => ModelError::NotFound(detail),
            Cause::TooLong => ModelError::TooLong { read_tokens: None },
            Cause::Unavailable => ModelError::Unavailable(detail),
            Cause::Rejected => ModelError::Rejected(detail),
        }
    }
}

impl From<HttpError> for Fault {
    fn from(error: HttpError) -> Self {
        let cause = error.to_string();
        match error {
            HttpError::TooLarge => Self::Final(ModelError::Malformed(cause)),
            HttpError::Transport(error) if error.is_connect() => Self::NotListening(cause),
            _ => Self::Interrupted(cause),
        }
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        HttpError::from(error).into()
    }
}
