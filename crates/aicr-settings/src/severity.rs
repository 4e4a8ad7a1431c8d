//! How much a finding matters.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// How much one finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Breaks a standard and does no harm when run.
    Low,
    /// Wrong in some cases.
    Medium,
    /// Loses data, leaks it, or breaks the main path.
    High,
}

/// The text names no severity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("must be `low`, `medium` or `high`")]
pub struct InvalidSeverity;

impl FromStr for Severity {
    type Err = InvalidSeverity;

    fn from_str(text: &str) -> Result<Self, InvalidSeverity> {
        let mut all = [Self::Low, Self::Medium, Self::High].into_iter();
        all.find(|it| it.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or(InvalidSeverity)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}
