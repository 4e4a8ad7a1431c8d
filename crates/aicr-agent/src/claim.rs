//! Something that the model says about a place in the change.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aicr_results::{CriterionId, Finding, Lines, Severity, Side, Text};
use serde::{Deserialize, Serialize};

use crate::change::document::Document;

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
    /// The other places that show the same cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Quoted>,
}

/// A line of the change, known by its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Quoted {
    pub path: String,
    pub quote: String,
    /// Where it was seen, which only tells equal lines apart.
    pub line: Option<i64>,
}

/// Orders claims by file and line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SortKey {
    path: String,
    start: Option<usize>,
    end: Option<usize>,
    criterion: CriterionId,
}

impl Claim {
    /// Its lines are a guess, from which its code is still to be found in the diff.
    pub fn near(finding: &Finding) -> Self {
        let start = finding.lines.start() as usize - 1;
        Self {
            criterion: finding.criterion_id,
            path: finding.path.clone(),
            lines: (finding.side != Side::File).then_some(start..start + 1),
            code: finding.code.clone(),
            severity: finding.severity,
            message: finding.message.clone(),
            replacement: finding.replacement.clone(),
            is_cross_file: false,
            also: vec![],
        }
    }

    /// For a finding on the very change that `document` is part of.
    pub fn at(finding: &Finding, document: &Document<'_>) -> Option<Self> {
        let is_removed = finding.side == Side::Old;
        let numbers = finding.lines.start()..=finding.lines.end();
        let indexes = document.file.indexes_of(numbers, is_removed);
        Some(Self {
            lines: match finding.side {
                Side::File => None,
                Side::New | Side::Old => Some(indexes?),
            },
            ..Self::near(finding)
        })
    }

    /// Whether both are under one criterion, and share a line.
    pub fn overlaps(&self, other: &Self) -> bool {
        let share_a_line = match (&self.lines, &other.lines) {
            (Some(own), Some(other)) => own.start < other.end && other.start < own.end,
            (own, other) => own == other,
        };
        self.criterion == other.criterion && self.path == other.path && share_a_line
    }

    pub fn sort_key(&self) -> SortKey {
        SortKey {
            path: self.path.clone(),
            start: self.lines.as_ref().map(|lines| lines.start),
            end: self.lines.as_ref().map(|lines| lines.end),
            criterion: self.criterion,
        }
    }

    pub fn to_finding(&self, document: &Document<'_>) -> Finding {
        let numbered = self.lines.clone().and_then(|lines| document.numbers(lines));
        let (side, lines) = numbered.unwrap_or((Side::File, Lines::FIRST));
        let message = self.message.clone();
        let mut finding = Finding::new(self.criterion, &self.path, lines, self.severity, message);
        finding.side = side;
        finding.code = self.code.clone();
        finding.replacement = self.replacement.clone();
        finding
    }
}

pub(crate) fn criteria_of(claims: &[Claim]) -> BTreeSet<CriterionId> {
    claims.iter().map(|claim| claim.criterion).collect()
}

/// The places of some claims: for each file and criterion, the lines, or `None` for the whole file.
#[derive(Debug, Clone, Default)]
pub(crate) struct Places(BTreeMap<(String, CriterionId), BTreeSet<Option<usize>>>);

impl Places {
    pub fn add(&mut self, claims: &[Claim]) {
        for claim in claims {
            let key = (claim.path.clone(), claim.criterion);
            self.0.entry(key).or_default().extend(lines_of(claim));
        }
    }

    /// Whether one of them is about the same criterion as `claim`, and shares a line with it.
    pub fn overlap(&self, claim: &Claim) -> bool {
        let Some(taken) = self.0.get(&(claim.path.clone(), claim.criterion)) else {
            return false;
        };
        lines_of(claim).iter().any(|line| taken.contains(line))
    }
}

fn lines_of(claim: &Claim) -> Vec<Option<usize>> {
    match claim.lines.clone() {
        Some(lines) => lines.map(Some).collect(),
        None => vec![None],
    }
}
