//! Having the model reword a criterion from its dismissed and fixed findings. Nothing is saved.

use aicr_access::Permission;
use aicr_agent::{Change, Options, Sample};
use aicr_inherit::Effective;
use aicr_insights::{Example, Location, Named, Tuning, Verdict};
use aicr_results::{Criterion, CriterionId};
use aicr_settings::Scope;
use aicr_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::clock::{has_lost_its_node, now, with_heartbeat};
use crate::connectors::Connectors;
use crate::error::{Error, Result};
use crate::insights::{Insights, criterion_in};
use crate::judgements::judgements;
use crate::names::scope_key;
use crate::settings::Settings;
use crate::spending::Spending;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TuningInput {
    /// One of the scope's own criteria.
    pub criterion_id: CriterionId,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TuningRun {
    pub id: i64,
    /// That of the criterion.
    pub title: String,
    /// How many examples it has.
    pub examples: usize,
    pub is_finished: bool,
    pub error: Option<String>,
    pub result: Option<Tuning>,
}

#[derive(Clone)]
pub struct Tunings {
    pub(crate) store: Store,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) insights: Insights,
    pub(crate) spending: Spending,
}

/// What a tuning works on, and who pays for it.
struct Plan {
    criterion: Criterion,
    effective: Effective,
    examples: Vec<Example>,
    spender: String,
}

impl Tunings {
    /// Starts it, at the cost of the caller's daily budget.
    pub async fn start(
        &self,
        actor: &Actor,
        scope: &Scope,
        input: TuningInput,
    ) -> Result<TuningRun> {
        actor.require(Permission::Edit, scope)?;
        let plan = self.plan(actor, scope, input.criterion_id).await?;
        let mut run = TuningRun {
            // The store hands it out, below.
            id: 0,
            title: plan.criterion.title.to_string(),
            examples: plan.examples.len(),
            is_finished: false,
            error: None,
            result: None,
        };
        let body = serde_json::to_string(&run)?;
        let mut db = self.store.write().await?;
        run.id = db.add_tuning(&scope_key(scope), &body, now()).await?;
        let deed = Deed {
            actor: &actor.login,
            action: Action::TuningStart,
            space: Some(&scope.space()),
            subject: scope.path(),
            detail: &run.title,
        };
        audit::record(&mut db, deed).await?;
        db.commit().await?;
        tokio::spawn(self.clone().run(plan, run.clone()));
        Ok(run)
    }

    pub async fn read(&self, actor: &Actor, scope: &Scope, id: i64) -> Result<TuningRun> {
        actor.require(Permission::View, scope)?;
        let mut db = self.store.read().await?;
        let Some(row) = db.tuning(&scope_key(scope), id).await? else {
            return Err(Error::NotFound(format!("there is no tuning {id}")));
        };
        let mut run = TuningRun {
            id,
            ..serde_json::from_str(&row.body)?
        };
        if !run.is_finished && has_lost_its_node(row.updated) {
            run.is_finished = true;
            run.error = Some("it was interrupted; start it again".to_owned());
        }
        Ok(run)
    }

    async fn plan(&self, actor: &Actor, scope: &Scope, id: CriterionId) -> Result<Plan> {
        let mut effective = self.settings.effective(scope).await?;
        effective.criteria.retain(|it| it.scope == *scope);
        let mut criterion = criterion_in(&effective.criteria, scope, id)?.clone();
        // One that is switched off is tried too, and costs as much.
        criterion.enabled = true;
        let name = Named::Id(id.get());
        let examples = self.insights.examples_of(actor, scope, id, name).await?;
        let labels = examples.iter().flat_map(|example| &example.expect);
        let false_alarms = labels.filter(|it| it.verdict == Verdict::Pass).count();
        aicr_agent::check_tunable(&criterion, false_alarms).map_err(Error::Conflict)?;
        Ok(Plan {
            criterion,
            effective,
            examples,
            spender: actor.login.clone(),
        })
    }

    async fn run(self, plan: Plan, mut run: TuningRun) {
        let tuned = with_heartbeat(self.tune(&plan), || self.save(&run)).await;
        match tuned {
            Ok(tuning) => run.result = Some(tuning),
            Err(error) => run.error = Some(error.public_message()),
        }
        run.is_finished = true;
        self.save(&run).await;
    }

    async fn tune(&self, plan: &Plan) -> Result<Tuning> {
        let effective = &plan.effective;
        let alone = effective
            .clone()
            .with_own_criteria([plan.criterion.clone()]);
        let mut samples = vec![];
        let mut estimate = aicr_agent::QUESTION_TOKENS;
        for example in &plan.examples {
            let sample = sample_of(example).await?;
            // Each is reviewed under two wordings.
            estimate += 2 * aicr_agent::estimate_tokens(&sample.change, &alone).await;
            samples.push(sample);
        }
        let wiring = self.connectors.wire(effective).await?;
        let space = effective.scope.space();
        let cache = judgements(&self.store, &space);
        let tuned =
            self.spending
                .within_budget(&space, &plan.spender, estimate, async |allowance| {
                    let options = Options {
                        cache: Some(&cache),
                        ..allowance.options(wiring.connectors())
                    };
                    aicr_agent::tune(&plan.criterion, effective, &samples, &options).await
                });
        tuned.await?.map_err(Error::Conflict)
    }

    async fn save(&self, run: &TuningRun) {
        let save = async {
            let body = serde_json::to_string(run)?;
            let mut db = self.store.write().await?;
            db.update_tuning(run.id, &body, now()).await?;
            Ok::<_, Error>(db.commit().await?)
        };
        if let Err(error) = save.await {
            tracing::warn!(%error, "a tuning could not be stored");
        }
    }
}

/// An exported example has one label.
async fn sample_of(example: &Example) -> Result<Sample> {
    let label = example.expect.first();
    let label = label.ok_or_else(|| Error::Internal("an example has no label".into()))?;
    Ok(Sample {
        name: example.name.clone(),
        change: Change::of_example(example).await?,
        expected: label.verdict,
        locations: label
            .lines
            .iter()
            .filter_map(|it| Location::parse(it))
            .collect(),
        note: example.note.clone(),
    })
}
