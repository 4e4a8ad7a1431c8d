//! The only ways in which a pull request is changed.

use crate::{CommentId, Label, PostedCheck};
use aicr_render::Check;
use aicr_results::Lines;
use std::fmt;

/// All that we can do to a pull request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Write {
    Check {
        check: Check,
        replaces: Option<PostedCheck>,
    },
    Comment(String),
    /// As one review, where the forge has those.
    LineComments(Vec<LineComment>),
    Edit(CommentId, String),
    Resolve(CommentId),
    /// Only ever a second copy of one of our own.
    Delete(CommentId),
    AddLabels(Vec<Label>),
    AddReviewers(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineComment {
    pub path: String,
    pub lines: Lines,
    pub is_on_removed: bool,
    pub body: String,
}

impl Write {
    /// Several line comments as two smaller writes. They are sorted, since a forge
    /// that refuses one comment usually refuses all on that file.
    pub(crate) fn halves(&self) -> Option<[Self; 2]> {
        let Self::LineComments(comments) = self else {
            return None;
        };
        let mut first = comments.clone();
        first.sort_by(|a, b| a.path.cmp(&b.path));
        let second = first.split_off(first.len() / 2);
        (!first.is_empty()).then(|| [first, second].map(Self::LineComments))
    }
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Check { check, .. } => {
                let status = check
                    .status
                    .map_or("pending".to_owned(), |status| status.to_string());
                write!(
                    f,
                    "set check {} to {status}: {}",
                    check.identifier, check.summary
                )
            }
            Self::Comment(body) => write!(f, "post a comment:\n{body}"),
            Self::LineComments(comments) => {
                let each = comments.iter().map(|comment| {
                    format!(
                        "comment on {}:{}:\n{}",
                        comment.path, comment.lines, comment.body
                    )
                });
                f.write_str(&each.collect::<Vec<_>>().join("\n\n"))
            }
            Self::Edit(id, body) => write!(f, "edit comment {}:\n{body}", id.0),
            Self::Resolve(id) => write!(f, "resolve comment {}", id.0),
            Self::Delete(id) => write!(f, "delete comment {}, a second copy", id.0),
            Self::AddLabels(labels) => write!(
                f,
                "add labels: {}",
                labels
                    .iter()
                    .map(|label| &*label.name)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Self::AddReviewers(logins) => write!(f, "request reviews from: {}", logins.join(", ")),
        }
    }
}
