//! Finding out what a token may write, without writing.
//!
//! Forges do not tell all of a token's rights. But they check the right before the request, so a
//! write that cannot succeed shows whether a real one would be allowed.

use serde_json::json;

use crate::api::Client;
use crate::{ForgeError, Result};

pub(crate) const NO_COMMIT: &str = "0000000000000000000000000000000000000000";
pub(crate) const NO_PULL: i32 = i32::MAX;

/// What a reviewer must be allowed beyond reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Right {
    SetChecks,
    Comment,
    ManageWebhooks,
}

impl Right {
    pub const ALL: [Self; 3] = [Self::SetChecks, Self::Comment, Self::ManageWebhooks];

    /// As in "the token may not …".
    pub fn words(self) -> &'static str {
        match self {
            Self::SetChecks => "set checks",
            Self::Comment => "comment on pull requests",
            Self::ManageWebhooks => "manage webhooks",
        }
    }
}

/// For a route that exists. Some forges hide it from those who may not write there.
pub(crate) async fn post_nonsense(client: &Client<'_>, path: &str) -> Result<()> {
    match client.post(path, &json!({"state": []})).await {
        Err(ForgeError::Rejected(_)) => Ok(()),
        outcome => outcome,
    }
}

/// For a write to [`NO_COMMIT`] or [`NO_PULL`].
pub(crate) fn unless_denied(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(ForgeError::Rejected(_) | ForgeError::NotFound(_)) => Ok(()),
        outcome => outcome,
    }
}
