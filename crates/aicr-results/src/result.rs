//! The result of one criterion.

use std::{fmt, ops::Not};

use aicr_inherit::Sourced;
use aicr_settings::{CheckIdentifier, Criterion, CriterionId, Text};
use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::judgement::{Gap, Verdict};
use crate::usage::Usage;

/// How a criterion came out, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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

/// Who let a check pass, why and when.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Bypass {
    /// Their login.
    pub by: Text,
    /// Their reason.
    pub reason: Text,
    /// Unix milliseconds.
    pub at: i64,
}

/// One enabled criterion's check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CriterionResult {
    /// The criterion.
    pub id: CriterionId,
    /// Its title.
    pub title: Text,
    /// The path of the scope that supplied it.
    pub scope: String,
    /// The name of its check.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub check_identifier: CheckIdentifier,
    /// How it came out.
    pub status: Status,
    /// One line that stands on its own.
    pub summary: String,
    /// Why something that it covers was not judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<String>,
    /// Whether everything it covers was judged. A failure can be incomplete.
    pub complete: bool,
    /// Its share of the tokens.
    pub usage: Usage,
    /// Whether its text may draw on systems that the repository's readers may not see.
    pub confidential: bool,
    /// Whether it may be bypassed.
    pub bypassable: bool,
    /// Whether its check passes whatever its status.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub advisory: bool,
    /// Set when someone let it pass regardless.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bypass: Option<Bypass>,
}

impl CriterionResult {
    /// Whether the forge's check is green.
    pub fn passes(&self) -> bool {
        self.status == Status::Success || self.advisory || self.bypass.is_some()
    }

    /// Whether it blocks, and someone may let it pass.
    pub fn can_be_bypassed(&self) -> bool {
        self.bypassable && !self.passes()
    }

    /// The status that the forge's check shows, which is a success if it is advisory or bypassed.
    pub fn shown_status(&self) -> Status {
        if self.passes() {
            Status::Success
        } else {
            self.status
        }
    }

    /// Why something that it covers was not judged, without the files concerned.
    pub fn cause(&self) -> Option<&str> {
        self.cause.as_deref()
    }

    pub(crate) fn from_verdict(criterion: &Sourced<Criterion>, verdict: &Verdict) -> Self {
        let first_gap = verdict.gaps.first();
        let findings: Vec<&Finding> = verdict.findings.iter().collect();
        let (status, summary) = match (failed(&findings, first_gap.is_none()), first_gap) {
            (Some(summary), _) => (Status::Failure, summary),
            (None, Some(gap)) => (Status::Error, unjudged(gap)),
            (None, None) => (Status::Success, passed(verdict)),
        };
        Self {
            id: criterion.id,
            title: criterion.title.clone(),
            scope: criterion.scope.path().to_owned(),
            check_identifier: criterion.check_identifier(),
            status,
            summary: on_one_line(&summary),
            cause: first_gap.map(|gap| on_one_line(&gap.cause)),
            complete: first_gap.is_none(),
            usage: verdict.usage,
            confidential: verdict.confidential,
            bypassable: criterion.bypassable,
            advisory: criterion.advisory,
            bypass: None,
        }
    }

    /// Draws it anew from its `findings`, after one was dismissed or withdrawn.
    pub(crate) fn restate(&mut self, findings: &[&Finding]) {
        let (status, mut summary) = match failed(findings, self.complete) {
            Some(summary) => (Status::Failure, summary),
            None if self.complete => (Status::Success, "No finding stands".to_owned()),
            None => {
                let cause = self.cause().unwrap_or("not all was read");
                (Status::Error, format!("No verdict: {cause}"))
            }
        };
        let dismissed = findings.iter().filter(|it| it.dismissal.is_some()).count();
        if dismissed > 0 && status == Status::Success {
            summary += &format!(" ({dismissed} dismissed)");
        }
        self.status = status;
        self.summary = on_one_line(&summary);
    }

    /// Puts an outside agent's word in place of ours.
    pub(crate) fn overrule(&mut self, status: Status, summary: &str) {
        self.status = status;
        self.summary = on_one_line(summary);
        self.cause = None;
        self.complete = status != Status::Error;
        if status == Status::Success {
            self.bypass = None;
        }
    }
}

/// `None` if none of the findings stands.
fn failed(findings: &[&Finding], is_complete: bool) -> Option<String> {
    let standing: Vec<_> = findings.iter().filter(|it| it.stands()).collect();
    let first = standing.first()?;
    let mut summary = count(standing.len(), "finding");
    if !is_complete {
        summary += " in the part that was read";
    }
    summary += match standing.len() {
        1 => ", at",
        _ => ", the first at",
    };
    Some(format!("{summary} {}: {}", first.place(), first.message))
}

fn unjudged(gap: &Gap) -> String {
    let files = match gap.paths.as_slice() {
        [] => String::new(),
        [only] => format!(" on {only}"),
        [first, rest @ ..] => format!(" on {first} and {} more", rest.len()),
    };
    format!("No verdict{files}: {}", gap.cause)
}

fn passed(verdict: &Verdict) -> String {
    let files = count(verdict.files_read, "file");
    let read = match verdict.findings.len() {
        0 if verdict.files_read == 0 => "No changed file to check".to_owned(),
        0 => format!("No violation in {files}"),
        notes => format!("Only {} in {files}", count(notes, "note")),
    };
    match verdict.files_left_out {
        0 => read,
        files => format!("{read} ({files} left out by policy)"),
    }
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}
