//! Letting a check pass although its criterion did not.

use std::collections::BTreeMap;

use aicr_settings::{CriterionId, Severity};
use serde::{Deserialize, Serialize};

use crate::commit::CommitSha;
use crate::finding::Finding;
use crate::fingerprint::Fingerprint;
use crate::result::{Bypass, CriterionResult, Status};
use crate::review::Review;
use crate::subject::Subject;

/// Why a check cannot be bypassed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BypassRefused {
    /// The review has no such check.
    #[error("criterion `{0}` has no check on this commit")]
    NoSuchCheck(CriterionId),
    /// The criterion is not marked `bypassable`.
    #[error("this criterion is not bypassable")]
    NotBypassable,
    /// There is nothing to bypass.
    #[error("this check already passes")]
    AlreadyPasses,
    /// It takes a second person.
    #[error("the author of a pull request cannot bypass its checks")]
    ByAuthor,
}

/// A bypass, with what its giver was looking at. Elsewhere it covers that and nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bypassed {
    criterion_id: CriterionId,
    bypass: Bypass,
    commit_sha: Option<CommitSha>,
    /// `None` if it was not known, and then any will do.
    merge_base: Option<CommitSha>,
    /// A retry judges this again, and whatever that comes to does not void the bypass.
    #[serde(default)]
    subject: Option<Subject>,
    /// Whether some of the criterion's source had not been read.
    covers_unread: bool,
    /// The substance of each finding. It is kept whole, since an author could make two hashes
    /// collide.
    findings: BTreeMap<Fingerprint, Substance>,
}

impl Review {
    /// Bypasses a failed or errored check. The result keeps its status. `author` is the login of
    /// the pull request's author.
    pub fn bypass(
        &mut self,
        id: CriterionId,
        bypass: Bypass,
        author: &str,
    ) -> Result<(), BypassRefused> {
        let result = self.bypassable_result(id)?;
        if bypass.by.eq_ignore_ascii_case(author) {
            return Err(BypassRefused::ByAuthor);
        }
        result.bypass = Some(bypass);
        Ok(())
    }

    pub(crate) fn bypassable_result(
        &mut self,
        id: CriterionId,
    ) -> Result<&mut CriterionResult, BypassRefused> {
        let result = self.0.criteria.iter_mut().find(|result| result.id == id);
        let result = result.ok_or(BypassRefused::NoSuchCheck(id))?;
        if !result.bypassable {
            return Err(BypassRefused::NotBypassable);
        }
        if result.passes() {
            return Err(BypassRefused::AlreadyPasses);
        }
        Ok(result)
    }

    /// Takes over each bypass of an earlier review whose criterion has no new finding here. This is
    /// for a caller that keeps reviews alone. A [`View`](crate::View) does it from the facts.
    pub fn carry_bypasses_from(&mut self, earlier: &Review) {
        self.apply_bypasses(&earlier.bypasses(), None, |_| false);
    }

    /// The bypasses that this review shows.
    pub fn bypasses(&self) -> Vec<Bypassed> {
        let mut findings = self.substance_of_findings();
        let mut bypasses = vec![];
        for result in &self.criteria {
            if let Some(bypass) = &result.bypass {
                bypasses.push(Bypassed {
                    criterion_id: result.id,
                    bypass: bypass.clone(),
                    commit_sha: self.commit_sha.clone(),
                    merge_base: None,
                    subject: None,
                    covers_unread: !result.complete,
                    findings: findings.remove(&result.id).unwrap_or_default(),
                });
            }
        }
        bypasses
    }

    /// Gives each result the newest of `bypasses` that covers it, and no other.
    pub(crate) fn apply_bypasses(
        &mut self,
        bypasses: &[Bypassed],
        subject: Option<&Subject>,
        is_reported: impl Fn(CriterionId) -> bool,
    ) {
        if bypasses.is_empty() {
            return;
        }
        let merge_base = subject.and_then(|subject| subject.merge_base.as_ref());
        let mut findings = self.substance_of_findings();
        for result in &mut self.0.criteria {
            if !result.bypassable || result.advisory || result.status == Status::Success {
                continue;
            }
            let findings = findings.remove(&result.id).unwrap_or_default();
            let covers = |given: &Bypassed| {
                let is_same_change = given.is_for(self.0.commit_sha.as_ref(), merge_base);
                given.knew_of(&findings)
                    && given.leaves_nothing_hidden(result, is_reported(result.id), is_same_change)
            };
            let mut own = bypasses.iter().filter(|it| it.criterion_id == result.id);
            let newest = own.rfind(|given| given.is_of(subject) || covers(given));
            if let Some(given) = newest {
                result.bypass = Some(given.bypass.clone());
            }
        }
    }

