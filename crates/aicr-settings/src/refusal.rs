//! Why input was refused.

use std::fmt;

use serde::Serialize;

use crate::CriterionId;

/// Every problem of one input, shown one to a line. Never empty.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
pub struct Refusal {
    problems: Vec<Problem>,
}

impl Refusal {
    /// Succeeds when there are no problems.
    pub fn unless_empty(problems: Vec<Problem>) -> Result<(), Self> {
        if problems.is_empty() {
            Ok(())
        } else {
            Err(Self { problems })
        }
    }

    /// The problems, in the order of the input.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self {
            problems: vec![problem],
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.problems.iter().map(Problem::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// One thing wrong, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Problem {
    /// Such as `criteria[2].title`; empty for the input as a whole.
    pub place: String,
    /// What is wrong there, for a person to read.
    pub message: String,
    /// What is wrong there, for a program to match on.
    pub kind: ProblemKind,
}

/// The rule that the input broke.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// A required value is absent.
    Missing,
    /// Text is empty or only white space.
    Blank,
    /// A value has another JSON type than its field takes.
    WrongType,
    /// A key does not belong where it stands.
    UnknownKey,
    /// A space or repository path is malformed.
    BadPath,
    /// An entry of `paths` is not a glob.
    BadGlob,
    /// A `pattern` is not a regular expression that a line can match.
    BadPattern,
    /// `fail_at` names no severity.
    BadSeverity,
    /// An id is not a whole number in the range of ids.
    BadId,
    /// An id names no criterion of the scope.
    UnknownId,
    /// Two criteria have one id.
    RepeatedId,
    /// A body names both a space and a repository.
    TwoScopes,
    /// An update names another scope than the setting that it replaces.
    WrongScope,
    /// Two settings have one scope.
    RepeatedScope,
    /// A rule of the caller's own.
    Other,
}

impl Problem {
    /// A problem at `place`, of the kind [`ProblemKind::Other`].
    pub fn new(place: impl Into<String>, message: impl fmt::Display) -> Self {
        Self::of_kind(ProblemKind::Other, place, message)
    }

    /// A problem at `place`.
    pub fn of_kind(
        kind: ProblemKind,
        place: impl Into<String>,
        message: impl fmt::Display,
    ) -> Self {
        Self {
            place: place.into(),
            message: message.to_string(),
            kind,
        }
    }

    pub(crate) fn missing(place: impl Into<String>) -> Self {
        Self::of_kind(ProblemKind::Missing, place, "is required")
    }

    pub(crate) fn repeated_id(place: impl Into<String>, id: CriterionId) -> Self {
        let message = format!("`{id}` is given twice");
        Self::of_kind(ProblemKind::RepeatedId, place, message)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.place.is_empty() {
            f.write_str(&self.message)
        } else {
            write!(f, "{}: {}", self.place, self.message)
        }
    }
}

/// The place of the id of a setting's criterion.
pub(crate) fn id_place(index: usize) -> String {
    format!("criteria[{index}].id")
}
