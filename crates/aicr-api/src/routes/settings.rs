//! Settings, and trying a criterion before it is saved.

use aicr_service::{
    Backtest, BacktestInput, Export, Page, Preview, RepoQuery, Restore, Result, ScopeQuery,
    SettingView, SpaceQuery, Version, one_scope, read_draft,
};
use aicr_settings::{BodySchema, RepoPath, SpacePath};
use axum::Json;
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::call::Call;
use crate::input::Nothing;
use crate::output::Created;
use crate::table::Table;

pub(super) fn register(table: &mut Table) {
    table.get("settings", "Read a scope's setting", read);
    table.post("settings", "Create a space's setting", create);
    table.put(
        "settings",
        "Replace a setting whole; honours If-Match",
        replace,
    );
    table.post(
        "settings/preview",
        "What saving a setting would do",
        preview,
    );
    table.get(
        "settings/versions",
        "A setting's versions, newest first",
        versions,
    );
    table.post(
        "settings/restore",
        "Make an earlier version the newest, or restore one criterion; honours If-Match",
        restore,
    );
    table.get(
        "settings/export",
        "The settings of a space and all beneath it",
        export,
    );
    table.post(
        "backtests",
        "Try a criterion on recent commits",
        start_backtest,
    );
    table.get(
        "backtests/{id}",
        "A backtest's results so far",
        read_backtest,
    );
}

async fn read(call: Call<ReadQuery>) -> Result<SettingView> {
    let scope = one_scope(call.query.space_path, call.query.repo_path)?;
    call.service
        .settings
        .read(&call.actor, &scope, call.query.recursive)
        .await
}

async fn create(call: Call<Nothing, UnreadSetting>) -> Result<Created<SettingView>> {
    let draft = read_draft(call.body.0, None)?;
    let view = call.service.settings.create(&call.actor, draft).await?;
    Ok(Created(view))
}

async fn replace(call: Call<ScopeQuery, UnreadSetting>) -> Result<SettingView> {
    let draft = read_draft(call.body.0, Some(&call.query.scope()?))?;
    let if_version = if_match(&call.headers);
    call.service
        .settings
        .replace(&call.actor, draft, if_version)
        .await
}

async fn preview(call: Call<Nothing, UnreadSetting>) -> Result<Json<Preview>> {
    let draft = read_draft(call.body.0, None)?;
    let preview = call.service.settings.preview(&call.actor, draft).await?;
    Ok(Json(preview))
}

async fn versions(call: Call<VersionsQuery>) -> Result<Page<Version>> {
    let scope = one_scope(call.query.space_path, call.query.repo_path)?;
    call.service
        .settings
        .versions(&call.actor, &scope, call.query.page, call.query.limit)
        .await
}

async fn restore(call: Call<ScopeQuery, Restore>) -> Result<SettingView> {
    let scope = call.query.scope()?;
    let if_version = if_match(&call.headers);
    call.service
        .settings
        .restore(&call.actor, &scope, call.body, if_version)
        .await
}

async fn export(call: Call<SpaceQuery>) -> Result<Json<Export>> {
    let space = &call.query.space_path;
    let export = call.service.settings.export(&call.actor, space).await?;
    Ok(Json(export))
}

async fn start_backtest(call: Call<RepoQuery, BacktestInput>) -> Result<Created<Json<Backtest>>> {
    let repo = &call.query.repo_path;
    let backtest = call
        .service
        .backtests
        .start(&call.actor, repo, call.body)
        .await?;
    Ok(Created(Json(backtest)))
}

async fn read_backtest(call: Call<BacktestQuery>) -> Result<Json<Backtest>> {
    let BacktestQuery { repo_path, id } = call.query;
    let backtest = call
        .service
        .backtests
        .read(&call.actor, &repo_path, id)
        .await?;
    Ok(Json(backtest))
}

/// The version that `If-Match` asks for, if it asks for one.
fn if_match(headers: &HeaderMap) -> Option<i64> {
    /// Versions start at 1, so a tag that is not one of ours matches none.
    const NO_VERSION: i64 = 0;
    let tag = headers.get("if-match")?.to_str().unwrap_or_default().trim();
    if tag == "*" {
        return None;
    }
    let version = tag.trim_start_matches("W/").trim_matches('"');
    Some(version.parse().unwrap_or(NO_VERSION))
}

// It is read later, when the request's scope is known.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct UnreadSetting(#[schemars(with = "BodySchema")] Value);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadQuery {
    space_path: Option<SpacePath>,
    repo_path: Option<RepoPath>,
    #[serde(default)]
    recursive: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VersionsQuery {
    space_path: Option<SpacePath>,
    repo_path: Option<RepoPath>,
    page: Option<u32>,
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BacktestQuery {
    repo_path: RepoPath,
    id: i64,
}
