//! What a criterion's counts suggest. Nothing here changes a setting.

use aicr_results::{Criterion, count};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::counts::{Counts, Measure};
use crate::fate::Fate;

const READY_FINDINGS: i64 = 10;
const READY_PULL_REQUESTS: i64 = 5;
const READY_FIXED_PERCENT: i64 = 80;
const READY_SET_ASIDE_PERCENT: i64 = 10;
const NOISY_FINDINGS: i64 = 5;
const NOISY_PERCENT: i64 = 30;
const IDLE_PULL_REQUESTS: i64 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    ReadyToBlock,
    DismissedTooOften,
    FoundNothing,
}

/// An edit to a criterion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    Block,
    MakeAdvisory,
    SwitchOff,
}

impl Advice {
    pub const ALL: [Self; 3] = [
        Self::ReadyToBlock,
        Self::DismissedTooOften,
        Self::FoundNothing,
    ];

    /// `counts` must cover all of the criterion's scope.
    pub fn on(criterion: &Criterion, counts: &Counts) -> Option<Self> {
        let fixed = counts.findings(Fate::Fixed);
        let wrong = counts.findings(Fate::Dismissed) + counts.findings(Fate::Refuted);
        let set_aside = wrong + counts.findings(Fate::Bypassed);
        let decided = fixed + set_aside + counts.findings(Fate::MergedUnfixed);
        let failed = counts.get(Measure::Failed);

        let is_noisy = wrong >= NOISY_FINDINGS && 100 * wrong >= NOISY_PERCENT * decided;
        let is_proven = decided >= READY_FINDINGS
            && failed >= READY_PULL_REQUESTS
            && 100 * fixed >= READY_FIXED_PERCENT * decided
            && 100 * set_aside <= READY_SET_ASIDE_PERCENT * decided;
        let is_idle = failed == 0 && counts.get(Measure::Read) >= IDLE_PULL_REQUESTS;
        if !criterion.enabled {
            None
        } else if is_noisy {
            Some(Self::DismissedTooOften)
        } else if is_proven && criterion.advisory {
            Some(Self::ReadyToBlock)
        } else {
            is_idle.then_some(Self::FoundNothing)
        }
    }

    /// `None` where only a new wording would help.
    pub fn remedy(self, criterion: &Criterion) -> Option<Remedy> {
        match self {
            Self::ReadyToBlock => Some(Remedy::Block),
            Self::DismissedTooOften => (!criterion.advisory).then_some(Remedy::MakeAdvisory),
            Self::FoundNothing => Some(Remedy::SwitchOff),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadyToBlock => "ready to block",
            Self::DismissedTooOften => "dismissed too often",
            Self::FoundNothing => "has found nothing",
        }
    }

    /// Such as `40 findings, 36 fixed, 1 dismissed, $11.00: ready to block`.
    pub fn sentence(self, counts: &Counts) -> String {
        let several = |number: i64, noun| count(number.unsigned_abs() as usize, noun);
        let mut evidence = match self {
            Self::FoundNothing => several(counts.get(Measure::Read), "pull request") + " read",
            _ => format!(
                "{}, {} fixed, {} dismissed",
                several(counts.raised(), "finding"),
                counts.findings(Fate::Fixed),
                counts.findings(Fate::Dismissed)
            ),
        };
        if counts.findings(Fate::Refuted) > 0 {
            evidence += &format!(", {} refuted", counts.findings(Fate::Refuted));
        }
        if let Some(cost) = counts.whole_cost() {
            evidence += &format!(", {cost}");
        }
        format!("{evidence}: {}", self.name())
    }

    /// When it is given. A finding is decided once it is fixed, dismissed, refuted, bypassed or
    /// merged unfixed.
    pub fn threshold(self) -> String {
        match self {
            Self::ReadyToBlock => format!(
                "It is advisory, has failed {READY_PULL_REQUESTS} pull requests or more, and has \
                 at least {READY_FINDINGS} decided findings. At least {READY_FIXED_PERCENT}% of \
                 those were fixed, and at most {READY_SET_ASIDE_PERCENT}% dismissed, refuted or \
                 bypassed."
            ),
            Self::DismissedTooOften => format!(
                "At least {NOISY_FINDINGS} findings were dismissed or refuted, and they are \
                 {NOISY_PERCENT}% or more of those that are decided."
            ),
            Self::FoundNothing => format!(
                "The model has read at least {IDLE_PULL_REQUESTS} pull requests for it, and none \
                 failed it. A guard against something rare and grave may still be worth its cost."
            ),
        }
    }
}

