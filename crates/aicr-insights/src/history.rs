//! All that one pull request adds to the insights.
//!
//! It holds states and not events. So a re-run, a retry or an outage changes nothing in it but the
//! cost.

use std::collections::BTreeMap;

use aicr_results::{CriterionId, Ending, Fingerprint, Money, Review, Stage, Status, Usage, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::counts::{Counts, Measure};
use crate::fate::{Fate, Raised};

/// In milliseconds.
pub const DAY: i64 = 24 * 3_600 * 1_000;

/// By criterion, and by the day since the Unix epoch.
pub type Tallies = BTreeMap<(CriterionId, i64), Counts>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct History {
    pub checks: BTreeMap<CriterionId, Check>,
    pub findings: BTreeMap<Fingerprint, Raised>,
}

/// How one criterion has fared on one pull request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    /// When it was last worked on, in Unix milliseconds.
    pub updated: i64,
    /// Whether it has ever had a verdict.
    pub is_judged: bool,
    /// Whether a verdict has ever cost tokens, which it does only if a file concerns the criterion.
    pub was_read: bool,
    /// Whether it has had a finding, or an outside agent's failure stands.
    pub has_failed: bool,
    /// Whether its newest result is no verdict.
    pub is_errored: bool,
    /// Whether a finding was fixed, and no other still stands.
    pub is_mended: bool,
    pub is_bypassed: bool,
    /// The summary of its newest result.
    pub summary: String,
    /// Those of all reviews, finished or not, and of all answered questions.
    pub tokens: u64,
    /// Those of `tokens` whose model had no prices.
    pub unpriced_tokens: u64,
    pub cost_usd: Money,
}

impl History {
    /// Brings it up to date with `view`.
    pub fn follow(&mut self, view: &View, stage: Stage, now: i64) {
        self.follow_findings(view, stage, now);
        let Some(results) = &view.results else {
            return;
        };
        let mut fates: BTreeMap<CriterionId, Vec<Fate>> = BTreeMap::new();
        for raised in self.findings.values() {
            let of_criterion = fates.entry(raised.id.criterion_id).or_default();
            of_criterion.push(raised.fate);
        }
        for result in &results.criteria {
            let fates = fates.remove(&result.id).unwrap_or_default();
            let is_gone =
                |fate: &Fate| matches!(fate, Fate::Fixed | Fate::Refuted | Fate::Withdrawn);
            let check = self.check(result.id, now);
            let has_verdict = result.status != Status::Error;
            check.is_judged |= has_verdict;
            check.was_read |= has_verdict && result.usage.total() > 0;
            check.has_failed = !fates.is_empty() || result.status == Status::Failure;
            check.is_errored = !has_verdict;
            check.is_mended = fates.contains(&Fate::Fixed) && fates.iter().all(is_gone);
            check.is_bypassed = result.bypass.is_some();
            check.summary = match &result.bypass {
                Some(bypass) => format!("Bypassed by {}: {}", bypass.by, bypass.reason),
                None => result.summary.clone(),
            };
        }
    }

    /// Notes some work on a criterion, even if it cost nothing.
    pub fn charge(&mut self, id: CriterionId, usage: Usage, now: i64) {
        let check = self.check(id, now);
        check.updated = check.updated.max(now);
        check.tokens = check.tokens.saturating_add(usage.total());
        match usage.cost_usd {
            Some(cost) => check.cost_usd = check.cost_usd + cost,
            None => check.unpriced_tokens = check.unpriced_tokens.saturating_add(usage.total()),
        }
    }

    /// A finding counts on the day when it was raised, and a pull request on the day when it was
    /// last worked on.
    pub fn tallies(&self) -> Tallies {
        let mut tallies = Tallies::new();
        let mut add = |id, time: i64, counts| {
            let sum: &mut Counts = tallies.entry((id, time / DAY)).or_default();
            *sum = *sum + counts;
        };
        for (id, check) in &self.checks {
            add(*id, check.updated, check.counts());
        }
        for (id, raised) in &self.findings {
            let one = Counts::from_fn(|it| (it == Measure::Findings(raised.fate)).into());
            add(id.criterion_id, raised.raised, one);
        }
        tallies
    }

    fn check(&mut self, id: CriterionId, now: i64) -> &mut Check {
        self.checks.entry(id).or_insert_with(|| Check {
            updated: now,
            ..Check::default()
        })
    }

    fn follow_findings(&mut self, view: &View, stage: Stage, now: i64) {
        let mut unfound = std::mem::take(&mut self.findings);
        let results = view.results.as_ref();
        for (finding, id) in results.into_iter().flat_map(Review::fingerprinted) {
            let known = unfound.remove(&id);
            // One that comes already dismissed from another pull request troubles nobody here.
            let is_inherited = finding.dismissal.iter().any(|it| it.pull_request.is_some());
            if is_inherited || (finding.note && known.is_none()) {
                continue;
            }
            if let Some(result) = results.and_then(|it| it.result(id.criterion_id)) {
                let raised = known.map_or(now, |known| known.raised);
                let found = Raised::found(id, finding, result, stage, raised);
                self.findings.insert(id, found);
            }
        }

        let endings = view.trail.endings();
        for (id, known) in unfound {
            let is_removed = results.is_some_and(|it| it.result(id.criterion_id).is_none());
            let ending = match endings.get(&id) {
                Some(ending) if is_removed => ending.or(Some(Ending::Withdrawn)),
                Some(ending) => *ending,
                // The trail forgets its oldest findings, and those keep the ending that they had.
                None if known.fate == Fate::Fixed => Some(Ending::Fixed),
                None if known.fate == Fate::Refuted => Some(Ending::Refuted),
                None => Some(Ending::Withdrawn),
            };
            let dismissal = view.dismissals_of(id).last().map(|it| it.dismissal());
            if let Some(raised) = known.unfound(ending, dismissal, stage) {
                self.findings.insert(id, raised);
            }
        }
    }
}

impl Check {
    pub fn counts(&self) -> Counts {
        let signed = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        Counts::from_fn(|measure| match measure {
            Measure::Judged => self.is_judged.into(),
            Measure::Failed => self.has_failed.into(),
            Measure::Errored => self.is_errored.into(),
            Measure::Mended => self.is_mended.into(),
            Measure::LetPass => self.is_bypassed.into(),
            Measure::Read => self.was_read.into(),
            Measure::Findings(_) => 0,
            Measure::Tokens => signed(self.tokens),
            Measure::UnpricedTokens => signed(self.unpriced_tokens),
            Measure::Microdollars => signed(self.cost_usd.micros()),
        })
    }
}
