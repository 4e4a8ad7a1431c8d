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
    /// The id of the comment that starts its thread, if it is a reply.
    pub parent: Option<u64>,
    pub is_edited: bool,
    /// Unix milliseconds inside a fake forge, and 0 in a [`View`].
    pub created: i64,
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
            parent: None,
            is_edited: false,
            created: 0,
        }
    }

    /// A reply to this comment, which has the id `parent`.
    pub(super) fn reply(&self, parent: u64, author: &str, body: &str) -> Self {
        Self {
            place: self.place.clone(),
            commit: self.commit.clone(),
            parent: Some(parent),
            ..Self::in_conversation(author, body)
        }
    }

    pub(super) fn edit(&mut self, body: &str) {
        body.clone_into(&mut self.body);
        self.is_edited = true;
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

    /// What the reviewer has answered to commands and questions, without the markers.
    pub fn answers(&self) -> Vec<&str> {
        let answers = self.marked("answer").into_iter();
        let texts = answers.filter_map(|answer| answer.body.rsplit_once("\n\n<!--"));
        texts.map(|(text, _)| text).collect()
    }

    /// The short id of the finding whose comment is at `place`.
    pub fn finding_at(&self, place: &str) -> String {
        let mut findings = self.marked("finding").into_iter();
        let comment = findings.find(|it| it.place.as_deref() == Some(place));
        let (_, rest) = comment.unwrap().body.split_once("Finding `").unwrap();
        rest.split_once('`').unwrap().0.to_owned()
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
