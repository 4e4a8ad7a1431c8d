//! Letting a check pass although its criterion did not.

use std::collections::BTreeMap;

use aicr_settings::CriterionId;
use serde::{Deserialize, Serialize};

use crate::commit::CommitSha;
use crate::finding::Finding;
use crate::fingerprint::Fingerprint;
use crate::result::{Bypass, CriterionResult, Status};
use crate::review::Review;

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

/// A bypass, with what its giver was looking at. It covers that and nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bypassed {
    criterion_id: CriterionId,
    bypass: Bypass,
    pub(crate) commit_sha: Option<CommitSha>,
    /// `None` if it was not known, and then any will do.
    pub(crate) merge_base: Option<CommitSha>,
    /// Whether some of the criterion's source had not been read.
    covers_unread: bool,
    /// The substance of each finding. It is kept whole, since an author could make two hashes
    /// collide.
    findings: BTreeMap<Fingerprint, String>,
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
        let result = self.0.criteria.iter_mut().find(|result| result.id == id);
        let result = result.ok_or(BypassRefused::NoSuchCheck(id))?;
        if !result.bypassable {
            return Err(BypassRefused::NotBypassable);
        }
        if result.passes() {
            return Err(BypassRefused::AlreadyPasses);
        }
        if bypass.by.eq_ignore_ascii_case(author) {
            return Err(BypassRefused::ByAuthor);
        }
        result.bypass = Some(bypass);
        Ok(())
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
        merge_base: Option<&CommitSha>,
        is_reported: impl Fn(CriterionId) -> bool,
    ) {
        if bypasses.is_empty() {
            return;
        }
        let mut findings = self.substance_of_findings();
        for result in &mut self.0.criteria {
            if !result.bypassable || result.status == Status::Success {
                continue;
            }
            let findings = findings.remove(&result.id).unwrap_or_default();
            let newest = bypasses.iter().rev().find(|given| {
                let is_same_change = given.is_for(self.0.commit_sha.as_ref(), merge_base);
                given.criterion_id == result.id
                    && given.knew_of(&findings)
                    && given.leaves_nothing_hidden(result, is_reported(result.id), is_same_change)
            });
            if let Some(given) = newest {
                result.bypass = Some(given.bypass.clone());
            }
        }
    }

    fn substance_of_findings(&self) -> BTreeMap<CriterionId, BTreeMap<Fingerprint, String>> {
        let mut by_criterion: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (finding, id) in self.fingerprinted() {
            let findings = by_criterion.entry(finding.criterion_id).or_default();
            findings.insert(id, substance(finding));
        }
        by_criterion
    }
}

/// What a bypass lets through: a finding's code, or its message if it is on a file as a whole.
fn substance(finding: &Finding) -> String {
    if finding.code.is_empty() {
        finding.message.to_string()
    } else {
        finding.bare_code()
    }
}

impl Bypassed {
    /// The criterion whose check it lets pass.
    pub fn criterion_id(&self) -> CriterionId {
        self.criterion_id
    }

    /// Whether it was given for this very change.
    pub(crate) fn is_for(
        &self,
        commit_sha: Option<&CommitSha>,
        merge_base: Option<&CommitSha>,
    ) -> bool {
        let has_same_base = self.merge_base.is_none() || self.merge_base.as_ref() == merge_base;
        self.commit_sha.as_ref() == commit_sha && has_same_base
    }

    /// A flagged line that was edited keeps its id, but it is not the line that was let through.
    fn knew_of(&self, findings: &BTreeMap<Fingerprint, String>) -> bool {
        let mut findings = findings.iter();
        findings.all(|(id, code)| self.findings.get(id) == Some(code))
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
