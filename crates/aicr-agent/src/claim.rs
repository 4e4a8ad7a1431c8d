//! Something that the model says about a place in the change.

use std::ops::Range;

use aicr_diff::LineKind;
use aicr_results::{CriterionId, Finding, Lines, Severity, Side, Text};
use serde::{Deserialize, Serialize};

use crate::document::{Document, clip};

/// A finding, or a question for the conclusion. Its place is by index, so it holds no line number
/// that a rebase could outdate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub criterion: CriterionId,
    pub document: usize,
    /// `None` for the file as a whole.
    pub lines: Option<Range<usize>>,
    pub severity: Severity,
    pub message: Text,
    pub replacement: Option<String>,
}

impl Claim {
    /// The same claim about lines that start at `to` where they started at `from`.
    pub fn moved(&self, document: usize, from: usize, to: usize) -> Self {
        let lines = self
            .lines
            .as_ref()
            .map(|lines| lines.start - from + to..lines.end - from + to);
        Self {
            document,
            lines,
            ..self.clone()
        }
    }

    pub fn to_finding(&self, document: &Document<'_>) -> Finding {
        let mut lines: Vec<_> = document
            .lines(self.lines.clone().unwrap_or_default())
            .collect();
        let is_removed = |kind| kind == LineKind::Removed;
        let removed = lines
            .first()
            .is_some_and(|(_, line, _)| is_removed(line.kind));
        lines.retain(|(_, line, _)| is_removed(line.kind) == removed);
        let ends = lines.first().zip(lines.last());
        let numbers =
            ends.and_then(|(first, last)| Lines::new(first.1.number(), last.1.number()).ok());
        Finding {
            criterion_id: self.criterion,
            path: document.file.path.clone(),
            side: numbers.map_or(Side::File, |_| if removed { Side::Old } else { Side::New }),
            lines: numbers.unwrap_or(Lines::FIRST),
            severity: self.severity,
            message: self.message.clone(),
            code: lines
                .iter()
                .map(|(_, _, text)| clip(text, 1_000))
                .collect::<Vec<_>>()
                .join("\n"),
            replacement: self.replacement.clone(),
        }
    }
}
