//! Onboarding and listing repositories.

use aicr_service::{
    Onboarding, Page, RepoListQuery, RepoQuery, RepoStatus, Repository, Result, SpaceQuery,
};
use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::table::Table;

pub(super) fn register(table: &mut Table) {
    table.post("onboard", "Onboard repositories", onboard);
    table.post(
        "onboard/status",
        "Whether repositories are onboarded",
        statuses,
    );
    table.post("offboard", "Stop reviewing a repository", offboard);
    table.get("repos", "List repositories", list);
}

async fn onboard(call: Call<SpaceQuery, Onboarding>) -> Result<Json<Statuses>> {
    let space = &call.query.space_path;
    let repositories = call
        .service
        .repositories
        .onboard(&call.actor, space, call.body)
        .await?;
    Ok(Json(Statuses { repositories }))
}

async fn statuses(call: Call<SpaceQuery, Paths>) -> Result<Json<Statuses>> {
    let space = &call.query.space_path;
    let repositories = call
        .service
        .repositories
        .statuses(&call.actor, space, &call.body.repositories)
        .await?;
    Ok(Json(Statuses { repositories }))
}

async fn offboard(call: Call<RepoQuery>) -> Result<()> {
    let repo = &call.query.repo_path;
    call.service.repositories.offboard(&call.actor, repo).await
}

async fn list(call: Call<RepoListQuery>) -> Result<Page<Repository>> {
    call.service
        .repositories
        .list(&call.actor, call.query)
        .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Paths {
    repositories: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Statuses {
    repositories: Vec<RepoStatus>,
}
