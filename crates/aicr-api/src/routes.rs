//! Every route that takes a key. Each is a use case of the service, which checks the permission.

use aicr_results::{Overview, Report, Review};
use aicr_service::*;
use aicr_settings::{RepoPath, Scope, SpacePath};
use axum::Json;
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::Nothing;
use crate::output::Created;
use crate::table::{Call, Table};

pub(crate) fn register(table: &mut Table) {
    repositories(table);
    settings(table);
    pull_requests(table);
    connectors(table);
    access(table);
}

fn repositories(table: &mut Table) {
    table.add(
        "POST onboard",
        "Onboard repositories",
        async |c: Call<SpaceQuery, Onboarding>| {
            Ok(Json(Statuses {
                repositories: c
                    .service
                    .repositories
                    .onboard(&c.actor, &c.query.space_path, c.body)
                    .await?,
            }))
        },
    );
    table.add(
        "POST onboard/status",
        "Whether repositories are onboarded",
        async |c: Call<SpaceQuery, Paths>| {
            Ok(Json(Statuses {
                repositories: c
                    .service
                    .repositories
                    .statuses(&c.actor, &c.query.space_path, &c.body.repositories)
                    .await?,
            }))
        },
    );
    table.add(
        "POST offboard",
        "Stop reviewing a repository",
        async |c: Call<RepoQuery>| {
            c.service
                .repositories
                .offboard(&c.actor, &c.query.repo_path)
                .await
        },
    );
    table.add(
        "GET repos",
        "List repositories",
        async |c: Call<RepoListQuery>| c.service.repositories.list(&c.actor, c.query).await,
    );
}

fn settings(table: &mut Table) {
    table.add(
        "GET settings",
        "Read a scope's setting",
        async |c: Call<ReadQuery>| {
            c.service
                .settings
                .read(
                    &c.actor,
                    &scope(c.query.space_path, c.query.repo_path)?,
                    c.query.recursive,
                )
                .await
        },
    );
    table.add(
        "POST settings",
        "Create a space's setting",
        async |c: Call<Nothing, SettingBody>| {
            c.service
                .settings
                .create(&c.actor, read_draft(c.body.0, None)?)
                .await
                .map(Created)
        },
    );
    table.add(
        "PUT settings",
        "Replace a setting whole; honours If-Match",
        async |c: Call<ScopeQuery, SettingBody>| {
            c.service
                .settings
                .replace(
                    &c.actor,
                    read_draft(c.body.0, Some(&c.query.scope()?))?,
                    if_match(&c.headers),
                )
                .await
        },
    );
    table.add(
        "POST settings/preview",
        "What saving a setting would do",
        async |c: Call<Nothing, SettingBody>| {
            c.service
                .settings
                .preview(&c.actor, read_draft(c.body.0, None)?)
                .await
                .map(Json)
        },
    );
    table.add(
        "GET settings/versions",
        "A setting's versions, newest first",
        async |c: Call<VersionsQuery>| {
            c.service
                .settings
                .versions(
                    &c.actor,
                    &scope(c.query.space_path, c.query.repo_path)?,
                    c.query.page,
                    c.query.limit,
                )
                .await
        },
    );
    table.add(
        "POST settings/restore",
        "Make an earlier version the newest; honours If-Match",
        async |c: Call<ScopeQuery, Restore>| {
            c.service
                .settings
                .restore(
                    &c.actor,
                    &c.query.scope()?,
                    c.body.version,
                    if_match(&c.headers),
                )
                .await
        },
    );
    table.add(
        "GET settings/export",
        "The settings of a space and all beneath it",
        async |c: Call<SpaceQuery>| {
            c.service
                .settings
                .export(&c.actor, &c.query.space_path)
                .await
                .map(Json)
        },
    );
    table.add(
        "GET insights",
        "How each criterion fared in 30 days",
        async |c: Call<ScopeQuery>| {
            c.service
                .reviews
                .insights(&c.actor, &c.query.scope()?)
                .await
                .map(Json)
        },
    );
    table.add(
        "POST backtests",
        "Try a criterion on recent commits",
        async |c: Call<RepoQuery, BacktestInput>| {
            Ok(Created(Json(
                c.service
                    .backtests
                    .start(&c.actor, &c.query.repo_path, c.body)
                    .await?,
            )))
        },
    );
    table.add(
        "GET backtests/{id}",
        "A backtest's results so far",
        async |c: Call<BacktestQuery>| {
            c.service
                .backtests
                .read(&c.actor, &c.query.repo_path, c.query.id)
                .await
                .map(Json)
        },
    );
}

