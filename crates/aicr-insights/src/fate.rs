//! What became of one finding.

use aicr_results::{CriterionResult, Dismissal, Ending, Finding, Fingerprint, Severity, Stage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each finding that was raised has exactly one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It stands on an open pull request, or no review has looked at it again.
    Open,
    /// Its code changed, and a complete review no longer finds it.
    Fixed,
    Dismissed,
    /// It stands, and its check was bypassed.
    Bypassed,
    /// It stood when its pull request was merged, or was found afterwards.
    MergedUnfixed,
    /// Someone questioned it, and code was found that shows it to be wrong.
    Refuted,
    /// It is no longer found although its code is the same, as when its criterion was narrowed.
    Withdrawn,
    /// Its pull request was closed unmerged.
    Abandoned,
}

impl Fate {
    pub const ALL: [Self; 8] = [
        Self::Fixed,
        Self::Dismissed,
        Self::Refuted,
        Self::Bypassed,
        Self::MergedUnfixed,
        Self::Open,
        Self::Withdrawn,
        Self::Abandoned,
    ];

    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Fixed => "fixed",
            Self::Dismissed => "dismissed",
            Self::Bypassed => "bypassed",
            Self::MergedUnfixed => "merged_unfixed",
            Self::Refuted => "refuted",
            Self::Withdrawn => "withdrawn",
            Self::Abandoned => "abandoned",
        }
    }
}

/// Who dismissed a finding or bypassed its check, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub by: String,
    pub reason: String,
}

impl Decision {
    fn new(by: &str, reason: &str) -> Self {
        Self {
            by: by.to_owned(),
            reason: reason.to_owned(),
        }
    }
}

/// A finding that failed its criterion at some time, as it was last seen. A note is none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Raised {
    #[schemars(with = "String")]
    pub id: Fingerprint,
    /// When it was first seen, in Unix milliseconds.
    pub raised: i64,
    /// Such as `src/app.py:12-14`.
    pub place: String,
    pub severity: Severity,
    pub message: String,
    pub fate: Fate,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
}

impl Raised {
    /// One that the results have now, under `result`.
    pub(crate) fn found(
        id: Fingerprint,
        finding: &Finding,
        result: &CriterionResult,
        stage: Stage,
        raised: i64,
    ) -> Self {
        let decision = |by: &str, reason: &str| Some(Decision::new(by, reason));
        let (fate, decision) = match (&finding.dismissal, &result.bypass, stage) {
            _ if finding.note => (Fate::Withdrawn, None),
            (Some(it), _, _) => (Fate::Dismissed, decision(&it.by, &it.reason)),
            (_, Some(it), _) => (Fate::Bypassed, decision(&it.by, &it.reason)),
            (_, _, Stage::Merged) => (Fate::MergedUnfixed, None),
            (_, _, Stage::Closed) => (Fate::Abandoned, None),
            (_, _, Stage::Open | Stage::Draft) => (Fate::Open, None),
        };
        Self {
            id,
            raised,
            place: finding.place(),
            severity: finding.severity,
            message: finding.message.to_string(),
            fate,
            decision,
        }
    }

    /// For one that the results lack. With no `ending`, it may still stand. Gives `None` if it goes
    /// on as another finding, which counts in its place.
    pub(crate) fn unfound(
        &self,
        ending: Option<Ending>,
        dismissal: Option<&Dismissal>,
        stage: Stage,
    ) -> Option<Self> {
        // A false alarm does not become a catch when its code is rewritten, even in several steps.
        if let Some(Dismissal { by, reason, .. }) = dismissal {
            return Some(Self {
                fate: Fate::Dismissed,
                decision: Some(Decision::new(by, reason)),
                ..self.clone()
            });
        }
        let fate = match (ending, self.fate) {
            (Some(Ending::Moved), _) => return None,
            (Some(Ending::Fixed), _) => Fate::Fixed,
            (Some(Ending::Refuted), _) => Fate::Refuted,
            (Some(Ending::Withdrawn), _) => Fate::Withdrawn,
            (None, Fate::Open | Fate::Abandoned | Fate::Dismissed) => match stage {
                Stage::Closed => Fate::Abandoned,
                _ => Fate::Open,
            },
            (None, _) => return Some(self.clone()),
        };
        Some(Self {
            fate,
            decision: None,
            ..self.clone()
        })
    }
}
