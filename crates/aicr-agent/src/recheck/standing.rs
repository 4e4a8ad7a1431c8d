//! The confirmed findings of a review, kept for the next review of the same change.
//!
//! A model does not answer the same way twice. Without this, a re-run or an unrelated push would be
//! another throw of the dice, and a finding that was merely overlooked would count as fixed.

use std::collections::BTreeMap;
use std::io;

use aicr_results::{CriterionId, Review, Text};
use serde::{Deserialize, Serialize};

use crate::claim::Claim;
use crate::conversation::evidence::Evidence;
use crate::conversation::grounds::Citation;
use crate::digest::digest;
use crate::stored::cache::Cache;

/// In place of a confidential message. A later conversation is shown this.
const WITHHELD: &str = "This code breaks the criterion. The reason came from an MCP tool and is \
                        not repeated here, so use the tools to judge the code afresh.";

/// The findings that stand after a review, each with what it rests on. Its JSON is stored, so a
/// later version must still read it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Standing {
    pub(crate) groups: Vec<StandingGroup>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) refuted: Vec<Refuted>,
    /// Findings that no longer stand, from the newest on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) ended: Vec<StandingGroup>,
}

/// A finding that an answer to a question has withdrawn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Refuted {
    pub claim: Claim,
    /// The code that refutes it.
    pub cited: Vec<Citation>,
    pub evidence: Evidence,
    /// The digest of its criterion as that was worded then.
    pub wording: String,
    /// The digest of the settings that chose and instructed the model.
    pub reviewer: String,
    /// The revision at which it was last refuted.
    pub revision: String,
}

/// The findings of one conversation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StandingGroup {
    pub findings: Vec<Claim>,
    pub evidence: Evidence,
    /// The digest of each criterion as it was worded then. Empty if that is not known.
    pub criteria: BTreeMap<CriterionId, String>,
    /// The digest of the whole change, the model and the prompts, when they were last confirmed.
    pub confirmed_under: String,
    /// The revision at which they were last confirmed.
    pub revision: String,
}

impl StandingGroup {
    /// Whether a criterion read then as it does in `wordings`.
    pub fn was_worded(&self, id: CriterionId, wordings: &BTreeMap<CriterionId, String>) -> bool {
        self.criteria.is_empty() || wordings.get(&id) == self.criteria.get(&id)
    }
}

impl Standing {
    /// For a review that was kept without what its findings rest on. Each stands unless the
    /// verifier refutes it.
    pub fn of_bare_review(review: &Review) -> Self {
        let mut groups: BTreeMap<CriterionId, StandingGroup> = BTreeMap::new();
        for finding in &review.findings {
            let group = groups.entry(finding.criterion_id).or_default();
            let result = review.result(finding.criterion_id);
            group.evidence.is_confidential = result.is_some_and(|it| it.confidential);
            group.findings.push(Claim::near(finding));
        }
        Self {
            groups: groups.into_values().collect(),
            ..Self::default()
        }
    }

    /// Only its withdrawn findings, which also hold for a merge-queue commit.
    pub fn withdrawn(&self) -> Self {
        Self {
            refuted: self.refuted.clone(),
            ..Self::default()
        }
    }

    /// Takes note of the findings of another change. Each returns here only if all that it rested
    /// on is the same.
    pub fn watch_for(&mut self, other: Self) {
        self.ended.extend(other.groups);
        self.ended.extend(other.ended);
    }

    pub(crate) fn withdraw(&mut self, refuted: Refuted) {
        // Under another wording of the criterion, nothing has refuted it.
        let wordings = BTreeMap::from([(refuted.claim.criterion, refuted.wording.clone())]);
        for group in &mut self.groups {
            if group.was_worded(refuted.claim.criterion, &wordings) {
                group.findings.retain(|it| !it.overlaps(&refuted.claim));
            }
        }
        self.groups.retain(|group| !group.findings.is_empty());
        self.refuted.push(refuted);
    }

    /// False only if the finding at that place is known to rest on its own file alone.
    pub(crate) fn may_be_cross_file(&self, place: &Claim) -> bool {
        let mut findings = self.groups.iter().flat_map(|group| &group.findings);
        let known = findings.find(|finding| finding.overlaps(place));
        known.is_none_or(|finding| finding.is_cross_file)
    }

