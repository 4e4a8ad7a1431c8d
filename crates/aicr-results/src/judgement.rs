//! What a reviewer hands in. [`Review::conclude`](crate::Review::conclude) draws the results from
//! it.

use std::collections::BTreeMap;

use aicr_settings::CriterionId;
use serde::{Deserialize, Serialize};

use crate::{commit::CommitSha, finding::Finding, risk::Risk, usage::Usage};

/// Everything that a reviewer has to say about one change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Judgement {
    /// `None` for a change that is not committed.
    pub commit_sha: Option<CommitSha>,
    /// An enabled criterion that is missing here has no verdict.
    pub verdicts: BTreeMap<CriterionId, Verdict>,
    /// What the change does.
    pub overview: String,
    /// `None` when the change as a whole could not be judged.
    pub risk: Option<Risk>,
    /// Who knows the changed code.
    pub reviewers: Vec<Reviewer>,
    /// Labels that the reviewer would add.
    pub labels: Vec<String>,
    /// The labels that the repository has; no others are suggested.
    pub existing_labels: Vec<String>,
    /// Which files were read.
    pub coverage: Coverage,
    /// Whether a gap comes from an outage, so that trying again later may close it.
    pub outage: bool,
    /// What readers should know beside the results.
    pub notices: Vec<String>,
}

/// What was found under one criterion, and how much of the change that rests on. The default is no
/// verdict: a pass has to say what was read, or that there was nothing to read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Verdict {
    /// Confirmed violations.
    pub findings: Vec<Finding>,
    /// What the criterion covers and was not judged.
    pub gaps: Vec<Gap>,
    /// Files judged in full.
    pub files_read: usize,
    /// Files left out by policy, which do not prevent a pass.
    pub files_left_out: usize,
    /// Whether no changed file concerns the criterion, so that it passes with nothing read.
    pub covers_nothing: bool,
    /// This criterion's share of the tokens.
    pub usage: Usage,
    /// Whether the reviewer drew on systems that the repository's readers may not see.
    pub confidential: bool,
}

impl Verdict {
    /// No verdict on any of the criterion's files.
    pub fn unjudged(cause: &str) -> Self {
        let gap = Gap {
            cause: cause.to_owned(),
            paths: vec![],
        };
        Self {
            gaps: vec![gap],
            ..Self::default()
        }
    }

    /// Whether it tells nothing of what was or was not read.
    pub(crate) fn is_silent(&self) -> bool {
        let counts_files = self.files_read > 0 || self.files_left_out > 0 || self.covers_nothing;
        !counts_files && self.findings.is_empty() && self.gaps.is_empty()
    }
}

/// Source left unread, and why.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gap {
    /// The cause and, where there is one, the next step.
    pub cause: String,
    /// The files concerned; empty when it is all of them.
    #[serde(default)]
    pub paths: Vec<String>,
}

/// Every changed file, as read or not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Coverage {
    /// Read for every criterion that covers them: in full, unless they are also `abridged`.
    pub reviewed: Vec<String>,
    /// The rest.
    pub skipped: Vec<Skipped>,
    /// Those of `reviewed` whose bulk was left out, such as a notebook's outputs or the lines of a
    /// large deleted file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub abridged: Vec<Skipped>,
    /// What the reviewer looked up beyond the diff.
    pub lookups: Vec<String>,
}

impl Coverage {
    /// Whether files have changed, and none of them was read in full.
    pub fn has_read_nothing(&self) -> bool {
        self.reviewed.is_empty() && !self.skipped.is_empty()
    }
}

/// A file that was not read in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Skipped {
    /// The file.
    pub path: String,
    /// Why not.
    pub reason: String,
}

/// Someone who knows the changed code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Reviewer {
    /// Their name in the history.
    pub name: String,
    /// Their address in the history.
    pub email: String,
    /// Their account on the forge, where known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub login: Option<String>,
    /// Their latest commit there, by which a forge can name their account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<CommitSha>,
    /// Why they are suggested.
    pub reason: String,
}
