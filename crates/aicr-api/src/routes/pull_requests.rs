//! Pull requests and their results.

use aicr_results::{Overview, Report, Review};
use aicr_service::{
    BypassInput, DismissInput, HeadResults, Page, Pull, PullQuery, PullRef, Result, Run,
    StoredOverview, UndismissInput,
};
use aicr_settings::{RepoPath, SpacePath};
use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::output::Created;
use crate::table::Table;

pub(super) fn register(table: &mut Table) {
    table.get("prs", "List pull requests", list);
    table.get(
        "pullreqs/{number}/review",
        "The results of the head",
        head_results,
    );
    table.post(
        "pullreqs/{number}/review",
        "Report results, and publish their checks",
        report,
    );
    table.get(
        "pullreqs/{number}/overview",
        "The stored overview",
        overview,
    );
    table.post(
        "pullreqs/{number}/overview",
        "Store an overview, and update the status comment",
        save_overview,
    );
    table.get(
        "pullreqs/{number}/runs",
        "The runs, and the full review of one",
        runs,
    );
    table.post(
        "pullreqs/{number}/bypass",
        "Let a bypassable check pass",
        bypass,
    );
    table.post(
        "pullreqs/{number}/dismiss",
        "Set a finding of a bypassable criterion aside",
        dismiss,
    );
    table.post(
        "pullreqs/{number}/undismiss",
        "Take a dismissal back",
        undismiss,
    );
    table.post(
        "pullreqs/{number}/rerun",
        "Review a pull request again",
        rerun,
    );
    table.post(
        "rerun",
        "Review every open pull request of a space again",
        rerun_space,
    );
}

async fn list(call: Call<PullQuery>) -> Result<Page<Pull>> {
    call.service.reviews.list(&call.actor, call.query).await
}

async fn head_results(call: Call<PullRef>) -> Result<Json<HeadResults>> {
    let results = call
        .service
        .reviews
        .head_results(&call.actor, &call.query)
        .await?;
    Ok(Json(results))
}

async fn report(call: Call<PullRef, Report>) -> Result<Json<HeadResults>> {
    let results = call
        .service
        .reviews
        .report(&call.actor, &call.query, call.body)
        .await?;
    Ok(Json(results))
}

async fn overview(call: Call<PullRef>) -> Result<Json<StoredOverview>> {
    let overview = call
        .service
        .reviews
        .overview(&call.actor, &call.query)
        .await?;
    Ok(Json(overview))
}

async fn save_overview(call: Call<PullRef, Overview>) -> Result<Created<Json<StoredOverview>>> {
    let overview = call
        .service
        .reviews
        .save_overview(&call.actor, &call.query, call.body)
        .await?;
    Ok(Created(Json(overview)))
}

async fn runs(call: Call<RunsQuery>) -> Result<Json<Runs>> {
    let pull = PullRef {
        repo_path: call.query.repo_path,
        number: call.query.number,
    };
    let details = call
        .service
        .reviews
        .details(&call.actor, &pull, call.query.run_id)
        .await?;
    Ok(Json(Runs {
        runs: details.runs,
        is_current: details.shown.as_ref().is_some_and(|run| run.is_current),
        review: details.shown.map(|run| run.review),
    }))
}

async fn bypass(call: Call<PullRef, BypassInput>) -> Result<Json<HeadResults>> {
    let results = call
        .service
        .reviews
        .bypass(&call.actor, &call.query, call.body)
        .await?;
    Ok(Json(results))
}

async fn dismiss(call: Call<PullRef, DismissInput>) -> Result<Json<HeadResults>> {
    let results = call
        .service
        .reviews
        .dismiss(&call.actor, &call.query, call.body)
        .await?;
    Ok(Json(results))
}

async fn undismiss(call: Call<PullRef, UndismissInput>) -> Result<Json<HeadResults>> {
    let results = call
        .service
        .reviews
        .undismiss(&call.actor, &call.query, call.body)
        .await?;
    Ok(Json(results))
}

async fn rerun(call: Call<RerunQuery>) -> Result<()> {
    let pull = PullRef {
        repo_path: call.query.repo_path,
        number: call.query.number,
    };
    call.service
        .reviews
        .rerun(&call.actor, &pull, call.query.afresh)
        .await?;
    Ok(())
}

async fn rerun_space(call: Call<RerunSpaceQuery>) -> Result<Json<Queued>> {
    let space = &call.query.space_path;
    let pull_requests = call
        .service
        .reviews
        .rerun_space(&call.actor, space, call.query.afresh)
        .await?;
    Ok(Json(Queued { pull_requests }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunsQuery {
    repo_path: RepoPath,
    number: u32,
    run_id: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RerunQuery {
    repo_path: RepoPath,
    number: u32,
    #[serde(default)]
    afresh: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RerunSpaceQuery {
    space_path: SpacePath,
    #[serde(default)]
    afresh: bool,
}

#[derive(Serialize, JsonSchema)]
struct Runs {
    runs: Vec<Run>,
    /// That of `run_id`, or else the latest.
    review: Option<Review>,
    /// Whether it is the latest, and for the pull request as it is now.
    is_current: bool,
}

#[derive(Serialize, JsonSchema)]
struct Queued {
    pull_requests: usize,
}