    /// Adds the findings of another record of the same change.
    pub fn extend(&mut self, other: Self) {
        for group in other.groups {
            if !self.groups.contains(&group) {
                self.groups.push(group);
            }
        }
        // The other record is the later one.
        self.ended.splice(..0, other.ended);
        let is_outdated =
            |own: &Refuted| other.refuted.iter().any(|it| it.claim.overlaps(&own.claim));
        self.refuted.retain(|own| !is_outdated(own));
        self.refuted.extend(other.refuted);
    }

    /// Makes it smaller, for when it does not fit where it is kept. What has ended goes first,
    /// then the evidence, and then findings, evenly from each criterion. False once nothing is left
    /// to give up.
    pub fn shrink(&mut self) -> bool {
        if !self.ended.is_empty() {
            self.ended.truncate(self.ended.len() / 2);
            return true;
        }
        let count: usize = self.groups.iter().map(|group| group.findings.len()).sum();
        if !self.reduce_evidence() {
            self.keep_findings(count * 3 / 4);
        }
        count > 0 || self.refuted.pop().is_some()
    }

    /// For when it is kept where anyone may read it.
    pub fn withhold_confidential_text(&mut self) {
        let Some(message) = Text::new(WITHHELD) else {
            return;
        };
        for group in self.groups.iter_mut().chain(&mut self.ended) {
            if !group.evidence.is_confidential {
                continue;
            }
            group.evidence = group.evidence.reduced_to(&group.revision);
            for finding in &mut group.findings {
                finding.message = message.clone();
                finding.replacement = None;
            }
        }
    }

    /// False if there was nothing left to reduce.
    fn reduce_evidence(&mut self) -> bool {
        let mut has_reduced = false;
        for group in &mut self.groups {
            let reduced = group.evidence.reduced_to(&group.revision);
            has_reduced |= reduced != group.evidence;
            group.evidence = reduced;
        }
        for refuted in &mut self.refuted {
            let reduced = refuted.evidence.reduced_to(&refuted.revision);
            has_reduced |= reduced != refuted.evidence;
            refuted.evidence = reduced;
        }
        has_reduced
    }

    /// One finding keeps a check red, so each criterion's first comes before any criterion's
    /// second.
    fn keep_findings(&mut self, count: usize) {
        struct Ranked {
            /// How many findings of its criterion come before it.
            rank: usize,
            group: usize,
            finding: Claim,
        }

        let mut seen: BTreeMap<Option<String>, usize> = BTreeMap::new();
        let mut ranked = vec![];
        for (index, group) in self.groups.iter_mut().enumerate() {
            for finding in group.findings.drain(..) {
                // Two jobs may give one id to different criteria.
                let wording = group.criteria.get(&finding.criterion).cloned();
                let rank = seen.entry(wording).or_default();
                ranked.push(Ranked {
                    rank: *rank,
                    group: index,
                    finding,
                });
                *rank += 1;
            }
        }
        ranked.sort_by_key(|ranked| ranked.rank);
        for kept in ranked.into_iter().take(count) {
            if let Some(group) = self.groups.get_mut(kept.group) {
                group.findings.push(kept.finding);
            }
        }
        self.groups.retain(|group| !group.findings.is_empty());
    }
}

impl Cache {
    /// The findings that stood after the last review of the change called `name`. Unlike a
    /// judgement they cannot be had again, so a storage that fails is not taken for an empty one.
    pub async fn standing(&self, name: &str) -> io::Result<Standing> {
        if !self.reuses {
            return Ok(Standing::default());
        }
        let entry = self.storage.get(&standing_key(name)).await?;
        let standing = entry.and_then(|json| serde_json::from_str(&json).ok());
        Ok(standing.unwrap_or_default())
    }

    pub async fn keep_standing(&self, name: &str, standing: &Standing) -> io::Result<()> {
        self.put(standing_key(name), serde_json::json!(standing))
            .await
    }
}

fn standing_key(name: &str) -> String {
    digest(&format!("standing {name}"))
}
