//! A forge's names for things. Only its own client knows what is in them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whatever a forge's client needs to find a comment again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommentId(pub String);

impl fmt::Display for CommentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Whatever a forge's client needs to reply in a thread. It is the same for all comments in one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread(pub String);

const REVIEW_PREFIX: &str = "review-";

impl CommentId {
    /// For the text with which someone submitted a review.
    pub fn of_review(number: u64) -> Self {
        Self(format!("{REVIEW_PREFIX}{number}"))
    }

    /// Whether it is that of such a text.
    pub fn is_of_review(&self) -> bool {
        self.0.starts_with(REVIEW_PREFIX)
    }
}
