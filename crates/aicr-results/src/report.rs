//! Results and overviews that an outside agent reports.

use std::collections::{BTreeMap, BTreeSet};

use aicr_inherit::Effective;
use aicr_settings::{CriterionId, Problem, Refusal};
use serde::{Deserialize, Serialize};

use crate::{CommitSha, CriterionResult, Review, Risk, Status};

/// Results for some of a commit's criteria. They need no findings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// The commit that was judged.
    pub commit_sha: CommitSha,
    /// The reporter's name for its run.
    #[serde(default)]
    pub agent_run_id: String,
    /// At least one.
    pub criteria_results: Vec<ReportedResult>,
}

/// One reported result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReportedResult {
    /// The criterion.
    pub id: CriterionId,
    /// How it came out.
    pub status: Status,
    /// One line that stands on its own.
    #[serde(default)]
    pub summary: String,
}

impl Report {
    /// The review of `head` once these results have overwritten those of `stored`. Criteria with no
    /// result in either are `error`, and a result for a disabled criterion gives no check.
    pub fn apply(
        &self,
        effective: &Effective,
        head: &CommitSha,
        stored: Option<&Review>,
    ) -> Result<Review, Refusal> {
        self.validate(effective, head)?;
        let unreported = Review::unfinished(effective, Some(head.clone()), "not reported yet");
        let mut review = stored
            .and_then(|stored| stored.for_head(head))
            .unwrap_or(&unreported)
            .clone();
        let reported: BTreeMap<_, _> = self
            .criteria_results
            .iter()
            .map(|result| (result.id, result))
            .collect();
        let results = effective
            .enabled_criteria()
            .zip(unreported.criteria)
            .map(
                |(criterion, unreported)| match reported.get(&criterion.id) {
                    Some(result) => CriterionResult::new(criterion, result.status, &result.summary),
                    None => review.result(criterion.id).cloned().unwrap_or(unreported),
                },
            )
            .collect();
        let earlier = std::mem::replace(&mut review.criteria, results);
        // The overview stays, and it is a confidential result that keeps it from the public.
        let confidential: BTreeSet<_> = earlier
            .iter()
            .filter(|result| result.confidential)
            .map(|result| result.id)
            .collect();
        let is_any_dropped = confidential.iter().any(|id| review.result(*id).is_none());
        for result in &mut review.criteria {
            result.confidential = is_any_dropped || confidential.contains(&result.id);
        }
        let kept: BTreeSet<_> = review
            .criteria
            .iter()
            .map(|r| r.id)
            .filter(|id| !reported.contains_key(id))
            .collect();
        review
            .findings
            .retain(|finding| kept.contains(&finding.criterion_id));
        if review.criteria.iter().any(|result| !result.complete) {
            review.risk = review.risk.max(Risk::Medium);
        }
        Ok(review)
    }

    fn validate(&self, effective: &Effective, head: &CommitSha) -> Result<(), Refusal> {
        let mut problems = vec![];
        if self.commit_sha != *head {
            problems.push(Problem::new(
                "commit_sha",
                format!("is not the head, which is `{head}`"),
            ));
        }
        if self.criteria_results.is_empty() {
            problems.push(Problem::new(
                "criteria_results",
                "needs at least one result",
            ));
        }
        let mut open: BTreeSet<_> = effective
            .criteria
            .iter()
            .map(|criterion| criterion.id)
            .collect();
        for (index, ReportedResult { id, .. }) in self.criteria_results.iter().enumerate() {
            if !open.remove(id) {
                let message = format!(
                    "`{id}` is given twice, or is not a criterion of {}",
                    effective.scope
                );
                problems.push(Problem::new(
                    format!("criteria_results[{index}].id"),
                    message,
                ));
            }
        }
        Refusal::unless_empty(problems)
    }
}

/// The description of a change, which outlives its commit and is then stale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overview {
    /// The commit that it describes.
    pub commit_sha: CommitSha,
    /// What the change does.
    #[serde(default)]
    pub content: String,
    /// `None` while the review runs.
    #[serde(default)]
    pub risk: Option<Risk>,
}

impl Overview {
    /// Whether the head has moved since.
    pub fn is_stale(&self, head: &CommitSha) -> bool {
        self.commit_sha != *head
    }

    /// The risk to show for a pull request: none while a review runs or once the head has moved.
    pub fn risk_at(&self, head: &CommitSha) -> Option<Risk> {
        self.risk.filter(|_| !self.is_stale(head))
    }
}