fn pull_requests(table: &mut Table) {
    table.add(
        "GET prs",
        "List pull requests",
        async |c: Call<PullQuery>| c.service.reviews.pulls(&c.actor, c.query).await,
    );
    table.add(
        "GET pullreqs/{number}/review",
        "The results of the head",
        async |c: Call<PullRef>| {
            c.service
                .reviews
                .head_results(&c.actor, &c.query)
                .await
                .map(Json)
        },
    );
    table.add(
        "POST pullreqs/{number}/review",
        "Report results, and publish their checks",
        async |c: Call<PullRef, ReportBody>| {
            c.service
                .reviews
                .report(&c.actor, &c.query, c.body.0)
                .await
                .map(Json)
        },
    );
    table.add(
        "GET pullreqs/{number}/overview",
        "The stored overview",
        async |c: Call<PullRef>| {
            c.service
                .reviews
                .overview(&c.actor, &c.query)
                .await
                .map(Json)
        },
    );
    table.add(
        "POST pullreqs/{number}/overview",
        "Store an overview, and update the status comment",
        async |c: Call<PullRef, OverviewBody>| {
            Ok(Created(Json(
                c.service
                    .reviews
                    .save_overview(&c.actor, &c.query, c.body.0)
                    .await?,
            )))
        },
    );
    table.add(
        "GET pullreqs/{number}/runs",
        "The runs, and the full review of one",
        async |c: Call<RunsQuery>| {
            let at = PullRef {
                repo_path: c.query.repo_path,
                number: c.query.number,
            };
            let PullDetails {
                runs,
                shown,
                is_current,
                ..
            } = c
                .service
                .reviews
                .pull_details(&c.actor, &at, c.query.run_id)
                .await?;
            Ok(Json(Runs {
                runs,
                is_current,
                review: shown.map(|(_, record)| record.review),
            }))
        },
    );
    table.add(
        "POST pullreqs/{number}/bypass",
        "Let a bypassable check pass",
        async |c: Call<PullRef, BypassInput>| {
            c.service
                .reviews
                .bypass(&c.actor, &c.query, c.body)
                .await
                .map(Json)
        },
    );
    table.add(
        "POST pullreqs/{number}/rerun",
        "Review a pull request again",
        async |c: Call<RerunQuery>| {
            c.service
                .reviews
                .rerun(
                    &c.actor,
                    &PullRef {
                        repo_path: c.query.repo_path,
                        number: c.query.number,
                    },
                    c.query.afresh,
                )
                .await
        },
    );
    table.add(
        "POST rerun",
        "Review every open pull request of a space again",
        async |c: Call<RerunSpaceQuery>| {
            Ok(Json(Queued {
                pull_requests: c
                    .service
                    .reviews
                    .rerun_space(&c.actor, &c.query.space_path, c.query.afresh)
                    .await?,
            }))
        },
    );
}

fn connectors(table: &mut Table) {
    table.add(
        "GET connectors",
        "The connectors that a space can use",
        async |c: Call<SpaceQuery>| {
            c.service
                .connectors
                .list(&c.actor, &c.query.space_path)
                .await
                .map(Json)
        },
    );
    table.add(
        "PUT connectors/{name}",
        "Create or replace a connector",
        async |c: Call<ConnectorName, ConnectorInput>| {
            c.service
                .connectors
                .save(&c.actor, &c.query, c.body)
                .await
                .map(Json)
        },
    );
    table.add(
        "DELETE connectors/{name}",
        "Delete a connector",
        async |c: Call<ConnectorName>| c.service.connectors.delete(&c.actor, &c.query).await,
    );
    table.add(
        "POST connectors/{name}/test",
        "Make one request through a connector",
        async |c: Call<ConnectorName>| {
            c.service
                .connectors
                .try_out(&c.actor, &c.query)
                .await
                .map(Json)
        },
    );
}

