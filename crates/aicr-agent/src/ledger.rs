//! Collects what the steps of a review come up with.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{
    Coverage, CriterionId, Gap, Judgement, Reviewer, Risk, Skipped, Usage, Verdict,
};

use crate::anchor::elsewhere;
use crate::claim::{Claim, Places, criteria_of};
use crate::conversation::evidence::Evidence;
use crate::conversation::prompt::Notes;
use crate::judge::outcome::Overview;
use crate::plan::Plan;
use crate::plan::gaps::Gaps;
use crate::stored::habit::Conversations;

#[derive(Debug, Clone, Default)]
pub(crate) struct Ledger {
    /// Found by the model.
    pub confirmed: Vec<Confirmed>,
    /// Left for the conclusion to settle.
    pub questions: Vec<Claim>,
    pub notes: Notes,
    pub overview: Option<Overview>,
    pub usage: BTreeMap<CriterionId, Usage>,
    pub conversations: Conversations,
    pub lookups: BTreeSet<String>,
    /// Criteria that were judged with the help of MCP tools.
    pub confidential: BTreeSet<CriterionId>,
    pub outage: bool,
    notices: Vec<String>,
    /// Where the model's findings are.
    flagged: Places,
    pub gaps: Gaps,
}

/// The findings of one conversation, and what they rest on.
#[derive(Debug, Clone)]
pub(crate) struct Confirmed {
    pub findings: Vec<Claim>,
    pub evidence: Evidence,
    /// Set for earlier findings that stand only because this review could not check them.
    pub is_unchecked: bool,
}

impl Ledger {
    /// Starts with what the plan has decided.
    pub fn new(plan: &Plan<'_>) -> Self {
        Self {
            gaps: plan.gaps.clone(),
            ..Self::default()
        }
    }

    pub fn has_gap(&self, criterion: CriterionId) -> bool {
        self.gaps.of(criterion).is_some()
    }

    pub fn enter_findings(&mut self, findings: Vec<Claim>, evidence: Evidence) {
        self.enter(Confirmed {
            findings,
            evidence,
            is_unchecked: false,
        });
    }

    /// For earlier findings that the next review should check in this one's place.
    pub fn enter_unchecked(&mut self, findings: Vec<Claim>, evidence: Evidence) {
        self.enter(Confirmed {
            findings,
            evidence,
            is_unchecked: true,
        });
    }

    /// A place that another conversation has already reported is not entered again.
    fn enter(&mut self, mut group: Confirmed) {
        self.enter_evidence(&criteria_of(&group.findings), &group.evidence);
        group
            .findings
            .retain(|finding| !self.has_finding_at(finding));
        self.flagged.add(&group.findings);
        if !group.findings.is_empty() {
            self.confirmed.push(group);
        }
    }

    pub fn has_finding_at(&self, place: &Claim) -> bool {
        self.flagged.overlap(place)
    }

    pub fn finding_at(&self, place: &Claim) -> Option<&Claim> {
        let mut findings = self.confirmed.iter().flat_map(|group| &group.findings);
        findings.find(|finding| finding.overlaps(place))
    }

    pub fn remove_finding(&mut self, claim: &Claim) {
        self.flagged = Places::default();
        for group in &mut self.confirmed {
            group.findings.retain(|finding| finding != claim);
            self.flagged.add(&group.findings);
        }
    }

    /// Each finding at the place of `earlier` becomes at least as severe as that.
    pub fn raise_severity(&mut self, earlier: &Claim) {
        let findings = self.confirmed.iter_mut().flat_map(|it| &mut it.findings);
        for finding in findings.filter(|finding| finding.overlaps(earlier)) {
            finding.severity = finding.severity.max(earlier.severity);
        }
    }

    pub fn enter_evidence(&mut self, criteria: &BTreeSet<CriterionId>, evidence: &Evidence) {
        self.lookups.extend(evidence.lookups());
        if evidence.is_without_tools {
            self.notice("This model takes no tools, so it judged from the diff alone.".to_owned());
        }
        if evidence.is_confidential {
            self.confidential.extend(criteria);
        }
    }

