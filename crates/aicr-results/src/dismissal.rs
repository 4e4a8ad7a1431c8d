//! Setting one finding aside.

use std::collections::{BTreeMap, BTreeSet};

use aicr_settings::Text;
use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::fingerprint::Fingerprint;
use crate::review::Review;
use crate::trail::{Flagged, Site, Trail};

/// Who dismissed a finding, why and when.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Dismissal {
    /// Their login.
    pub by: Text,
    /// Their reason.
    pub reason: Text,
    /// Unix milliseconds.
    pub at: i64,
    /// The number of the pull request on which they did so, if that is another one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<u64>,
}

/// A dismissal, with the code that its giver was looking at. It covers that and nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dismissed {
    pub(crate) flagged: Flagged,
    pub(crate) dismissal: Dismissal,
    /// The giver's login on the forge, so that it never covers a pull request of their own.
    pub(crate) forge_login: String,
}

impl Dismissed {
    /// The finding that it is about.
    pub fn finding(&self) -> Fingerprint {
        self.flagged.id
    }

    /// Set if it also holds for the same code in later pull requests.
    pub fn site(&self) -> Option<&Site> {
        self.flagged.site.as_ref()
    }

    /// Who gave it, why and when.
    pub fn dismissal(&self) -> &Dismissal {
        &self.dismissal
    }
}

/// The dismissals of a pull request that nobody has taken back, each finding's from the oldest on.
pub(crate) type Dismissals = BTreeMap<Fingerprint, Vec<Dismissed>>;

impl Review {
    /// Whether `finding` fails its criterion, and that is bypassable.
    pub fn is_dismissible(&self, finding: &Finding) -> bool {
        let result = self.result(finding.criterion_id);
        finding.stands() && result.is_some_and(|result| result.bypassable)
    }

    /// Gives each finding the newest of `dismissals` that is for its code, which `trail` tells.
    pub(crate) fn apply_dismissals(&mut self, dismissals: &Dismissals, trail: &Trail) {
        if dismissals.is_empty() {
            return;
        }
        let mut holding = BTreeMap::new();
        for now in trail.flagged() {
            let mut given = dismissals.get(&now.id).into_iter().flatten();
            if let Some(given) = given.rfind(|given| given.flagged.covers(&now))
                && self
                    .result(now.id.criterion_id)
                    .is_some_and(|it| it.bypassable)
            {
                holding.insert(now.id, &given.dismissal);
            }
        }
        let mut changed = BTreeSet::new();
        for finding in self.0.findings.iter_mut().filter(|it| !it.note) {
            if let Some(dismissal) = finding.id.and_then(|id| holding.remove(&id)) {
                finding.dismissal = Some(dismissal.clone());
                changed.insert(finding.criterion_id);
            }
        }
        self.restate(&changed);
    }
}