fn access(table: &mut Table) {
    table.add(
        "GET users",
        "List users and service accounts",
        async |c: Call<UserQuery>| c.service.identity.users(&c.actor, c.query).await,
    );
    table.add(
        "PUT users",
        "Create a user or service account, or change one",
        async |c: Call<Nothing, UserInput>| {
            c.service
                .identity
                .save_user(&c.actor, c.body)
                .await
                .map(Json)
        },
    );
    table.add(
        "PUT grants",
        "Set what a user may do in a space",
        async |c: Call<Nothing, GrantInput>| {
            c.service
                .identity
                .set_grants(&c.actor, c.body)
                .await
                .map(Json)
        },
    );
    table.add(
        "GET keys",
        "List a user's keys",
        async |c: Call<KeyQuery>| {
            c.service
                .identity
                .keys(&c.actor, c.query.login.as_deref())
                .await
                .map(Json)
        },
    );
    table.add(
        "POST keys",
        "Create a key",
        async |c: Call<Nothing, KeyInput>| {
            Ok(Created(Json(
                c.service.identity.create_key(&c.actor, c.body).await?,
            )))
        },
    );
    table.add(
        "DELETE keys/{id}",
        "Revoke a key, with those that depend on it",
        async |c: Call<IdQuery>| c.service.identity.revoke_key(&c.actor, c.query.id).await,
    );
    table.add(
        "GET audit",
        "The audit log, newest first",
        async |c: Call<AuditQuery>| c.service.audit.list(&c.actor, c.query).await,
    );
}

fn scope(space_path: Option<SpacePath>, repo_path: Option<RepoPath>) -> Result<Scope> {
    ScopeQuery {
        space_path,
        repo_path,
    }
    .scope()
}

/// A tag that is not one of ours matches no version.
fn if_match(headers: &HeaderMap) -> Option<i64> {
    let tag = headers.get("if-match")?.to_str().unwrap_or_default().trim();
    (tag != "*").then(|| {
        tag.trim_start_matches("W/")
            .trim_matches('"')
            .parse()
            .unwrap_or(0)
    })
}

/// Each of these refuses what it does not know.
macro_rules! inputs {
    ($($name:ident { $($fields:tt)* })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct $name { $($fields)* }
    )*};
}

inputs! {
    Paths { repositories: Vec<String> }
    Restore { version: i64 }
    IdQuery { id: i64 }
    KeyQuery { login: Option<String> }
    BacktestQuery { #[schemars(with = "schema::Repo")] repo_path: RepoPath, id: i64 }
    RunsQuery { #[schemars(with = "schema::Repo")] repo_path: RepoPath, number: u32, run_id: Option<i64> }
    RerunQuery { #[schemars(with = "schema::Repo")] repo_path: RepoPath, number: u32, #[serde(default)] afresh: bool }
    RerunSpaceQuery { #[schemars(with = "schema::Space")] space_path: SpacePath, #[serde(default)] afresh: bool }
    ReadQuery {
        #[schemars(with = "Option<schema::Space>")] space_path: Option<SpacePath>,
        #[schemars(with = "Option<schema::Repo>")] repo_path: Option<RepoPath>,
        #[serde(default)] recursive: bool,
    }
    VersionsQuery {
        #[schemars(with = "Option<schema::Space>")] space_path: Option<SpacePath>,
        #[schemars(with = "Option<schema::Repo>")] repo_path: Option<RepoPath>,
        page: Option<u32>,
        limit: Option<u32>,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct SettingBody(#[schemars(with = "schema::Setting")] Value);

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct ReportBody(#[schemars(with = "schema::Report")] Report);

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct OverviewBody(#[schemars(with = "schema::Overview")] Overview);

#[derive(Serialize, JsonSchema)]
struct Statuses {
    repositories: Vec<RepoStatus>,
}

#[derive(Serialize, JsonSchema)]
struct Runs {
    runs: Vec<Run>,
    /// That of `run_id`, or else the latest.
    #[schemars(with = "Option<schema::Review>")]
    review: Option<Review>,
    /// Whether it is the latest, and for the pull request as it is now.
    is_current: bool,
}

#[derive(Serialize, JsonSchema)]
struct Queued {
    pull_requests: usize,
}
