//! The result of one criterion.

use std::fmt;

use aicr_inherit::Sourced;
use aicr_settings::{CheckIdentifier, Criterion, CriterionId, Text};
use serde::{Deserialize, Serialize};

use crate::{Bypass, Gap, Usage, Verdict};

/// How a criterion came out, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Everything it covers was read, and nothing breaks it.
    Success,
    /// No verdict. Unfinished work shows as this too.
    Error,
    /// The change breaks it.
    Failure,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Success => "success",
            Self::Error => "error",
            Self::Failure => "failure",
        })
    }
}

/// One enabled criterion's check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CriterionResult {
    /// The criterion.
    pub id: CriterionId,
    /// Its title.
    pub title: Text,
    /// The path of the scope that supplied it.
    pub scope: String,
    /// The name of its check.
    pub check_identifier: CheckIdentifier,
    /// How it came out.
    pub status: Status,
    /// One line that stands on its own.
    pub summary: String,
    /// Whether everything it covers was judged. A failure can be incomplete.
    pub complete: bool,
    /// Its share of the tokens.
    pub usage: Usage,
    /// Whether its text may draw on systems that the repository's readers may not see.
    pub confidential: bool,
    /// Whether it may be bypassed.
    pub bypassable: bool,
    /// Set when someone let it pass regardless.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bypass: Option<Bypass>,
}

impl CriterionResult {
    /// Whether the forge's check is green.
    pub fn passes(&self) -> bool {
        self.status == Status::Success || self.bypass.is_some()
    }

    pub(crate) fn new(criterion: &Sourced<Criterion>, status: Status, summary: &str) -> Self {
        Self {
            id: criterion.id,
            title: criterion.title.clone(),
            scope: criterion.scope.path().to_owned(),
            check_identifier: criterion.check_identifier(),
            status,
            summary: summary.split_whitespace().collect::<Vec<_>>().join(" "),
            complete: status != Status::Error,
            usage: Usage::default(),
            confidential: false,
            bypassable: criterion.bypassable,
            bypass: None,
        }
    }

    pub(crate) fn from_verdict(criterion: &Sourced<Criterion>, verdict: &Verdict) -> Self {
        let (status, summary) = match (verdict.findings.as_slice(), verdict.gaps.first()) {
            ([], None) => (Status::Success, passed(verdict)),
            ([], Some(gap)) => (
                Status::Error,
                format!("No verdict{}: {}", files_of(gap), gap.cause),
            ),
            (findings @ [first, rest @ ..], gap) => {
                let so_far = if gap.is_some() {
                    " in the part that was read"
                } else {
                    ""
                };
                let lead = if rest.is_empty() { "" } else { "the first " };
                let findings = count(findings.len(), "finding");
                (
                    Status::Failure,
                    format!(
                        "{findings}{so_far}, {lead}at {}: {}",
                        first.place(),
                        first.message
                    ),
                )
            }
        };
        let Verdict {
            usage,
            confidential,
            ..
        } = *verdict;
        Self {
            complete: verdict.gaps.is_empty(),
            usage,
            confidential,
            ..Self::new(criterion, status, &summary)
        }
    }
}

fn passed(verdict: &Verdict) -> String {
    let read = match verdict.files_read {
        0 => "No changed file to check".to_owned(),
        files => format!("No violation in {}", count(files, "file")),
    };
    match verdict.files_left_out {
        0 => read,
        files => format!("{read} ({files} left out by policy)"),
    }
}

fn files_of(gap: &Gap) -> String {
    match gap.paths.as_slice() {
        [] => String::new(),
        [only] => format!(" on {only}"),
        [first, rest @ ..] => format!(" on {first} and {} more", rest.len()),
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
