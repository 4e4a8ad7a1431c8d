//! The only ways in which a pull request is changed. None can merge, approve or push.

use std::fmt;

use aicr_results::Lines;
use serde::{Deserialize, Serialize};

use super::posted::PostedCheck;
use crate::check::Check;
use crate::ids::{CommentId, Thread};

/// One thing to do on a forge.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Write {
    /// Sets a check on the commit.
    Check {
        /// What it should be.
        check: Check,
        /// What is there under its name.
        replaces: Option<PostedCheck>,
    },
    /// Posts this body in the conversation.
    Comment(String),
    /// Posts this body in a thread.
    Reply(Thread, String),
    /// Posts these as one review, where the forge has those.
    LineComments(Vec<LineComment>),
    /// Gives one of our comments this body.
    Edit(CommentId, String),
    /// Resolves the thread of one of our comments.
    Resolve(CommentId),
    /// Opens such a thread again, since its finding is back.
    Reopen(CommentId),
    /// Deletes a second copy of one of our comments.
    Delete(CommentId),
    /// Puts these labels on the pull request.
    AddLabels(Vec<Label>),
    /// Asks the people with these logins for a review.
    AddReviewers(Vec<String>),
}

/// A new comment on some lines of the diff.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineComment {
    /// The file.
    pub path: String,
    /// The lines.
    pub lines: Lines,
    /// Whether they are counted in the file before the change.
    pub is_on_removed: bool,
    /// Its Markdown, with the marker.
    pub body: String,
}

/// A label that a repository has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// The forge's number for it.
    pub id: u64,
    /// Its name.
    pub name: String,
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Check { check, .. } => {
                let status = check.status.map_or("pending".into(), |it| it.to_string());
                let name = &check.identifier;
                write!(f, "set check {name} to {status}: {}", check.summary)
            }
            Self::Comment(body) => write!(f, "post a comment:\n{body}"),
            Self::Reply(_, body) => write!(f, "reply in a thread:\n{body}"),
            Self::LineComments(comments) => {
                let each: Vec<String> = comments.iter().map(ToString::to_string).collect();
                f.write_str(&each.join("\n\n"))
            }
            Self::Edit(id, body) => write!(f, "edit comment {id}:\n{body}"),
            Self::Resolve(id) => write!(f, "resolve comment {id}"),
            Self::Reopen(id) => write!(f, "reopen comment {id}"),
            Self::Delete(id) => write!(f, "delete comment {id}, a second copy"),
            Self::AddLabels(labels) => {
                let names: Vec<&str> = labels.iter().map(|it| it.name.as_str()).collect();
                write!(f, "add labels: {}", names.join(", "))
            }
            Self::AddReviewers(logins) => write!(f, "request reviews from: {}", logins.join(", ")),
        }
    }
}

impl fmt::Display for LineComment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "comment on {}:{}:\n{}", self.path, self.lines, self.body)
    }
}
