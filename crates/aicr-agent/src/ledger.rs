//! Collects what the steps of a review come up with.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{
    Coverage, CriterionId, Finding, Gap, Judgement, Reviewer, Risk, Skipped, Usage, Verdict,
};
use serde::{Deserialize, Serialize};

use crate::{claim::Claim, plan::Plan};

#[derive(Debug, Clone, Default)]
pub(crate) struct Ledger {
    pub findings: Vec<Finding>,
    /// Confirmed by the model.
    pub claims: Vec<Claim>,
    /// Left for the conclusion to settle.
    pub questions: Vec<Claim>,
    /// What a piece does, by its document and first line.
    pub notes: BTreeMap<(usize, usize), String>,
    pub overview: Option<Overview>,
    pub usage: BTreeMap<CriterionId, Usage>,
    pub lookups: BTreeSet<String>,
    /// Criteria that were judged with the help of MCP tools.
    pub confidential: BTreeSet<CriterionId>,
    pub outage: bool,
    pub notices: Vec<String>,
    /// For each criterion and cause, the files left unread.
    gaps: BTreeMap<CriterionId, BTreeMap<String, BTreeSet<String>>>,
}

/// The model's view of the change as a whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Overview {
    pub text: String,
    pub risk: Risk,
    pub labels: Vec<String>,
}

impl Ledger {
    pub fn gap(&mut self, criterion: CriterionId, cause: &str, path: Option<&str>) {
        self.gaps
            .entry(criterion)
            .or_default()
            .entry(cause.to_owned())
            .or_default()
            .extend(path.map(str::to_owned));
    }

    pub fn into_judgement(mut self, plan: &Plan<'_>, reviewers: Vec<Reviewer>) -> Judgement {
        let mut verdicts = BTreeMap::new();
        let mut unread = BTreeMap::new();
        for id in plan.criteria.keys() {
            let (files_read, files_left_out) = plan.counts.get(id).copied().unwrap_or_default();
            let mut gaps = vec![];
            for (cause, paths) in self.gaps.remove(id).unwrap_or_default() {
                // The cause itself may quote a confidential system.
                let reason = if self.confidential.contains(id) {
                    "not judged in full"
                } else {
                    &cause
                };
                paths.iter().for_each(|path| {
                    _ = unread
                        .entry(path.clone())
                        .or_insert_with(|| reason.to_owned())
                });
                let is_everything = paths.len() > 1 && paths.len() >= files_read;
                gaps.push(Gap {
                    cause,
                    paths: paths.into_iter().filter(|_| !is_everything).collect(),
                });
            }
            let (usage, confidential) = (
                self.usage.remove(id).unwrap_or_default(),
                self.confidential.contains(id),
            );
            verdicts.insert(
                *id,
                Verdict {
                    findings: vec![],
                    gaps,
                    files_read,
                    files_left_out,
                    usage,
                    confidential,
                },
            );
        }
        let judged = self
            .claims
            .iter()
            .filter_map(|claim| Some(claim.to_finding(plan.documents.get(claim.document)?)));
        for finding in self.findings.into_iter().chain(judged) {
            verdicts
                .entry(finding.criterion_id)
                .or_insert_with(Verdict::default)
                .findings
                .push(finding);
        }

        let mut coverage = Coverage {
            lookups: self.lookups.into_iter().collect(),
            ..Coverage::default()
        };
        for path in plan.change.files.iter().map(|file| file.path.clone()) {
            match unread
                .remove(&path)
                .or_else(|| plan.skipped.get(path.as_str()).cloned())
            {
                Some(reason) => coverage.skipped.push(Skipped { path, reason }),
                None => coverage.reviewed.push(path),
            }
        }
        let risk = self.overview.as_ref().map(|overview| overview.risk);
        let (overview, labels) = self
            .overview
            .map(|overview| (overview.text, overview.labels))
            .unwrap_or_default();
        Judgement {
            commit_sha: plan
                .change
                .snapshot
                .as_ref()
                .and_then(|snapshot| snapshot.head_commit().cloned()),
            verdicts,
            overview,
            risk: if plan.documents.is_empty() {
                Some(Risk::Low)
            } else {
                risk
            },
            reviewers,
            labels,
            existing_labels: plan.change.labels.clone(),
            coverage,
            outage: self.outage,
            notices: plan.notices.iter().cloned().chain(self.notices).collect(),
        }
    }
}
