//! The numbers of each criterion, and the advice that follows from them.

use std::collections::HashMap;

use aicr_insights::{Advice, Counts, Fate, Measure, Remedy};
use aicr_results::{Criterion, CriterionId, Money, Sourced};
use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::Tally;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Insights, Period};
use crate::actor::Actor;
use crate::error::Result;
use crate::names::scope_key;
use crate::paging::{Page, Paging, one_scope};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InsightQuery {
    pub space_path: Option<SpacePath>,
    pub repo_path: Option<RepoPath>,
    /// 30 by default.
    pub days: Option<u32>,
    /// The criteria beneath a space come in pages. Its own and inherited ones are all on the first.
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

/// One criterion, in one scope and all beneath it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Insight {
    pub id: CriterionId,
    pub title: String,
    /// Where it is defined.
    pub scope: String,
    #[serde(skip)]
    pub owner: Scope,
    pub enabled: bool,
    pub advisory: bool,
    #[serde(skip)]
    pub has_pattern: bool,
    /// Pull requests on which it has had a verdict.
    pub reviews: i64,
    /// Pull requests that have failed it.
    pub failed: i64,
    /// Pull requests whose newest result is no verdict.
    pub errored: i64,
    /// Pull requests that have mended all that it found.
    pub fixed: i64,
    /// Pull requests on which its check is bypassed.
    pub bypassed: i64,
    /// `failed` for each day, the oldest first.
    pub failed_by_day: Vec<i64>,
    pub findings: FindingCounts,
    pub tokens: i64,
    /// Those of `tokens` whose model had no prices, and that the cost therefore lacks.
    pub unpriced_tokens: i64,
    pub cost_usd: Option<Money>,
    pub cost_per_fixed_usd: Option<Money>,
    /// Given only where the numbers cover all of the criterion's scope.
    pub advice: Option<Advised>,
}

/// `raised` is the sum of the others.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FindingCounts {
    pub raised: i64,
    pub fixed: i64,
    pub dismissed: i64,
    pub bypassed: i64,
    pub merged_unfixed: i64,
    pub open: i64,
    pub refuted: i64,
    pub withdrawn: i64,
    pub abandoned: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Advised {
    pub kind: Advice,
    /// The advice with its evidence.
    pub text: String,
    /// The edit that would follow it.
    pub remedy: Option<Remedy>,
}

impl Insights {
    /// Those that hold in `scope`, and the first of those beneath it.
    pub async fn criteria(&self, actor: &Actor, scope: &Scope) -> Result<Vec<Sourced<Criterion>>> {
        let paging = Paging::new(None, Some(u32::MAX))?;
        Ok(self.criteria_on(actor, scope, paging).await?.items)
    }

    /// `None` if it is not among [`Insights::criteria`].
    pub async fn title_of(
        &self,
        actor: &Actor,
        scope: &Scope,
        id: CriterionId,
    ) -> Result<Option<String>> {
        let criteria = self.criteria(actor, scope).await?;
        let criterion = criteria.iter().find(|criterion| criterion.id == id);
        Ok(criterion.map(|criterion| criterion.title.to_string()))
    }

    async fn criteria_on(
        &self,
        actor: &Actor,
        scope: &Scope,
        paging: Paging,
    ) -> Result<Page<Sourced<Criterion>>> {
        let effective = self.settings.read(actor, scope, true).await?.effective;
        let mut criteria = paging.page(match scope {
            Scope::Space(space) => {
                self.settings
                    .criteria_beneath(space, paging.window())
                    .await?
            }
            Scope::Repo(_) => vec![],
        });
        if criteria.number == 1 {
            criteria.items.splice(..0, effective.criteria);
        }
        Ok(criteria)
    }

    /// A criterion that is switched off is left out, unless it has numbers.
    pub async fn summary(&self, actor: &Actor, query: InsightQuery) -> Result<Page<Insight>> {
        let scope = one_scope(query.space_path, query.repo_path)?;
        let paging = Paging::new(query.page, query.limit)?;
        let criteria = self.criteria_on(actor, &scope, paging).await?;
        let period = self.period(query.days)?;

        let ids: Vec<CriterionId> = criteria.items.iter().map(|it| it.id).collect();
        let mut db = self.store.read().await?;
        let mut tallies: HashMap<CriterionId, Vec<Tally>> = HashMap::new();
        for tally in db
            .tallies(&scope_key(&scope), &ids, period.first_day())
            .await?
        {
            tallies.entry(tally.criterion_id).or_default().push(tally);
        }
        let mut items = vec![];
        for criterion in &criteria.items {
            let tallies = tallies.remove(&criterion.id).unwrap_or_default();
            if criterion.enabled || !tallies.is_empty() {
                items.push(Insight::new(criterion, &scope, &tallies, period));
            }
        }
        Ok(Page {
            items,
            number: criteria.number,
            has_more: criteria.has_more,
        })
    }
}

impl Insight {
    fn new(criterion: &Sourced<Criterion>, shown: &Scope, days: &[Tally], period: Period) -> Self {
        let counts = days
            .iter()
            .fold(Counts::default(), |sum, day| sum + day.counts);
        let failed_on = |day| {
            let tally = days.iter().find(|tally| tally.day == day);
            tally.map_or(0, |tally| tally.counts.get(Measure::Failed))
        };
        let each_day = (period.first_day()..).take(period.days as usize);
        let is_inherited = shown.ancestors().any(|it| criterion.scope == it.into());
        let advice = Advice::on(criterion, &counts).filter(|_| !is_inherited);
        Self {
            id: criterion.id,
            title: criterion.title.to_string(),
            scope: criterion.scope.path().to_owned(),
            owner: criterion.scope.clone(),
            enabled: criterion.enabled,
            advisory: criterion.advisory,
            has_pattern: criterion.pattern.is_some(),
            reviews: counts.get(Measure::Judged),
            failed: counts.get(Measure::Failed),
            errored: counts.get(Measure::Errored),
            fixed: counts.get(Measure::Mended),
            bypassed: counts.get(Measure::LetPass),
            failed_by_day: each_day.map(failed_on).collect(),
            findings: FindingCounts::of(&counts),
            tokens: counts.get(Measure::Tokens),
            unpriced_tokens: counts.get(Measure::UnpricedTokens),
            cost_usd: counts.cost(),
            cost_per_fixed_usd: counts.cost_per_fix(),
            advice: advice.map(|kind| Advised {
                kind,
                text: kind.sentence(&counts),
                remedy: kind.remedy(criterion),
            }),
        }
    }
}

impl FindingCounts {
    fn of(counts: &Counts) -> Self {
        Self {
            raised: counts.raised(),
            fixed: counts.findings(Fate::Fixed),
            dismissed: counts.findings(Fate::Dismissed),
            bypassed: counts.findings(Fate::Bypassed),
            merged_unfixed: counts.findings(Fate::MergedUnfixed),
            open: counts.findings(Fate::Open),
            refuted: counts.findings(Fate::Refuted),
            withdrawn: counts.findings(Fate::Withdrawn),
            abandoned: counts.findings(Fate::Abandoned),
        }
    }

    pub fn with(&self, fate: Fate) -> i64 {
        match fate {
            Fate::Fixed => self.fixed,
            Fate::Dismissed => self.dismissed,
            Fate::Bypassed => self.bypassed,
            Fate::MergedUnfixed => self.merged_unfixed,
            Fate::Open => self.open,
            Fate::Refuted => self.refuted,
            Fate::Withdrawn => self.withdrawn,
            Fate::Abandoned => self.abandoned,
        }
    }
}
