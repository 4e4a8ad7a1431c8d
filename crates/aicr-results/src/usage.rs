//! What a review cost.

use std::{iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};

/// Tokens by price. The four counts do not overlap.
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
        (0..parts).map(move |part| {
            self.zip(self, |tokens, _| {
                tokens / parts + u64::from(part < tokens % parts)
            })
        })
    }

    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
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
