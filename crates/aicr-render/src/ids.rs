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
