//! What a review cost.

use std::{iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};

use crate::money::Money;

/// Tokens by price, and what they cost. The four counts do not overlap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Usage {
    /// Prompt tokens at the ordinary price.
    pub input_tokens: u64,
    /// Prompt tokens read from the provider's cache.
    pub cache_read_tokens: u64,
    /// Prompt tokens written to the provider's cache.
    pub cache_write_tokens: u64,
    /// Reply tokens, thinking included.
    pub output_tokens: u64,
    /// At the prices of the time. `None` if the model had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<Money>,
}

impl Usage {
    /// Prompt tokens at any price.
    pub fn prompt_tokens(self) -> u64 {
        self.input_tokens
            .saturating_add(self.cache_read_tokens)
            .saturating_add(self.cache_write_tokens)
    }

    /// All tokens.
    pub fn total(self) -> u64 {
        self.prompt_tokens().saturating_add(self.output_tokens)
    }

    /// Splits into `parts` near-equal shares that add up to the whole.
    pub fn shares(self, parts: usize) -> impl Iterator<Item = Self> {
        let parts = parts as u64;
        (0..parts)
            .map(move |part| self.map(|whole| whole / parts + u64::from(part < whole % parts)))
    }

    /// With each count and the cost multiplied by `factor`.
    pub fn times(self, factor: f64) -> Self {
        self.map(|amount| (amount as f64 * factor).round() as u64)
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        self.zip(self, |amount, _| change(amount))
    }

    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        let micros = |usage: Self| usage.cost_usd.unwrap_or_default().micros();
        let has_cost = self.cost_usd.is_some() || other.cost_usd.is_some();
        Self {
            cost_usd: has_cost.then(|| Money::from_micros(join(micros(self), micros(other)))),
            input_tokens: join(self.input_tokens, other.input_tokens),
            cache_read_tokens: join(self.cache_read_tokens, other.cache_read_tokens),
            cache_write_tokens: join(self.cache_write_tokens, other.cache_write_tokens),
            output_tokens: join(self.output_tokens, other.output_tokens),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}
