//! One violation, and where it is.

use std::{fmt, ops::Not};

use aicr_settings::{CriterionId, Severity, Text};
use serde::{Deserialize, Serialize};

use crate::dismissal::Dismissal;
use crate::fingerprint::{Fingerprint, Namer};

/// A place where a change breaks a criterion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// Set once the finding is on the record of a pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub(crate) id: Option<Fingerprint>,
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
    /// Whether it is below its criterion's `fail_at`, and so fails nothing.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub note: bool,
    /// Set when someone has dismissed it. It then fails nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dismissal: Option<Dismissal>,
}

impl Finding {
    /// A finding on `lines` of the file after the change, with no code and no replacement yet.
    pub fn new(
        criterion_id: CriterionId,
        path: impl Into<String>,
        lines: Lines,
        severity: Severity,
        message: Text,
    ) -> Self {
        Self {
            id: None,
            criterion_id,
            path: path.into(),
            side: Side::New,
            lines,
            severity,
            message,
            code: String::new(),
            replacement: None,
            note: false,
            dismissal: None,
        }
    }

    /// Its lasting id, once it is on the record of a pull request.
    pub fn id(&self) -> Option<Fingerprint> {
        self.id
    }

    /// Whether it fails its criterion: it is no note, and nobody has dismissed it.
    pub fn stands(&self) -> bool {
        !self.note && self.dismissal.is_none()
    }

    /// Its code without white space, since indenting a line does not make it other code.
    pub(crate) fn bare_code(&self) -> String {
        self.code.split_whitespace().collect()
    }

    /// Its id on the record, or else the one that it gets at first sight.
    pub(crate) fn fingerprint(&self, namer: &mut Namer) -> Fingerprint {
        self.id.unwrap_or_else(|| {
            let place = format!("{}\0{}\0{}", self.path, self.side as u8, self.bare_code());
            namer.name(self.criterion_id, &place)
        })
    }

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
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(!try_from))]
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
        if start_line == 0 || end_line < start_line {
            return Err(InvalidLines(start_line, end_line));
        }
        Ok(Self {
            start_line,
            end_line,
        })
    }

    /// The first line.
    pub fn start(self) -> u32 {
        self.start_line
    }

    /// The last line.
    pub fn end(self) -> u32 {
        self.end_line
    }

    /// Whether every line of `other` is one of these.
    pub(crate) fn count(self) -> u64 {
        u64::from(self.end() - self.start()) + 1
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.start_line <= other.start_line && other.end_line <= self.end_line
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.start_line <= other.end_line && other.start_line <= self.end_line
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
