//! What a pull request shows to its readers.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct View {
    /// By name.
    pub checks: BTreeMap<String, ShownCheck>,
    pub comments: Vec<Shown>,
    pub labels: Vec<String>,
    pub reviewers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShownCheck {
    /// `pending`, `success`, `failure` or `error`.
    pub state: String,
    pub summary: String,
}

/// A comment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shown {
    pub author: String,
    pub body: String,
    /// `path:line` for a line comment, with a minus on a removed line.
    pub place: Option<String>,
    /// The commit that a line comment was made on, to which its place refers.
    pub commit: Option<String>,
    /// Whether a rule that asks for resolved threads waits for it.
    pub is_unresolved: bool,
}

/// Where a line comment is.
pub(super) struct Line<'a> {
    pub commit: &'a str,
    pub path: &'a str,
    pub number: u64,
    pub is_removed: bool,
}

impl Shown {
    pub(super) fn in_conversation(author: &str, body: &str) -> Self {
        Self {
            author: author.to_owned(),
            body: body.to_owned(),
            place: None,
            commit: None,
            is_unresolved: false,
        }
    }

    pub(super) fn on_line(author: &str, body: &str, line: &Line<'_>) -> Self {
        let sign = if line.is_removed { "-" } else { "" };
        Self {
            place: Some(format!("{}:{sign}{}", line.path, line.number)),
            commit: Some(line.commit.to_owned()),
            is_unresolved: true,
            ..Self::in_conversation(author, body)
        }
    }

    pub(super) fn is_on_line(&self) -> bool {
        self.place.is_some()
    }
}

impl View {
    /// The state of each check, in the order of their names.
    pub fn states(&self) -> Vec<&str> {
        self.checks
            .values()
            .map(|check| check.state.as_str())
            .collect()
    }

    /// The reviewer's comments with this kind of marker.
    pub fn marked(&self, kind: &str) -> Vec<&Shown> {
        let marker = format!("<!-- aicr:{kind}");
        self.comments
            .iter()
            .filter(|comment| comment.author.contains("bot") && comment.body.contains(&marker))
            .collect()
    }

    /// The places of those comments, sorted.
    pub fn places(&self, kind: &str) -> Vec<&str> {
        let mut places: Vec<&str> = self
            .marked(kind)
            .iter()
            .filter_map(|comment| comment.place.as_deref())
            .collect();
        places.sort_unstable();
        places
    }
}