    fn substance_of_findings(&self) -> BTreeMap<CriterionId, BTreeMap<Fingerprint, Substance>> {
        let mut by_criterion: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (finding, id) in self.fingerprinted().filter(|(it, _)| it.stands()) {
            let findings = by_criterion.entry(finding.criterion_id).or_default();
            findings.insert(id, Substance::of(finding));
        }
        by_criterion
    }
}

/// What a bypass lets through.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Substance {
    /// A finding's code, or its message if it is on a file as a whole.
    text: String,
    severity: Severity,
}

impl Substance {
    fn of(finding: &Finding) -> Self {
        let text = if finding.code.is_empty() {
            finding.message.to_string()
        } else {
            finding.bare_code()
        };
        Self {
            text,
            severity: finding.severity,
        }
    }

    fn covers(&self, later: &Self) -> bool {
        self.text == later.text && self.severity >= later.severity
    }
}

impl Bypassed {
    /// The criterion whose check it lets pass.
    pub fn criterion_id(&self) -> CriterionId {
        self.criterion_id
    }

    /// Who gave it, why and when.
    pub fn bypass(&self) -> &Bypass {
        &self.bypass
    }

    pub(crate) fn head(&self) -> Option<&CommitSha> {
        self.commit_sha.as_ref()
    }

    pub(crate) fn given_on(mut self, subject: &Subject) -> Self {
        self.merge_base.clone_from(&subject.merge_base);
        self.subject = Some(subject.clone());
        self
    }

    /// For the merge-queue commit that merges `pull`.
    pub(crate) fn in_queue(&self, pull: &Subject, queued: &Subject) -> Self {
        let mut carried = self.clone();
        if self.is_for(Some(&pull.head), pull.merge_base.as_ref()) {
            carried.commit_sha = Some(queued.head.clone());
            carried.merge_base.clone_from(&queued.merge_base);
        }
        // Its giver let through whatever a review might find, and the queue's review is one more.
        if self.covers_unread && self.is_of(Some(pull)) {
            carried.subject = Some(queued.clone());
        }
        carried
    }

    /// From here on it covers only what its giver saw, even on the subject that they saw.
    pub(crate) fn forget_subject(&mut self) {
        self.subject = None;
    }

    /// Makes it small, at the price of covering no finding on a later commit.
    pub fn forget_findings(&mut self) {
        self.findings.clear();
    }

    fn is_of(&self, subject: Option<&Subject>) -> bool {
        subject.is_some() && self.subject.as_ref() == subject
    }

    /// Whether it was given for this very change.
    fn is_for(&self, commit_sha: Option<&CommitSha>, merge_base: Option<&CommitSha>) -> bool {
        let has_same_base = self.merge_base.is_none() || self.merge_base.as_ref() == merge_base;
        self.commit_sha.as_ref() == commit_sha && has_same_base
    }

    /// A flagged line that was edited keeps its id, but it is not the line that was let through.
    fn knew_of(&self, findings: &BTreeMap<Fingerprint, Substance>) -> bool {
        let mut findings = findings.iter();
        findings.all(|(id, now)| self.findings.get(id).is_some_and(|seen| seen.covers(now)))
    }

    /// A new finding may hide in source that was left unread, or behind a reported result, which
    /// lists none. So those are covered only on the change for which the bypass was given.
    fn leaves_nothing_hidden(
        &self,
        result: &CriterionResult,
        is_reported: bool,
        is_same_change: bool,
    ) -> bool {
        if is_reported {
            return is_same_change;
        }
        result.complete || (is_same_change && self.covers_unread)
    }
}
