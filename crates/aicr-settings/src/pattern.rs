//! The regular expression of a criterion that needs no model.

use std::{ops::Range, str::FromStr};

use regex::Regex;
use serde::{Serialize, Serializer};

/// A regular expression that compiles. Two are equal when they are written alike.
#[derive(Debug, Clone)]
pub struct Pattern(Regex);

/// Why a regular expression cannot be a pattern.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPattern {
    /// It is empty or only white space, which a setting reads as no pattern.
    #[error("must not be blank")]
    Blank,
    /// It does not compile.
    #[error("not a regular expression: {0}")]
    Syntax(String),
    /// It could never match, and so would pass for ever.
    #[error(
        "holds a line break or backspace, which no line has; \
         in double quotes, write `\\b` as `\\\\b`"
    )]
    NeverMatches,
}

impl Pattern {
    /// The expression as written.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The byte ranges of `line` that match.
    pub fn matches(&self, line: &str) -> impl Iterator<Item = Range<usize>> {
        self.0.find_iter(line).map(|found| found.range())
    }
}

impl FromStr for Pattern {
    type Err = InvalidPattern;

    fn from_str(text: &str) -> Result<Self, InvalidPattern> {
        const BACKSPACE: char = '\u{8}';

        if text.trim().is_empty() {
            return Err(InvalidPattern::Blank);
        }
        let ignores_white_space = text.trim_start().starts_with("(?x)");
        let needs_line_break = text.contains('\n') && !ignores_white_space;
        if needs_line_break || text.contains(BACKSPACE) {
            return Err(InvalidPattern::NeverMatches);
        }
        match Regex::new(text.trim_start_matches(['\r', '\n'])) {
            Ok(regex) => Ok(Self(regex)),
            Err(error) => Err(InvalidPattern::Syntax(cause(&error))),
        }
    }
}

/// The last line of the error names the cause; those before it draw the expression.
fn cause(error: &regex::Error) -> String {
    let message = error.to_string();
    let last_line = message.lines().last().unwrap_or_default();
    last_line.trim_start_matches("error: ").to_owned()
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