    /// Shares `usage` out evenly.
    pub fn charge(&mut self, criteria: &BTreeSet<CriterionId>, usage: Usage) {
        for (id, share) in criteria.iter().zip(usage.shares(criteria.len())) {
            let spent = self.usage.entry(*id).or_default();
            *spent = *spent + share;
        }
    }

    pub fn notice(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn into_judgement(self, plan: &Plan<'_>, reviewers: Vec<Reviewer>) -> Judgement {
        let mut verdicts: BTreeMap<_, _> = plan
            .criteria
            .keys()
            .map(|id| (*id, self.verdict_without_findings(plan, *id)))
            .collect();
        let mut findings = plan.pattern_findings.clone();
        let claims = self.confirmed.iter().flat_map(|group| &group.findings);
        findings.extend(claims.filter_map(|claim| {
            let document = plan.documents.find(&claim.path, claim.criterion)?;
            let mut finding = claim.to_finding(document);
            finding.message = elsewhere::message_with_places(plan, claim);
            Some(finding)
        }));
        for finding in findings {
            let verdict = verdicts.entry(finding.criterion_id).or_default();
            verdict.findings.push(finding);
        }

        let snapshot = plan.change.snapshot.as_ref();
        let mut judgement = Judgement {
            commit_sha: snapshot.and_then(|snapshot| snapshot.head_commit().cloned()),
            verdicts,
            reviewers,
            existing_labels: plan.change.labels.clone(),
            coverage: self.coverage(plan),
            outage: self.outage,
            notices: [plan.notices.clone(), self.notices].concat(),
            ..Judgement::default()
        };
        if let Some(overview) = self.overview {
            judgement.overview = overview.text;
            judgement.risk = Some(overview.risk);
            judgement.labels = overview.labels;
        } else if plan.documents.to_judge().next().is_none() {
            judgement.risk = Some(Risk::Low);
        }
        judgement
    }

    fn verdict_without_findings(&self, plan: &Plan<'_>, id: CriterionId) -> Verdict {
        let counts = plan.counts.get(&id).copied().unwrap_or_default();
        let gap = |(cause, paths): (&String, &BTreeSet<String>)| {
            // A gap with no paths is about all of the criterion's files.
            let is_everything = paths.len() > 1 && paths.len() >= counts.to_read;
            let paths = if is_everything {
                vec![]
            } else {
                paths.iter().cloned().collect()
            };
            Gap {
                cause: cause.clone(),
                paths,
            }
        };
        Verdict {
            findings: vec![],
            gaps: self.gaps.of(id).into_iter().flatten().map(gap).collect(),
            files_read: counts.to_read,
            files_left_out: counts.left_out,
            covers_nothing: counts.to_read == 0,
            usage: self.usage.get(&id).copied().unwrap_or_default(),
            confidential: self.confidential.contains(&id),
        }
    }

    fn coverage(&self, plan: &Plan<'_>) -> Coverage {
        let mut unread: BTreeMap<&str, &str> = BTreeMap::new();
        for (id, causes) in self.gaps.iter() {
            for (cause, paths) in causes {
                // The cause itself may quote a confidential system.
                let reason = if self.confidential.contains(id) {
                    "not judged in full"
                } else {
                    cause
                };
                for path in paths {
                    unread.entry(path).or_insert(reason);
                }
            }
        }
        let mut coverage = Coverage {
            lookups: self.lookups.iter().cloned().collect(),
            ..Coverage::default()
        };
        for file in &plan.change.files {
            let path = file.path.as_str();
            let by_policy = plan.skipped.get(path).map(String::as_str);
            match unread.get(path).copied().or(by_policy) {
                Some(reason) => coverage.skipped.push(Skipped {
                    path: path.to_owned(),
                    reason: reason.to_owned(),
                }),
                None => {
                    coverage.reviewed.push(path.to_owned());
                    coverage
                        .abridged
                        .extend(plan.abridged.get(path).map(|parts| Skipped {
                            path: path.to_owned(),
                            reason: format!("read without {}", parts.join(" and ")),
                        }));
                }
            }
        }
        coverage
    }
}
