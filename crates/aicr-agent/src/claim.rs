//! Something that the model says about a place in the change.

use std::ops::Range;

use aicr_results::{CriterionId, Finding, Lines, Severity, Side, Text};
use serde::{Deserialize, Serialize};

use crate::document::Document;

/// A finding, or a question for the conclusion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub criterion: CriterionId,
    pub path: String,
    /// Indexes into the file's diff, which a rebase does not outdate as it does line numbers.
    /// `None` for the file as a whole.
    pub lines: Option<Range<usize>>,
    /// The text of those lines, with credentials masked.
    pub code: String,
    pub severity: Severity,
    pub message: Text,
    pub replacement: Option<String>,
    /// Whether it is known to rest on other changed files or on the description. It may do so
    /// without saying, so this only ever adds to what it is taken to depend on.
    pub is_cross_file: bool,
}

impl Claim {
    /// Whether both are about the same criterion and share a line, or the whole file.
    pub fn overlaps(&self, other: &Self) -> bool {
        let shares_a_line = match (&self.lines, &other.lines) {
            (Some(own), Some(other)) => own.start < other.end && other.start < own.end,
            (own, other) => own == other,
        };
        shares_a_line && self.criterion == other.criterion && self.path == other.path
    }

    /// Orders claims by file and line. It is equal for claims on exactly the same place.
    pub fn place(&self) -> (String, Option<(usize, usize)>, CriterionId) {
        let lines = self.lines.as_ref().map(|lines| (lines.start, lines.end));
        (self.path.clone(), lines, self.criterion)
    }

    pub fn to_finding(&self, document: &Document<'_>) -> Finding {
        let numbered = self.lines.clone().and_then(|lines| document.numbers(lines));
        let (side, lines) = numbered.unwrap_or((Side::File, Lines::FIRST));
        Finding {
            criterion_id: self.criterion,
            path: self.path.clone(),
            side,
            lines,
            severity: self.severity,
            message: self.message.clone(),
            code: self.code.clone(),
            replacement: self.replacement.clone(),
        }
    }
}
