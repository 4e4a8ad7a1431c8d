//! What has happened to a pull request.

use std::collections::BTreeSet;

use aicr_inherit::Effective;
use aicr_settings::Refusal;
use serde::{Deserialize, Serialize};

use super::subject::Subject;
use crate::bypass::Bypassed;
use crate::commit::CommitSha;
use crate::fingerprint::Fingerprint;
use crate::judgement::Coverage;
use crate::report::{Overview, Report, unreported};
use crate::review::Review;
use crate::trail::{Moves, Trail};
use crate::usage::Usage;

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
    /// A maintainer allowed MCP tools for an outsider's commit.
    Vouched {
        /// That commit.
        head: CommitSha,
    },
}

/// A review on the record, whose findings have their lasting ids.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reviewed {
    pub(super) subject: Subject,
    pub(super) review: Review,
    pub(super) trail: Trail,
}

/// A report on the record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reported {
    pub(super) subject: Subject,
    pub(super) report: Report,
    /// The checks that the settings called for, none with a verdict.
    pub(super) unreported: Review,
}

impl Reviewed {
    /// Gives the findings of `review` their ids. `earlier` is the trail of the review before it,
    /// and `moves` lead from that trail's head to this one.
    pub fn new(subject: Subject, mut review: Review, earlier: &Trail, moves: &Moves) -> Self {
        let trail = earlier.follow(&mut review, moves);
        Self::with_trail(subject, review, trail)
    }

    /// For a review that never saw the change. Earlier findings stay where they were.
    pub fn unfinished(subject: Subject, review: Review, earlier: &Trail) -> Self {
        Self::with_trail(subject, review, earlier.clone())
    }

    /// What it is of.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// The review as the reviewer gave it.
    pub fn review(&self) -> &Review {
        &self.review
    }

    /// Cut down to its verdicts and to the trail of the `commented` findings, which is small and
    /// plain enough to keep in a public comment.
    pub fn abridged(mut self, commented: &BTreeSet<Fingerprint>) -> Self {
        self.trail.retain(commented);
        self.review = self.review.without_confidential_text();
        let fields = &mut self.review.0;
        fields.overview.clear();
        fields.disabled.clear();
        fields.findings.clear();
        fields.suggested_reviewers.clear();
        fields.suggested_labels.clear();
        fields.coverage = Coverage::default();
        fields.notices.clear();
        // The same verdicts at another cost should leave the same comment.
        fields.usage = Usage::default();
        for result in &mut fields.criteria {
            result.usage = Usage::default();
        }
        self
    }

    /// A bypass is a fact of its own, so that no review can carry one past its rules.
    fn with_trail(subject: Subject, mut review: Review, trail: Trail) -> Self {
        for result in &mut review.0.criteria {
            result.bypass = None;
        }
        Self {
            subject,
            review,
            trail,
        }
    }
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
            Self::Bypassed(bypassed) => bypassed.commit_sha.as_ref(),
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

    /// What this fact about `pull` means for the merge-queue commit that merges it. Only bypasses
    /// carry over. It is the same change, so what was bypassed unread there is so here too.
    pub fn carried_to_queue(&self, pull: &Subject, queued: &Subject) -> Option<Self> {
        let Self::Bypassed(bypassed) = self else {
            return None;
        };
        let mut bypassed = bypassed.clone();
        if bypassed.is_for(Some(&pull.head), pull.merge_base.as_ref()) {
            bypassed.commit_sha = Some(queued.head.clone());
            bypassed.merge_base.clone_from(&queued.merge_base);
        }
        Some(Self::Bypassed(bypassed))
    }
}
