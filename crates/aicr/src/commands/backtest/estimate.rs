//! What a backtest will cost, and what a month of such changes would.

use aicr_agent::Forecast;
use aicr_git::Commit;
use aicr_inherit::Effective;
use aicr_model::{ANTHROPIC_DEFAULT, PRICES_AS_OF, Prices};
use aicr_results::{Usage, count};
use anyhow::Result;
use serde_json::{Value, json};

use crate::config::{model_spec, variable};
use crate::output::{Table, clean, spent, wrap};

const DAYS_IN_MONTH: f64 = 30.0;
/// A month cannot be told from a shorter time.
const LEAST_DAYS: f64 = 1.0;
const COSTLIEST: usize = 5;

pub struct Estimate<'a> {
    pub commits: &'a [Commit],
    /// One for each commit.
    pub forecasts: Vec<Forecast>,
    /// The time over which the commits were made.
    pub days: f64,
    /// How often each change is reviewed.
    pub pushes: u32,
    pub tariff: Tariff,
}

/// The prices to go by, and a sentence on where they are from.
pub struct Tariff {
    prices: Option<Prices>,
    source: String,
}

impl Tariff {
    pub fn of(effective: &Effective) -> Result<Self> {
        let Some(spec) = model_spec(effective)? else {
            return Self::without_a_model();
        };
        let prices = spec.known_prices();
        let setting = match effective.connector_path {
            Some(_) => "`prices = { input = 2, output = 10 }` in its connector",
            None => "AICR_PRICES='input=2, output=10'",
        };
        let source = match (spec.prices, prices) {
            (Some(_), _) => "Costs are at the connector's prices.".to_owned(),
            (None, Some(_)) => format!("Costs are at {}.", list_prices_of(&spec.model)),
            (None, None) => format!(
                "For costs, give the prices of {} in dollars for a million tokens, as with \
                 {setting}.",
                spec.model
            ),
        };
        Ok(Self { prices, source })
    }

    /// Someone who has no key yet may well want to know the cost first.
    fn without_a_model() -> Result<Self> {
        let (prices, source) = match variable("AICR_PRICES") {
            Some(text) => (Some(text.parse()?), "the prices in AICR_PRICES".to_owned()),
            None => (
                Prices::built_in(ANTHROPIC_DEFAULT),
                list_prices_of(ANTHROPIC_DEFAULT),
            ),
        };
        let source = format!("No model is set up, so costs are at {source}.");
        Ok(Self { prices, source })
    }

    fn priced(&self, usage: Usage) -> Usage {
        Usage {
            cost_usd: self.prices.map(|prices| prices.cost_of(usage)),
            ..usage
        }
    }
}

fn list_prices_of(model: &str) -> String {
    format!("the list prices of {model} as of {PRICES_AS_OF}")
}

impl Estimate<'_> {
    pub fn first_prompts(&self) -> u64 {
        self.forecasts.iter().map(|it| it.first_prompts).sum()
    }

    /// For one review of each commit.
    pub fn backtest(&self) -> Usage {
        let usage = self.forecasts.iter().map(|it| it.first_review).sum();
        self.tariff.priced(usage)
    }

    fn with_pushes(&self, forecast: &Forecast) -> Usage {
        let further = forecast.further_push.times(f64::from(self.pushes - 1));
        self.tariff.priced(forecast.first_review + further)
    }

    fn whole_period(&self) -> Usage {
        self.forecasts.iter().map(|it| self.with_pushes(it)).sum()
    }

    fn month(&self) -> Option<Usage> {
        (self.days >= LEAST_DAYS).then(|| self.whole_period().times(DAYS_IN_MONTH / self.days))
    }

    fn learnt_from(&self) -> Option<u32> {
        self.forecasts.iter().find_map(|it| it.learnt_from)
    }

    /// Each with its pushes, the costliest first.
    fn costliest(&self) -> Vec<(&Commit, Usage)> {
        let usages = self.forecasts.iter().map(|it| self.with_pushes(it));
        let mut commits: Vec<_> = self.commits.iter().zip(usages).collect();
        commits.retain(|(_, usage)| usage.total() > 0);
        commits.sort_by_key(|(_, usage)| std::cmp::Reverse(usage.total()));
        commits.truncate(COSTLIEST);
        commits
    }

    pub fn headline(&self) -> String {
        let commits = count(self.commits.len(), "commit");
        format!(
            "Reviewing {commits} once: about {}.",
            spent(self.backtest())
        )
    }

    pub fn describe(&self) -> String {
        let mut lines = vec![self.headline()];
        if self.first_prompts() == 0 {
            lines.push("No criterion asks a model about these commits.".to_owned());
            return lines.join("\n");
        }
        lines.push(match self.month() {
            Some(month) => format!(
                "A month at the pace of {}, with {} of each change: about {}.",
                match self.days.round() as usize {
                    1 => "this day".to_owned(),
                    days => format!("these {days} days"),
                },
                count(self.pushes as usize, "review"),
                spent(month)
            ),
            None => "They span less than a day, which says nothing of a month.".to_owned(),
        });
        lines.push(format!("\n{}\n", self.table()));
        let basis = match self.learnt_from() {
            Some(reviews) => {
                format!("This goes by {reviews} reviews with your model and criteria.")
            }
            None => {
                "This allows for the look-ups and the verification of a usual hunt for bugs, and \
                     not for a model's thinking. After `aicr backtest --last 20` it goes by what \
                     your own model and criteria took."
                    .to_owned()
            }
        };
        let pushes = "Set the reviews of each change with `--pushes`.";
        lines.push(wrap(&format!("{basis} {pushes} {}", self.tariff.source), 0));
        lines.join("\n")
    }

    fn table(&self) -> Table {
        let whole = self.whole_period().total().max(1);
        let mut table = Table::with_header(&["Costliest", "Share", "With its pushes", "Subject"]);
        for (commit, usage) in self.costliest() {
            table.row([
                commit.sha.short().to_owned(),
                format!("{:.0}%", 100.0 * usage.total() as f64 / whole as f64),
                spent(usage),
                clean(&commit.subject),
            ]);
        }
        table
    }

    pub fn to_json(&self) -> Value {
        let costliest = self.costliest().into_iter().map(|(commit, usage)| {
            json!({"commit_sha": commit.sha, "subject": commit.subject, "usage": usage})
        });
        json!({
            "estimated_tokens": self.backtest().total(),
            "estimated_cost_usd": self.backtest().cost_usd,
            "forecast": {
                "commits": self.commits.len(),
                "days": self.days,
                "pushes": self.pushes,
                "month": self.month(),
                "learnt_from_reviews": self.learnt_from(),
                "costliest": Vec::from_iter(costliest),
            },
            "reviews": [],
        })
    }
}
