//! One standard that a change is judged by.

use std::{fmt, str::FromStr};

use aicr_check_id::{CheckIdentifier, check_identifier};
use regex::Regex;
use serde::{Deserialize, Serialize, Serializer};

use crate::Text;

/// A standard in plain language, or a regular expression. In a [`Draft`](crate::Draft) its id is optional.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Criterion<Id = CriterionId> {
    /// Unique across all scopes, and never reused.
    pub id: Id,
    /// Names the check. Titles may repeat.
    pub title: Text,
    /// What the agent judges by.
    pub description: Text,
    /// Only enabled criteria get a check.
    pub enabled: bool,
    /// Whether someone other than the author may let a failed check pass.
    pub bypassable: bool,
    /// Gitignore-style patterns for the files it looks at; empty for all files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Text>,
    /// When set, each added line that matches is a finding, and no model is asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Pattern>,
}

impl Criterion {
    /// The name of this criterion's check.
    pub fn check_identifier(&self) -> CheckIdentifier {
        check_identifier(&self.title, self.id.get())
    }
}

impl<Id> Criterion<Id> {
    /// The same criterion under another id.
    pub fn with_id<New>(self, id: New) -> Criterion<New> {
        let Self {
            id: _,
            title,
            description,
            enabled,
            bypassable,
            paths,
            pattern,
        } = self;
        Criterion {
            id,
            title,
            description,
            enabled,
            bypassable,
            paths,
            pattern,
        }
    }
}

/// A criterion's number, from 1 to 2⁵³ − 1, the largest that every JSON reader keeps exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u64")]
pub struct CriterionId(pub(crate) u64);

/// The number is outside the range of ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("must be a whole number from 1 to {}", CriterionId::MAX)]
pub struct InvalidId;

impl CriterionId {
    const MAX: u64 = (1 << 53) - 1;

    /// Checks the range.
    pub fn new(id: u64) -> Result<Self, InvalidId> {
        (1..=Self::MAX)
            .contains(&id)
            .then_some(Self(id))
            .ok_or(InvalidId)
    }

    /// The number.
    pub fn get(self) -> u64 {
        self.0
    }
}

impl TryFrom<u64> for CriterionId {
    type Error = InvalidId;

    fn try_from(id: u64) -> Result<Self, InvalidId> {
        Self::new(id)
    }
}

impl fmt::Display for CriterionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A regular expression that compiles. Two are equal when they are written alike.
#[derive(Debug, Clone)]
pub struct Pattern(Regex);

/// Why a regular expression cannot be a pattern.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPattern {
    /// It does not compile.
    #[error("not a regular expression: {0}")]
    Syntax(String),
    /// It could never match, and so would pass for ever.
    #[error(
        "holds a line break or backspace, which no line has; in double quotes, write `\\b` as `\\\\b`"
    )]
    NeverMatches,
}

impl Pattern {
    /// The expression as written.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The byte ranges of `line` that match.
    pub fn matches(&self, line: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.0.find_iter(line).map(|found| found.range())
    }
}

impl FromStr for Pattern {
    type Err = InvalidPattern;

    fn from_str(text: &str) -> Result<Self, InvalidPattern> {
        if text.contains('\u{8}') || (text.contains('\n') && !text.trim_start().starts_with("(?x)"))
        {
            return Err(InvalidPattern::NeverMatches);
        }
        Regex::new(text.trim_start_matches(['\r', '\n']))
            .map(Self)
            .map_err(|error| {
                // The last line names the cause; those before it draw the expression.
                let message = error.to_string();
                let cause = message
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ");
                InvalidPattern::Syntax(cause.to_owned())
            })
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Pattern {}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
