//! The numbers that are added up for a criterion.

use std::ops::{Add, Neg};

use aicr_results::Money;

use crate::fate::Fate;

/// One thing that is counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// Pull requests on which it has had a verdict.
    Judged,
    /// Pull requests that have failed it.
    Failed,
    /// Pull requests whose newest result for it is no verdict.
    Errored,
    /// Pull requests that have mended all that it found.
    Mended,
    /// Pull requests on which its check is bypassed.
    LetPass,
    /// Pull requests that the model has read for it.
    Read,
    Findings(Fate),
    Tokens,
    /// Those of the tokens whose model had no prices.
    UnpricedTokens,
    Microdollars,
}

const MEASURES: usize = 17;

impl Measure {
    pub const ALL: [Self; MEASURES] = [
        Self::Judged,
        Self::Failed,
        Self::Errored,
        Self::Mended,
        Self::LetPass,
        Self::Read,
        Self::Findings(Fate::Open),
        Self::Findings(Fate::Fixed),
        Self::Findings(Fate::Dismissed),
        Self::Findings(Fate::Bypassed),
        Self::Findings(Fate::MergedUnfixed),
        Self::Findings(Fate::Refuted),
        Self::Findings(Fate::Withdrawn),
        Self::Findings(Fate::Abandoned),
        Self::Tokens,
        Self::UnpricedTokens,
        Self::Microdollars,
    ];

    /// The name of its column in the database.
    pub fn name(self) -> &'static str {
        match self {
            Self::Judged => "judged",
            Self::Failed => "failed",
            Self::Errored => "errored",
            Self::Mended => "mended",
            Self::LetPass => "let_pass",
            Self::Read => "was_read",
            Self::Findings(fate) => fate.name(),
            Self::Tokens => "tokens",
            Self::UnpricedTokens => "unpriced_tokens",
            Self::Microdollars => "microdollars",
        }
    }
}

/// A number for each measure. In the difference between two, some may be negative.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts([i64; MEASURES]);

impl Counts {
    pub fn from_fn(count: impl FnMut(Measure) -> i64) -> Self {
        Self(Measure::ALL.map(count))
    }

    pub fn get(&self, measure: Measure) -> i64 {
        let mut counts = Measure::ALL.into_iter().zip(self.0);
        let found = counts.find(|(own, _)| *own == measure);
        found.map_or(0, |(_, count)| count)
    }

    pub fn findings(&self, fate: Fate) -> i64 {
        self.get(Measure::Findings(fate))
    }

    pub fn raised(&self) -> i64 {
        Fate::ALL.into_iter().map(|it| self.findings(it)).sum()
    }

    /// `None` unless some of the tokens had prices, or there were no tokens.
    pub fn cost(&self) -> Option<Money> {
        let tokens = self.get(Measure::Tokens);
        let is_unknown = tokens > 0 && tokens == self.get(Measure::UnpricedTokens);
        let micros = self.get(Measure::Microdollars).unsigned_abs();
        (!is_unknown).then(|| Money::from_micros(micros))
    }

    /// `None` unless all of the cost is known, and something was fixed.
    pub fn cost_per_fix(&self) -> Option<Money> {
        let cost = self.whole_cost()?.micros();
        let fixed = self.findings(Fate::Fixed).unsigned_abs();
        cost.checked_div(fixed).map(Money::from_micros)
    }

    pub(crate) fn whole_cost(&self) -> Option<Money> {
        self.cost()
            .filter(|_| self.get(Measure::UnpricedTokens) == 0)
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::from_fn(|measure| self.get(measure).saturating_add(other.get(measure)))
    }
}

impl Neg for Counts {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.map(i64::saturating_neg))
    }
}
