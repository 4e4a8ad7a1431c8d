//! One violation, and what makes it the same one on a later commit.

use std::{collections::BTreeMap, fmt};

use aicr_settings::{CriterionId, Text, stable_hash};
use serde::{Deserialize, Serialize};

use crate::Severity;

/// A place where a change breaks a criterion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The criterion that it breaks.
    pub criterion_id: CriterionId,
    /// The file, under its name after the change.
    pub path: String,
    /// Which version of the file `lines` counts in.
    #[serde(default)]
    pub side: Side,
    /// The lines concerned; line 1 when the place is the whole file.
    #[serde(flatten)]
    pub lines: Lines,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: Text,
    /// The text of `lines`, with credentials masked.
    #[serde(default)]
    pub code: String,
    /// Text that fixes it when put in place of `lines`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
}

impl Finding {
    /// Such as `src/app.py:12-14`.
    pub fn place(&self) -> String {
        match self.side {
            Side::New => format!("{}:{}", self.path, self.lines),
            Side::Old => format!("{}:{} (removed)", self.path, self.lines),
            Side::File => self.path.clone(),
        }
    }
}

/// Where a finding's lines are counted.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// In the file after the change.
    #[default]
    New,
    /// In the file before it: the finding is about removed lines.
    Old,
    /// Nowhere: the finding is about the file as a whole.
    File,
}

/// A range of lines that starts at 1 or later and includes its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "UncheckedLines")]
pub struct Lines {
    start_line: u32,
    end_line: u32,
}

/// The numbers are not a range of lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("lines {0} to {1} are no range: it starts at 1 or later and does not end before its start")]
pub struct InvalidLines(u32, u32);

impl Lines {
    /// The first line of a file.
    pub const FIRST: Self = Self {
        start_line: 1,
        end_line: 1,
    };

    /// Checks the range.
    pub fn new(start_line: u32, end_line: u32) -> Result<Self, InvalidLines> {
        let valid = (1..=end_line).contains(&start_line);
        valid
            .then_some(Self {
                start_line,
                end_line,
            })
            .ok_or(InvalidLines(start_line, end_line))
    }

    /// The first line.
    pub fn start(self) -> u32 {
        self.start_line
    }

    /// The last line.
    pub fn end(self) -> u32 {
        self.end_line
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            start_line,
            end_line,
        } = self;
        if start_line == end_line {
            write!(f, "{start_line}")
        } else {
            write!(f, "{start_line}-{end_line}")
        }
    }
}

#[derive(Deserialize)]
struct UncheckedLines {
    start_line: u32,
    end_line: u32,
}

impl TryFrom<UncheckedLines> for Lines {
    type Error = InvalidLines;

    fn try_from(lines: UncheckedLines) -> Result<Self, InvalidLines> {
        Self::new(lines.start_line, lines.end_line)
    }
}

/// Names a finding across commits: its criterion, path, code and which occurrence of that code it
/// is, but not its wording, line or indentation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint {
    /// The finding's criterion.
    pub criterion_id: CriterionId,
    /// A hash of the rest.
    pub hash: u64,
}

impl Fingerprint {
    pub(crate) fn of(criterion_id: CriterionId, identity: &str) -> Self {
        Self {
            criterion_id,
            hash: stable_hash(identity),
        }
    }
}

/// What a fingerprint hashes, for each of `findings`.
pub(crate) fn identities<'a>(
    findings: impl Iterator<Item = &'a Finding>,
) -> impl Iterator<Item = String> {
    let mut seen = BTreeMap::new();
    findings.map(move |finding| {
        let code: String = finding.code.split_whitespace().collect();
        let place = format!(
            "{}\0{}\0{}\0{code}",
            finding.criterion_id, finding.path, finding.side as u8
        );
        let occurrence = seen
            .entry(place.clone())
            .and_modify(|seen| *seen += 1)
            .or_insert(1_usize);
        format!("{place}\0{occurrence}")
    })
}
