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
    table.get(
        "repos/find",
        "Where a forge's repository is onboarded",
        find,
    );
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

async fn find(call: Call<Identifier>) -> Result<Json<Statuses>> {
    let identifier = &call.query.repo_identifier;
    let repositories = call
        .service
        .repositories
        .named(&call.actor, identifier)
        .await?;
    Ok(Json(Statuses { repositories }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Identifier {
    /// The forge's `owner/repo`.
    repo_identifier: String,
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