impl Remedy {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::MakeAdvisory => "make_advisory",
            Self::SwitchOff => "switch_off",
        }
    }

    pub fn apply<Id>(self, criterion: &mut Criterion<Id>) {
        match self {
            Self::Block => criterion.advisory = false,
            Self::MakeAdvisory => criterion.advisory = true,
            Self::SwitchOff => criterion.enabled = false,
        }
    }
}

#[cfg(test)]
mod tests {
    use aicr_results::CriterionId;

    use super::*;

    const FIXED: Measure = Measure::Findings(Fate::Fixed);
    const DISMISSED: Measure = Measure::Findings(Fate::Dismissed);
    const BYPASSED: Measure = Measure::Findings(Fate::Bypassed);
    const UNFIXED: Measure = Measure::Findings(Fate::MergedUnfixed);
    const OPEN: Measure = Measure::Findings(Fate::Open);
    const FAILED: Measure = Measure::Failed;

    fn counts(given: &[(Measure, i64)]) -> Counts {
        Counts::from_fn(|measure| given.iter().find(|it| it.0 == measure).map_or(0, |it| it.1))
    }

    fn advice(is_advisory: bool, given: &[(Measure, i64)]) -> Option<Advice> {
        let text = || "Text".parse().unwrap();
        let mut criterion = Criterion::new(CriterionId::FIRST, text(), text());
        criterion.advisory = is_advisory;
        Advice::on(&criterion, &counts(given))
    }

    #[test]
    fn ready_to_block_takes_each_of_its_thresholds() {
        let just_enough = [
            (FAILED, 5),
            (FIXED, 8),
            (DISMISSED, 1),
            (UNFIXED, 1),
            (OPEN, 50),
        ];
        assert_eq!(advice(true, &just_enough), Some(Advice::ReadyToBlock));
        assert_eq!(advice(false, &just_enough), None);
        assert_eq!(advice(true, &[(FAILED, 4), (FIXED, 40)]), None);
        assert_eq!(advice(true, &[(FAILED, 5), (FIXED, 9)]), None);
        assert_eq!(advice(true, &[(FAILED, 5), (FIXED, 7), (UNFIXED, 3)]), None);
        assert_eq!(
            advice(
                true,
                &[(FAILED, 5), (FIXED, 8), (DISMISSED, 1), (BYPASSED, 1)]
            ),
            None
        );
    }

    #[test]
    fn dismissed_too_often_takes_both_a_number_and_a_share() {
        let noisy = Some(Advice::DismissedTooOften);
        assert_eq!(advice(false, &[(DISMISSED, 6), (FIXED, 14)]), noisy);
        assert_eq!(advice(false, &[(DISMISSED, 6), (FIXED, 15)]), None);
        assert_eq!(advice(false, &[(DISMISSED, 4)]), None);
        let refuted = (Measure::Findings(Fate::Refuted), 200);
        assert_eq!(advice(true, &[(FAILED, 5), (FIXED, 10), refuted]), noisy);
    }

    #[test]
    fn found_nothing_counts_only_what_the_model_read() {
        assert_eq!(
            advice(false, &[(Measure::Read, 50)]),
            Some(Advice::FoundNothing)
        );
        assert_eq!(
            advice(false, &[(Measure::Read, 49), (Measure::Judged, 900)]),
            None
        );
        assert_eq!(advice(false, &[(Measure::Read, 50), (FAILED, 1)]), None);
    }

    #[test]
    fn the_sentence_gives_a_cost_only_if_all_of_it_is_known() {
        let mut given = vec![(FIXED, 36), (DISMISSED, 1), (OPEN, 3)];
        given.extend([(Measure::Tokens, 9), (Measure::Microdollars, 11_000_000)]);
        let sentence = |given: &[_]| Advice::ReadyToBlock.sentence(&counts(given));
        assert_eq!(
            sentence(&given),
            "40 findings, 36 fixed, 1 dismissed, $11.00: ready to block"
        );
        given.push((Measure::UnpricedTokens, 1));
        assert_eq!(
            sentence(&given),
            "40 findings, 36 fixed, 1 dismissed: ready to block"
        );
    }
}
