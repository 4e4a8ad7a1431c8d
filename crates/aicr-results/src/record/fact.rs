//! What has happened to a pull request.

use aicr_inherit::Effective;
use aicr_settings::Refusal;
use serde::{Deserialize, Serialize};

use super::reviewed::Reviewed;
use crate::bypass::Bypassed;
use crate::commit::CommitSha;
use crate::dismissal::Dismissed;
use crate::fingerprint::Fingerprint;
use crate::report::{Overview, Report, unreported};
use crate::review::Review;
use crate::subject::Subject;
use crate::trail::Site;

/// One thing that happened. A fact is never rewritten; a later one may outweigh it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// A review of ours began.
    Began {
        /// What it is of.
        subject: Subject,
        /// Whether it sets aside all earlier results for that head.
        is_afresh: bool,
    },
    /// A review of ours ended.
    Reviewed(Box<Reviewed>),
    /// An outside agent reported results.
    Reported(Box<Reported>),
    /// An outside agent described a commit.
    Described {
        /// The pull request as it was then. The overview may be for an earlier commit.
        subject: Subject,
        /// What the agent said.
        overview: Overview,
    },
    /// Someone let a check pass.
    Bypassed(Bypassed),
    /// Someone set a finding aside.
    Dismissed(Box<Dismissed>),
    /// Someone took back the dismissals of a finding.
    Undismissed {
        /// That finding.
        id: Fingerprint,
    },
    /// Someone questioned a finding, which used up its one try.
    Questioned {
        /// That finding.
        id: Fingerprint,
        /// Its site, if it has one.
        site: Option<Site>,
    },
    /// A maintainer allowed MCP tools for an outsider's commit.
    Vouched {
        /// That commit.
        head: CommitSha,
    },
}

/// A report on the record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reported {
    pub(super) subject: Subject,
    pub(super) report: Report,
    /// The checks that the settings called for, none with a verdict.
    pub(super) unreported: Review,
}

impl From<Reviewed> for Fact {
    fn from(reviewed: Reviewed) -> Self {
        Self::Reviewed(Box::new(reviewed))
    }
}

impl Fact {
    /// The fact of `report`, unless that is for another commit or for other criteria.
    pub fn reported(
        subject: Subject,
        report: Report,
        effective: &Effective,
    ) -> Result<Self, Refusal> {
        report.validate(effective, &subject.head)?;
        Ok(Self::Reported(Box::new(Reported {
            unreported: unreported(effective, &subject.head),
            subject,
            report,
        })))
    }

    /// The commit that it is about.
    pub fn head(&self) -> Option<&CommitSha> {
        match self {
            Self::Began { subject, .. } => Some(&subject.head),
            Self::Reviewed(reviewed) => Some(&reviewed.subject.head),
            Self::Reported(reported) => Some(&reported.subject.head),
            Self::Described { overview, .. } => Some(&overview.commit_sha),
            Self::Bypassed(bypassed) => bypassed.head(),
            Self::Dismissed(_) | Self::Undismissed { .. } | Self::Questioned { .. } => None,
            Self::Vouched { head } => Some(head),
        }
    }

    /// What a review or a report with results is of.
    pub fn subject(&self) -> Option<&Subject> {
        match self {
            Self::Reviewed(reviewed) => Some(&reviewed.subject),
            Self::Reported(reported) => Some(&reported.subject),
            _ => None,
        }
    }

    /// Whether it is about a check or a finding, and so may hold for later commits too.
    pub fn is_decision(&self) -> bool {
        matches!(
            self,
            Self::Bypassed(_)
                | Self::Dismissed(_)
                | Self::Undismissed { .. }
                | Self::Questioned { .. }
        )
    }

    /// The newest review among `facts`. Only that counts, even when an older one has the same
    /// subject: a later review may have confirmed a finding that the older one overlooked.
    pub fn newest_review(facts: &[Self]) -> Option<&Reviewed> {
        facts.iter().rev().find_map(|fact| match fact {
            Self::Reviewed(reviewed) => Some(&**reviewed),
            _ => None,
        })
    }
}
