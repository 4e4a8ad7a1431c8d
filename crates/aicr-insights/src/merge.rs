//! What held for each criterion when a pull request was merged.

use std::ops::Not;

use aicr_results::{
    Bypass, CommitSha, CriterionId, CriterionResult, Dismissal, Effective, Review, Status, Text,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// From best to worst.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    /// Someone let it pass, although it had failed or had no verdict.
    Bypassed,
    /// It had no verdict for the merged head. One that came after the merge does not count.
    NeverJudged,
    Failed,
}

impl Outcome {
    pub const ALL: [Self; 4] = [
        Self::Passed,
        Self::Failed,
        Self::Bypassed,
        Self::NeverJudged,
    ];

    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Bypassed => "bypassed",
            Self::NeverJudged => "never_judged",
            Self::Failed => "failed",
        }
    }
}

/// A merged pull request, and what held at that moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Merge {
    pub repo_path: String,
    pub number: u64,
    pub title: String,
    pub author: String,
    pub url: String,
    pub target_branch: String,
    /// The head that was merged.
    pub source_sha: CommitSha,
    /// In Unix milliseconds.
    pub merged: i64,
    pub criteria: Vec<Held>,
}

impl Merge {
    /// With no criterion at all, nothing judged it.
    pub fn worst_outcome(&self) -> Outcome {
        let outcomes = self.criteria.iter().map(|held| held.outcome);
        outcomes.max().unwrap_or(Outcome::NeverJudged)
    }
}

/// One criterion at one merge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Held {
    pub id: CriterionId,
    pub title: Text,
    /// The path of the scope that supplied it.
    pub scope: String,
    /// Whether its check passed whatever the outcome.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub advisory: bool,
    pub outcome: Outcome,
    /// That of its result; empty if it had none.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bypass: Option<Bypass>,
    /// The findings that failed nothing because someone had dismissed them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dismissed: Vec<DismissedFinding>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DismissedFinding {
    /// Such as `src/app.py:12-14`.
    pub place: String,
    #[serde(flatten)]
    pub dismissal: Dismissal,
}

impl Held {
    /// One for each of the `results` that the merged head had, and for each enabled criterion that
    /// they lack.
    pub fn at_merge(effective: &Effective, results: Option<&Review>) -> Vec<Self> {
        let mut held = vec![];
        if let Some(review) = results {
            held.extend(review.criteria.iter().map(|it| Self::of_result(it, review)));
        }
        for criterion in effective.enabled_criteria() {
            if results.is_none_or(|review| review.result(criterion.id).is_none()) {
                held.push(Self {
                    id: criterion.id,
                    title: criterion.title.clone(),
                    scope: criterion.scope.path().to_owned(),
                    advisory: criterion.advisory,
                    outcome: Outcome::NeverJudged,
                    summary: String::new(),
                    bypass: None,
                    dismissed: vec![],
                });
            }
        }
        held
    }

    fn of_result(result: &CriterionResult, review: &Review) -> Self {
        let mut dismissed = vec![];
        for finding in &review.findings {
            if finding.criterion_id == result.id
                && let Some(dismissal) = finding.dismissal.clone()
            {
                let place = finding.place();
                dismissed.push(DismissedFinding { place, dismissal });
            }
        }
        Self {
            id: result.id,
            title: result.title.clone(),
            scope: result.scope.clone(),
            advisory: result.advisory,
            outcome: match (result.status, &result.bypass) {
                (Status::Success, _) => Outcome::Passed,
                (_, Some(_)) => Outcome::Bypassed,
                (Status::Failure, None) => Outcome::Failed,
                (Status::Error, None) => Outcome::NeverJudged,
            },
            summary: result.summary.clone(),
            bypass: result.bypass.clone(),
            dismissed,
        }
    }
}
