//! What comes of one task. Its JSON is stored.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CriterionId, Risk};
use serde::{Deserialize, Serialize};

use crate::claim::Claim;
use crate::conversation::evidence::Evidence;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// Confirmed by a second conversation.
    pub findings: Vec<Claim>,
    /// Cross-checks that the pieces call for.
    pub questions: Vec<Claim>,
    /// What a file does, by its path.
    pub notes: BTreeMap<String, String>,
    pub overview: Option<Overview>,
    pub evidence: Evidence,
    /// Criteria without a verdict, and why. An error is never stored.
    #[serde(skip)]
    pub unsettled: BTreeMap<CriterionId, String>,
}

/// The model's view of the change as a whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Overview {
    pub text: String,
    pub risk: Risk,
    pub labels: Vec<String>,
}

impl Outcome {
    /// Forgets what it says about any other criterion.
    pub fn retain_criteria(&mut self, criteria: &BTreeSet<CriterionId>) {
        let is_kept = |claim: &Claim| criteria.contains(&claim.criterion);
        self.findings.retain(is_kept);
        self.questions.retain(is_kept);
    }
}
