//! A review on the record.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::fingerprint::Fingerprint;
use crate::judgement::Coverage;
use crate::review::Review;
use crate::subject::Subject;
use crate::trail::{Moves, Site, Trail};
use crate::usage::Usage;

/// A review on the record, whose findings have their lasting ids.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reviewed {
    pub(super) subject: Subject,
    pub(super) review: Review,
    pub(super) trail: Trail,
    #[serde(default)]
    pub(super) is_abridged: bool,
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

    /// With the site of each finding. Without sites, a dismissal holds only while its lines are
    /// known to be untouched, and for no other pull request.
    pub fn with_sites(mut self, site_of: impl Fn(&Finding) -> Option<Site>) -> Self {
        self.trail.set_sites(&self.review, site_of);
        self
    }

    /// The same review without a finding that code has refuted, at a cost of `usage`.
    pub(crate) fn refuting(mut self, id: Fingerprint, usage: Usage) -> Self {
        let fields = &mut self.review.0;
        fields.findings.retain(|finding| finding.id != Some(id));
        fields.usage = usage;
        for result in &mut fields.criteria {
            let is_own = result.id == id.criterion_id;
            result.usage = if is_own { usage } else { Usage::default() };
        }
        self.review.restate(&BTreeSet::from([id.criterion_id]));
        self.trail.refute(id);
        self
    }

    /// What it is of.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// The review as the reviewer gave it.
    pub fn review(&self) -> &Review {
        &self.review
    }

    /// Whether it has lost its findings, and has people's decisions worked into its results.
    pub fn is_abridged(&self) -> bool {
        self.is_abridged
    }

    /// With no more than its comments show, which makes it fit to be kept in one. Of the findings
    /// that have ended, the trail keeps those that are `wanted`.
    pub fn for_a_comment(mut self, is_public: bool, wanted: &BTreeSet<Fingerprint>) -> Self {
        let mut kept: BTreeSet<_> = self.review.fingerprinted().map(|(_, id)| id).collect();
        kept.extend(wanted);
        self.trail.retain(&kept);
        self.review = self.review.for_readers(is_public).into_owned();
        let fields = &mut self.review.0;
        fields.coverage.lookups.clear();
        // The same verdicts at another cost should leave the same comment.
        fields.usage = Usage::default();
        for result in &mut fields.criteria {
            result.usage = Usage::default();
        }
        self
    }

    /// Cut down to its checks as `decided` has them, and to the trail of the `wanted` findings.
    pub fn abridged(mut self, decided: &Review, wanted: &BTreeSet<Fingerprint>) -> Self {
        let fields = &mut self.review.0;
        fields.criteria.clone_from(&decided.criteria);
        fields.overview.clear();
        fields.disabled.clear();
        fields.findings.clear();
        fields.suggested_reviewers.clear();
        fields.suggested_labels.clear();
        fields.coverage = Coverage::default();
        fields.notices.clear();
        self.is_abridged = true;
        self.for_a_comment(true, wanted)
    }

    /// A decision is a fact of its own, so that no review can carry one past its rules.
    fn with_trail(subject: Subject, mut review: Review, trail: Trail) -> Self {
        for result in &mut review.0.criteria {
            result.bypass = None;
        }
        Self {
            subject,
            review,
            trail,
            is_abridged: false,
        }
    }
}
