//! Comments that are addressed to us, and our answers to them.

use std::{fmt, str::FromStr};

use aicr_results::{Said, stable_hash};
use serde::{Deserialize, Serialize};

use crate::ids::{CommentId, Thread};
use crate::text::prose;

/// A comment that starts with `/aicr`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PostedCommand {
    /// How the forge names it.
    pub id: CommentId,
    /// The login of whoever posted it.
    pub author: String,
    /// Its Markdown.
    pub body: String,
    /// Whether it has changed since it was written.
    pub is_edited: bool,
    /// Where to answer it; `None` for the conversation.
    pub thread: Option<Thread>,
    /// When others could first see it, in Unix milliseconds, if the forge has said.
    pub created: Option<i64>,
}

impl PostedCommand {
    /// What it says.
    pub fn said(&self) -> Option<Said> {
        Said::parse(&self.body)
    }

    /// An edit gives it another key, so that the edit gets an answer of its own.
    pub fn key(&self) -> CommandKey {
        let words: Vec<&str> = self.body.split_whitespace().collect();
        let hash = stable_hash(&format!("{}\n{}", self.id, words.join(" ")));
        // A database's integers are signed.
        CommandKey(hash >> 1)
    }

    /// Outside a thread, the answer quotes what it is to.
    pub fn answer(&self, text: &str) -> Answer {
        let quote = match self.thread {
            Some(_) => String::new(),
            None => {
                let said = format!("{}: {}", self.author, self.body);
                format!("> {}\n\n", prose(&said, 200))
            }
        };
        Answer {
            key: self.key(),
            thread: self.thread.clone(),
            text: quote + text,
        }
    }
}

/// Names a comment with one text. An answer carries it in its marker.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CommandKey(pub u64);

impl fmt::Display for CommandKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}", self.0)
    }
}

impl FromStr for CommandKey {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

/// What we say to one comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The comment.
    pub key: CommandKey,
    /// Where it goes; `None` for the conversation.
    pub thread: Option<Thread>,
    /// Its Markdown.
    pub text: String,
}
