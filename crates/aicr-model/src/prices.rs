//! What a model's tokens cost.

use std::str::FromStr;

use aicr_results::{Money, Usage};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::connector::{ANTHROPIC_DEFAULT, ConfigError, OPENAI_DEFAULT};

/// When the built-in prices were last checked.
pub const PRICES_AS_OF: &str = "January 2027";

const TOKENS_PER_PRICE: u128 = 1_000_000;

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: Money,
    pub output: Money,
    /// That of input, if it is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<Money>,
    /// That of input, if it is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Money>,
}

impl Prices {
    /// The list prices of a default model, given as `provider/model`.
    pub fn built_in(model: &str) -> Option<Self> {
        let cents = |cents: u64| Money::from_micros(cents * 10_000);
        match model {
            ANTHROPIC_DEFAULT => Some(Self {
                input: cents(200),
                output: cents(1_000),
                cache_read: Some(cents(10)),
                cache_write: Some(cents(250)),
            }),
            OPENAI_DEFAULT => Some(Self {
                input: cents(250),
                output: cents(1_500),
                cache_read: Some(cents(25)),
                cache_write: None,
            }),
            _ => None,
        }
    }

    pub fn cost_of(&self, usage: Usage) -> Money {
        let cache_read = self.cache_read.unwrap_or(self.input);
        let cache_write = self.cache_write.unwrap_or(self.input);
        let mut total: u128 = 0;
        for (tokens, price) in [
            (usage.input_tokens, self.input),
            (usage.output_tokens, self.output),
            (usage.cache_read_tokens, cache_read),
            (usage.cache_write_tokens, cache_write),
        ] {
            total = total.saturating_add(u128::from(tokens) * u128::from(price.micros()));
        }
        let micros = total.div_ceil(TOKENS_PER_PRICE);
        Money::from_micros(micros.try_into().unwrap_or(u64::MAX))
    }
}

/// Reads `input=2, output=10, cache_read=0.1`.
impl FromStr for Prices {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        let mut prices = Map::new();
        for pair in text.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (name, dollars) = pair.split_once('=').ok_or(ConfigError::Prices)?;
            let dollars = dollars.trim().trim_start_matches('$').parse::<f64>();
            let dollars = dollars.map_err(|_| ConfigError::Prices)?;
            let earlier = prices.insert(name.trim().to_owned(), dollars.into());
            if earlier.is_some() {
                return Err(ConfigError::Prices);
            }
        }
        serde_json::from_value(Value::Object(prices)).map_err(|_| ConfigError::Prices)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(prices: &str) -> Result<String, ConfigError> {
        let usage = Usage {
            input_tokens: 1_000_000,
            output_tokens: 100_000,
            cache_read_tokens: 2_000_000,
            cache_write_tokens: 400_000,
            cost_usd: None,
        };
        Ok(prices.parse::<Prices>()?.cost_of(usage).to_string())
    }

    #[test]
    fn each_kind_of_token_has_its_price() {
        let all = "input=2, output=$10, cache_read=0.1, cache_write=2.5";
        assert_eq!(cost(all).unwrap(), "$4.20");
    }

    #[test]
    fn cached_tokens_cost_as_much_as_input_unless_they_have_a_price() {
        assert_eq!(cost("output=10,input=2").unwrap(), "$7.80");
    }

    #[test]
    fn a_slip_is_refused() {
        let slips = [
            "2,10",
            "input=2",
            "input=2,5,output=10",
            "input=-1,output=1",
            "input=1,output=nan",
            "input=1,output=1,cached=1",
            "input=1,output=1,input=2",
        ];
        for slip in slips {
            assert_eq!(cost(slip), Err(ConfigError::Prices), "{slip}");
        }
    }
}
