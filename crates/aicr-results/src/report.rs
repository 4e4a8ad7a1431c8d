//! Results and overviews that an outside agent reports.

use std::collections::{BTreeMap, BTreeSet};

use aicr_inherit::Effective;
use aicr_settings::{CriterionId, Problem, Refusal};
use serde::{Deserialize, Serialize};

use crate::{commit::CommitSha, result::Status, review::Review, risk::Risk};

/// Results for some of a commit's criteria. They need no findings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// The commit that was judged.
    pub commit_sha: CommitSha,
    /// The reporter's name for its run.
    #[serde(default)]
    pub agent_run_id: String,
    /// At least one.
    #[cfg_attr(feature = "schemars", schemars(length(min = 1)))]
    pub criteria_results: Vec<ReportedResult>,
}

/// One reported result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
    /// The review of `head` once these results have overwritten those of `stored`, whose findings
    /// and bypasses stay. Criteria with no result in either are `error`, and a result for a
    /// disabled criterion gives no check.
    pub fn apply(
        &self,
        effective: &Effective,
        head: &CommitSha,
        stored: Option<&Review>,
    ) -> Result<Review, Refusal> {
        self.validate(effective, head)?;
        let unreported = unreported(effective, head);
        let review = match stored.and_then(|stored| stored.for_head(head)) {
            Some(stored) => with_criteria_of(stored.clone(), unreported),
            None => unreported,
        };
        let reported = self.criteria_results.iter().map(|it| (it.id, it));
        Ok(overruled(review, &reported.collect()))
    }

    pub(crate) fn validate(&self, effective: &Effective, head: &CommitSha) -> Result<(), Refusal> {
        let mut problems = vec![];
        if self.commit_sha != *head {
            let message = format!("is not the head, which is `{head}`");
            problems.push(Problem::new("commit_sha", message));
        }
        if self.criteria_results.is_empty() {
            let message = "needs at least one result";
            problems.push(Problem::new("criteria_results", message));
        }
        let mut unused: BTreeSet<_> = effective.criteria.iter().map(|it| it.id).collect();
        for (index, result) in self.criteria_results.iter().enumerate() {
            if !unused.remove(&result.id) {
                let place = format!("criteria_results[{index}].id");
                let message = format!(
                    "`{}` is given twice, or is not a criterion of {}",
                    result.id, effective.scope
                );
                problems.push(Problem::new(place, message));
            }
        }
        Refusal::unless_empty(problems)
    }
}

/// What reported results are put on when we have none of our own.
pub(crate) fn unreported(effective: &Effective, head: &CommitSha) -> Review {
    Review::unfinished(effective, Some(head.clone()), "not reported yet")
}

/// The review with the `reported` results in place of its own.
pub(crate) fn overruled(
    review: Review,
    reported: &BTreeMap<CriterionId, &ReportedResult>,
) -> Review {
    let mut fields = review.0;
    for result in &mut fields.criteria {
        if let Some(report) = reported.get(&result.id) {
            result.overrule(report.status, &report.summary);
        }
    }
    Review::consistent(fields)
}

/// The settings may have changed since `stored` was made, and `today` has their criteria.
fn with_criteria_of(stored: Review, today: Review) -> Review {
    let mut fields = stored.0;
    let mut earlier: BTreeMap<_, _> = fields.criteria.drain(..).map(|it| (it.id, it)).collect();
    for result in today.0.criteria {
        fields
            .criteria
            .push(earlier.remove(&result.id).unwrap_or(result));
    }
    let findings = &mut fields.findings;
    findings.retain(|finding| !earlier.contains_key(&finding.criterion_id));
    // The overview stays, and it takes a confidential result to keep that from the public.
    if earlier.values().any(|dropped| dropped.confidential) {
        for result in &mut fields.criteria {
            result.confidential = true;
        }
    }
    Review::consistent(fields)
}

/// The description of a change, which outlives its commit and is then stale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
}
