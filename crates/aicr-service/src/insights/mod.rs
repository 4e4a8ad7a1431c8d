//! How each criterion has fared, the findings and pull requests behind each number, and the examples
//! that come of them.

mod examples;
mod lists;
mod summary;

use aicr_store::Store;

pub use self::examples::ExampleQuery;
pub(crate) use self::examples::criterion_in;
pub use self::lists::{FindingQuery, JudgedPull, JudgedQuery, PullGroup, PullName, RaisedFinding};
pub use self::summary::{Advised, FindingCounts, Insight, InsightQuery};
use crate::clock::today;
use crate::error::{Result, invalid};
use crate::settings::Settings;

const USUAL_DAYS: u32 = 30;
/// Each insight has a number for each day.
const MAX_DAYS: u32 = 366;

#[derive(Clone)]
pub struct Insights {
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    pub(crate) retention_days: u32,
}

/// Whole days in UTC, up to and including today.
#[derive(Debug, Clone, Copy)]
pub struct Period {
    pub days: u32,
}

impl Period {
    fn first_day(self) -> i64 {
        today() + 1 - i64::from(self.days)
    }
}

impl Insights {
    /// What is older has been deleted, and a number must not outlive what it counts.
    pub fn most_days(&self) -> u32 {
        self.retention_days.clamp(1, MAX_DAYS)
    }

    pub fn period(&self, days: Option<u32>) -> Result<Period> {
        let most = self.most_days();
        match days.unwrap_or(USUAL_DAYS.min(most)) {
            days if (1..=most).contains(&days) => Ok(Period { days }),
            _ => Err(invalid("days", format!("must be from 1 to {most}"))),
        }
    }
}
