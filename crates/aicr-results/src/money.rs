//! An amount of money.

use std::{fmt, ops::Add};

use serde::{Deserialize, Serialize};

const MICROS_PER_DOLLAR: u64 = 1_000_000;
/// From here on, an amount rounds to a cent or more.
const ABOUT_A_CENT: u64 = 9_500;

/// US dollars, exact to a millionth. In JSON it is a number of dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", try_from = "f64")]
pub struct Money(u64);

/// The number is no amount of money.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("an amount of dollars is a number that is not negative")]
pub struct InvalidMoney;

impl Money {
    /// From millionths of a dollar.
    pub const fn from_micros(micros: u64) -> Self {
        Self(micros)
    }

    /// In millionths of a dollar.
    pub fn micros(self) -> u64 {
        self.0
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl From<Money> for f64 {
    fn from(money: Money) -> Self {
        money.0 as f64 / MICROS_PER_DOLLAR as f64
    }
}

impl TryFrom<f64> for Money {
    type Error = InvalidMoney;

    fn try_from(dollars: f64) -> Result<Self, InvalidMoney> {
        if !dollars.is_finite() || dollars < 0.0 {
            return Err(InvalidMoney);
        }
        Ok(Self((dollars * MICROS_PER_DOLLAR as f64).round() as u64))
    }
}

/// Such as `$0.004`, `$1.25` or `$140`. An amount above nothing never reads as nothing.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollars = f64::from(*self);
        match self.0 {
            0 => f.write_str("$0"),
            1..1_000 => f.write_str("under $0.001"),
            1_000..ABOUT_A_CENT => write!(f, "${dollars:.3}"),
            _ if dollars < 100.0 => write!(f, "${dollars:.2}"),
            _ => write!(f, "${dollars:.0}"),
        }
    }
}
