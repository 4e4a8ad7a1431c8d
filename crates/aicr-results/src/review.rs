//! The results of one commit.

use std::collections::BTreeMap;

use aicr_inherit::Effective;
use aicr_settings::{CriterionId, Text};
use serde::{Deserialize, Serialize};

use crate::finding::identities;
use crate::{
    CommitSha, Coverage, CriterionResult, Finding, Fingerprint, Gap, Judgement, Reviewer, Risk,
    Status, Usage, Verdict,
};

/// A finished review. Its JSON is the report of `aicr review --format json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Review {
    /// `None` for a change that is not committed.
    pub commit_sha: Option<CommitSha>,
    /// Never below the worst finding, and never low when the review is incomplete.
    pub risk: Risk,
    /// What the change does.
    pub overview: String,
    /// One for each enabled criterion, in the order of the settings.
    pub criteria: Vec<CriterionResult>,
    /// Criteria that apply and are switched off.
    pub disabled: Vec<DisabledCriterion>,
    /// By path and line.
    pub findings: Vec<Finding>,
    /// Who knows the changed code.
    pub suggested_reviewers: Vec<Reviewer>,
    /// Only labels that the repository has.
    pub suggested_labels: Vec<String>,
    /// Which files were read.
    pub coverage: Coverage,
    /// The sum over the criteria.
    pub usage: Usage,
    /// Whether a verdict is missing because of an outage, so that trying again later may give it.
    pub outage: bool,
    /// What readers should know beside the results.
    pub notices: Vec<String>,
}

/// A criterion that gets no check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DisabledCriterion {
    /// Its id.
    pub id: CriterionId,
    /// Its title.
    pub title: Text,
    /// The path of the scope that supplied it.
    pub scope: String,
}

impl Review {
    /// Gives each enabled criterion exactly one result: `failure` with a finding, else `error` with a
    /// gap or no verdict, else `success`. Verdicts on other criteria are dropped.
    pub fn conclude(effective: &Effective, mut judgement: Judgement) -> Self {
        let (mut criteria, mut findings) = (vec![], vec![]);
        for criterion in effective.enabled_criteria() {
            let mut verdict = judgement
                .verdicts
                .remove(&criterion.id)
                .unwrap_or_else(|| unjudged("not judged"));
            verdict
                .findings
                .iter_mut()
                .for_each(|finding| finding.criterion_id = criterion.id);
            verdict.findings.sort_by(by_place);
            criteria.push(CriterionResult::from_verdict(criterion, &verdict));
            findings.append(&mut verdict.findings);
        }
        findings.sort_by(by_place);

        let complete = criteria.iter().all(|result| result.complete);
        let judged = judgement.risk.unwrap_or(Risk::Medium).max(if complete {
            Risk::Low
        } else {
            Risk::Medium
        });
        let is_suggested = |label: &String| {
            judgement
                .labels
                .iter()
                .any(|name| name.eq_ignore_ascii_case(label))
        };
        let disabled = effective
            .criteria
            .iter()
            .filter(|criterion| !criterion.enabled);
        Self {
            commit_sha: judgement.commit_sha,
            risk: findings
                .iter()
                .map(|finding| finding.severity.into())
                .fold(judged, Risk::max),
            overview: judgement.overview,
            usage: criteria.iter().map(|result| result.usage).sum(),
            criteria,
            disabled: disabled
                .map(|c| DisabledCriterion {
                    id: c.id,
                    title: c.title.clone(),
                    scope: c.scope.path().to_owned(),
                })
                .collect(),
            findings,
            suggested_reviewers: judgement.reviewers,
            suggested_labels: judgement
                .existing_labels
                .into_iter()
                .filter(is_suggested)
                .collect(),
            coverage: judgement.coverage,
            outage: judgement.outage && !complete,
            notices: judgement.notices,
        }
    }

    /// The review of a run that ended early: every check is `error`, with `cause`.
    pub fn unfinished(effective: &Effective, commit_sha: Option<CommitSha>, cause: &str) -> Self {
        let verdicts: BTreeMap<_, _> = effective
            .enabled_criteria()
            .map(|c| (c.id, unjudged(cause)))
            .collect();
        Self::conclude(
            effective,
            Judgement {
                commit_sha,
                verdicts,
                ..Judgement::default()
            },
        )
    }

    /// These results, unless the head has moved: they belong to one commit.
    pub fn for_head(&self, head: &CommitSha) -> Option<&Self> {
        (self.commit_sha.as_ref() == Some(head)).then_some(self)
    }

    /// The same verdicts without any text that may draw on confidential systems, for a public repository.
    pub fn without_confidential_text(mut self) -> Self {
        const WITHHELD: &str = "The details draw on internal systems, so they are not shown here.";
        for result in self
            .criteria
            .iter_mut()
            .filter(|result| result.confidential)
        {
            (self.overview, self.coverage.lookups) = Default::default();
            if result.status != Status::Success {
                WITHHELD.clone_into(&mut result.summary);
            }
            for finding in self
                .findings
                .iter_mut()
                .filter(|finding| finding.criterion_id == result.id)
            {
                finding.message = Text::new(WITHHELD).unwrap_or_else(|| result.title.clone());
                finding.replacement = None;
            }
        }
        self
    }

    /// The worst status among the checks that do not pass; `None` when there are no checks.
    pub fn outcome(&self) -> Option<Status> {
        self.criteria
            .iter()
            .map(|result| {
                if result.passes() {
                    Status::Success
                } else {
                    result.status
                }
            })
            .max()
    }

    /// The result of one criterion.
    pub fn result(&self, id: CriterionId) -> Option<&CriterionResult> {
        self.criteria.iter().find(|result| result.id == id)
    }

    /// Each finding with its fingerprint, which no other finding here has.
    pub fn fingerprinted(&self) -> impl Iterator<Item = (&Finding, Fingerprint)> {
        let identified = self.findings.iter().zip(identities(self.findings.iter()));
        identified
            .map(|(finding, identity)| (finding, Fingerprint::of(finding.criterion_id, &identity)))
    }
}

fn unjudged(cause: &str) -> Verdict {
    Verdict {
        gaps: vec![Gap {
            cause: cause.to_owned(),
            paths: vec![],
        }],
        ..Verdict::default()
    }
}

fn by_place(a: &Finding, b: &Finding) -> std::cmp::Ordering {
    (&a.path, a.lines, a.side, a.criterion_id).cmp(&(&b.path, b.lines, b.side, b.criterion_id))
}
