//! One standard that a change is judged by.

use std::{fmt, ops::Not};

use aicr_check_id::{CheckIdentifier, check_identifier};
use serde::{Deserialize, Serialize};

use crate::{Pattern, Severity, Text};

/// A standard in plain language, or a regular expression.
///
/// In a [`Draft`](crate::Draft) its id is optional.
///
/// ```
/// use aicr_settings::{Criterion, Draft, Scope};
///
/// let mut criterion = Criterion::new(None, "No TODO".parse()?, "File a ticket.".parse()?);
/// criterion.pattern = Some(r"\bTODO\b".parse()?);
///
/// let mut draft = Draft::empty(Scope::Space("acme".parse()?));
/// draft.criteria.push(criterion);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(
    feature = "schemars",
    schemars(description = "One standard to judge by.")
)]
#[non_exhaustive]
pub struct Criterion<Id = CriterionId> {
    /// Unique across all scopes, and never reused.
    pub id: Id,
    /// Names the check. Titles may repeat.
    pub title: Text,
    /// What the agent judges by.
    pub description: Text,
    /// Only enabled criteria get a check.
    pub enabled: bool,
    /// Whether someone other than the author may let a failed check pass, or dismiss a finding.
    pub bypassable: bool,
    /// Gitignore-style patterns for the files it looks at; empty for all files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Text>,
    /// When set, each added line that matches is a finding, and no model is asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Pattern>,
    /// The least severity that fails it. A finding below that is a note. With none, any does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fail_at: Option<Severity>,
    /// Whether it is judged and comments, but blocks nothing.
    #[serde(skip_serializing_if = "Not::not")]
    #[cfg_attr(feature = "schemars", schemars(default))]
    pub advisory: bool,
}

impl Criterion {
    /// The name of this criterion's check.
    pub fn check_identifier(&self) -> CheckIdentifier {
        check_identifier(&self.title, self.id.get())
    }
}

impl<Id> Criterion<Id> {
    /// An enabled criterion that the model judges on all files, and that cannot be bypassed.
    pub fn new(id: Id, title: Text, description: Text) -> Self {
        Self {
            id,
            title,
            description,
            enabled: true,
            bypassable: false,
            paths: vec![],
            pattern: None,
            fail_at: None,
            advisory: false,
        }
    }

    /// Whether a finding of this severity fails it.
    pub fn is_failed_by(&self, severity: Severity) -> bool {
        self.fail_at.is_none_or(|least| severity >= least)
    }

    /// The same criterion under another id.
    pub fn with_id<New>(self, id: New) -> Criterion<New> {
        Criterion {
            id,
            title: self.title,
            description: self.description,
            enabled: self.enabled,
            bypassable: self.bypassable,
            paths: self.paths,
            pattern: self.pattern,
            fail_at: self.fail_at,
            advisory: self.advisory,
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
    /// The lowest id.
    pub const FIRST: Self = Self(1);

    pub(crate) const MAX: u64 = (1 << 53) - 1;

    /// Checks the range.
    pub fn new(id: u64) -> Result<Self, InvalidId> {
        if (1..=Self::MAX).contains(&id) {
            Ok(Self(id))
        } else {
            Err(InvalidId)
        }
    }

    /// The id after this one.
    pub fn next(self) -> Result<Self, InvalidId> {
        Self::new(self.0 + 1)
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
