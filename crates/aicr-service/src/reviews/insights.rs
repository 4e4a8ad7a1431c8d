//! How each criterion has fared lately.

use std::collections::HashMap;

use aicr_results::CriterionId;
use aicr_settings::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Reviews, record};
use crate::actor::Actor;
use crate::clock::{DAY, now, signed};
use crate::error::Result;

pub const INSIGHT_DAYS: usize = 30;

/// One criterion over the last 30 days, counted in reviews.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Insight {
    pub id: CriterionId,
    pub title: String,
    pub scope: String,
    pub reviews: i64,
    pub failed: i64,
    pub errored: i64,
    /// Failures after which the pull request's next review passed.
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
        let first_day = now() / DAY + 1 - INSIGHT_DAYS as i64;
        let mut by_criterion: HashMap<i64, Vec<_>> = HashMap::new();
        let ids: Vec<i64> = effective
            .enabled_criteria()
            .map(|criterion| signed(criterion.id.get()))
            .collect();
        for tally in self
            .store
            .read()
            .await?
            .tallies(&record::tally_key(scope), &ids, first_day)
            .await?
        {
            by_criterion
                .entry(tally.criterion_id)
                .or_default()
                .push(tally);
        }
        let insights = effective.enabled_criteria().map(|criterion| {
            let tallies = by_criterion
                .remove(&signed(criterion.id.get()))
                .unwrap_or_default();
            let sum = |count: fn(&aicr_store::Tally) -> i64| tallies.iter().map(count).sum();
            let failed_on = |day| {
                tallies
                    .iter()
                    .find(|tally| tally.day == day)
                    .map_or(0, |tally| tally.failed)
            };
            Insight {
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
        });
        Ok(insights.collect())
    }
}
