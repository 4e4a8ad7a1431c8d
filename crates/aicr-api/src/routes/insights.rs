//! What the criteria have caught and cost, and what reached a branch.

use aicr_insights::{ExampleFile, Merge};
use aicr_service::{
    ExampleQuery, FindingQuery, Insight, InsightQuery, JudgedPull, JudgedQuery, MergeFormat,
    MergeQuery, Page, RaisedFinding, Result, ScopeQuery, TuningInput, TuningRun, one_scope,
};
use aicr_settings::{RepoPath, SpacePath};
use axum::Json;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::output::{Created, PageOrCsv};
use crate::table::Table;

pub(super) fn register(table: &mut Table) {
    table.get("insights", "How each criterion has fared", summary);
    table.get(
        "insights/findings",
        "A criterion's findings, and what became of each",
        findings,
    );
    table.get(
        "insights/pulls",
        "The pull requests that a criterion has judged",
        pulls,
    );
    table.get(
        "insights/examples",
        "A criterion's dismissed and fixed findings, as examples",
        examples,
    );
    table.post(
        "tunings",
        "Have a new wording proposed and tried",
        start_tuning,
    );
    table.get(
        "tunings/{id}",
        "A tuning, and its result once it has one",
        read_tuning,
    );
    table.get(
        "merges",
        "What held for each criterion at each merge",
        merges,
    );
}

async fn summary(call: Call<InsightQuery>) -> Result<Page<Insight>> {
    call.service.insights.summary(&call.actor, call.query).await
}

async fn findings(call: Call<FindingQuery>) -> Result<Page<RaisedFinding>> {
    call.service
        .insights
        .findings(&call.actor, call.query)
        .await
}

async fn pulls(call: Call<JudgedQuery>) -> Result<Page<JudgedPull>> {
    call.service.insights.pulls(&call.actor, call.query).await
}

async fn examples(call: Call<ExampleQuery>) -> Result<Json<ExampleFile>> {
    let insights = &call.service.insights;
    Ok(Json(insights.examples(&call.actor, call.query).await?))
}

async fn start_tuning(call: Call<ScopeQuery, TuningInput>) -> Result<Created<Json<TuningRun>>> {
    let scope = call.query.scope()?;
    let tunings = &call.service.tunings;
    let run = tunings.start(&call.actor, &scope, call.body).await?;
    Ok(Created(Json(run)))
}

async fn read_tuning(call: Call<TuningQuery>) -> Result<Json<TuningRun>> {
    let scope = one_scope(call.query.space_path, call.query.repo_path)?;
    let tunings = &call.service.tunings;
    let run = tunings.read(&call.actor, &scope, call.query.id).await?;
    Ok(Json(run))
}

async fn merges(call: Call<MergeQuery>) -> Result<PageOrCsv<Merge>> {
    let merges = &call.service.merges;
    Ok(match call.query.format {
        MergeFormat::Json => PageOrCsv::Page(merges.list(&call.actor, &call.query).await?),
        MergeFormat::Csv => PageOrCsv::Csv(merges.csv(&call.actor, &call.query)?),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TuningQuery {
    space_path: Option<SpacePath>,
    repo_path: Option<RepoPath>,
    id: i64,
}
