//! How each criterion has fared lately.

use std::collections::HashMap;

use aicr_results::{Criterion, CriterionId, Sourced};
use aicr_settings::Scope;
use aicr_store::Tally;
use schemars::JsonSchema;
use serde::Serialize;

use super::Reviews;
use crate::actor::Actor;
use crate::clock::{DAY, now, signed};
use crate::error::Result;
use crate::record::tallies::{self, INSIGHT_DAYS};

/// One criterion over the last 30 days, counted in reviews.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Insight {
    pub id: CriterionId,
    pub title: String,
    pub scope: String,
    pub reviews: i64,
    pub failed: i64,
    pub errored: i64,
    /// Failures after which the pull request passed.
    pub fixed: i64,
    pub bypassed: i64,
    pub tokens: i64,
    /// Failures on each day, the oldest first.
    pub failed_by_day: Vec<i64>,
}

impl Reviews {
    /// The enabled criteria that hold in `scope`, over the reviews in it and beneath it.
    pub async fn insights(&self, actor: &Actor, scope: &Scope) -> Result<Vec<Insight>> {
        let effective = self.settings.read(actor, scope, true).await?.effective;
        let first_day = now() / DAY + 1 - signed(INSIGHT_DAYS);
        let criteria = || effective.enabled_criteria();
        let ids: Vec<i64> = criteria().map(|it| signed(it.id.get())).collect();

        let mut db = self.store.read().await?;
        let mut by_criterion: HashMap<i64, Vec<Tally>> = HashMap::new();
        for tally in db.tallies(&tallies::key_of(scope), &ids, first_day).await? {
            let of_criterion = by_criterion.entry(tally.criterion_id).or_default();
            of_criterion.push(tally);
        }
        let insights = criteria().zip(&ids).map(|(criterion, id)| {
            let tallies = by_criterion.remove(id).unwrap_or_default();
            Insight::new(criterion, &tallies, first_day)
        });
        Ok(insights.collect())
    }
}

impl Insight {
    fn new(criterion: &Sourced<Criterion>, tallies: &[Tally], first_day: i64) -> Self {
        let sum = |count: fn(&Tally) -> i64| tallies.iter().map(count).sum();
        let failed_on = |day| {
            let tally = tallies.iter().find(|tally| tally.day == day);
            tally.map_or(0, |tally| tally.failed)
        };
        Self {
            id: criterion.id,
            title: criterion.title.to_string(),
            scope: criterion.scope.path().to_owned(),
            reviews: sum(|tally| tally.reviews),
            failed: sum(|tally| tally.failed),
            errored: sum(|tally| tally.errored),
            fixed: sum(|tally| tally.fixed),
            bypassed: sum(|tally| tally.bypassed),
            tokens: sum(|tally| tally.tokens),
            failed_by_day: (first_day..).take(INSIGHT_DAYS).map(failed_on).collect(),
        }
    }
}
