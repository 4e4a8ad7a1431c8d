//! The name under which a criterion appears as a status check.
//!
//! ```
//! use aicr_check_id::check_identifier;
//!
//! assert_eq!(check_identifier("Do not leak PII", 7).as_str(), "aicr_Do_not_leak_PII_7");
//! assert_eq!(check_identifier("日本語", 9).as_str(), "aicr_criterion_9");
//! ```
#![warn(missing_docs)]

use std::fmt;

use serde::{Deserialize, Serialize};

/// The longest identifier that every forge accepts.
pub const MAX_LEN: usize = 127;

/// What the name of every criterion's check starts with.
pub const PREFIX: &str = "aicr_";

const OVERALL: &str = "aicr";

/// Names the check of the criterion with this title and id: `aicr_<slug>_<id>`.
///
/// The id is never cut, so distinct ids give distinct names whatever the titles.
pub fn check_identifier(title: &str, id: u64) -> CheckIdentifier {
    let suffix = format!("_{id}");
    let words: Vec<&str> = title
        .split(|c| !is_kept(c))
        .filter(|word| !word.is_empty())
        .collect();
    let mut slug = words.join("_").trim_matches('_').to_owned();
    // The slug is ASCII, so any length is a character boundary.
    slug.truncate(MAX_LEN - PREFIX.len() - suffix.len());
    let slug = if slug.is_empty() { "criterion" } else { &slug };
    CheckIdentifier(format!("{PREFIX}{slug}{suffix}"))
}

fn is_kept(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | '$')
}

/// A check name that matches `^[0-9a-zA-Z-_.$]{1,127}$`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct CheckIdentifier(String);

/// A name that none of our checks can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("not the name of a criterion's check")]
pub struct InvalidIdentifier;

impl TryFrom<String> for CheckIdentifier {
    type Error = InvalidIdentifier;

    fn try_from(name: String) -> Result<Self, InvalidIdentifier> {
        let is_ours = name.starts_with(PREFIX) || name == OVERALL;
        if is_ours && name.len() <= MAX_LEN && name.chars().all(is_kept) {
            Ok(Self(name))
        } else {
            Err(InvalidIdentifier)
        }
    }
}

impl CheckIdentifier {
    /// `aicr`: the check that shows the worst of the others. No criterion's check has this name.
    pub fn overall() -> Self {
        Self(OVERALL.to_owned())
    }

    /// The id with which the name of a criterion's check ends.
    pub fn criterion_id(&self) -> Option<u64> {
        self.0.rsplit_once('_')?.1.parse().ok()
    }

    /// The name as a forge or a branch rule spells it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for CheckIdentifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
