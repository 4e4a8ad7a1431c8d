//! The start page, and the guide from an empty space to its first review.

use aicr_service::{Error, PullQuery, RepoListQuery, Spec};
use aicr_settings::{Scope, SpacePath};
use axum::response::{IntoResponse, Redirect};
use maud::html;

use crate::layout::{self, link};
use crate::visit::{Outcome, Visit};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let spaces = visit.service.identity.home_spaces(&visit.actor).await?;
    let content = html! {
        h1 { @if spaces.is_empty() { "Welcome" } @else { "Spaces" } }
        @if !spaces.is_empty() {
            ul.card.rows { @for space in &spaces { li { a href=(link("/pulls", &space.clone().into())) { strong { (space) } } } } }
        } @else if visit.actor.is_admin {
            p { "Criteria, connectors and grants are inherited down account, org, project and repository. Start by naming your account." }
        } @else {
            p.empty { "You have no grant yet. Ask an administrator to give " strong { (visit.actor.login) } " access to a space." }
        }
        @if visit.actor.is_admin {
            form.filters action="/start" {
                label { @if spaces.is_empty() { "Account" } @else { "Another account, org or project" } input name="space_path" required placeholder="acme"; }
                button.primary[spaces.is_empty()] { "Set up" }
            }
        }
    };
    layout::page(&visit, None, "Spaces", None, content)
}

pub(crate) async fn guide(visit: Visit) -> Outcome {
    let space = Scope::Space(visit.scope()?.space());
    let steps = [
        (
            "Connect a model",
            "Your own provider judges the changes.",
            "/connectors",
            "&kind=model",
        ),
        (
            "Connect a forge",
            "GitHub, Harness Code, Gitea or Forgejo.",
            "/connectors",
            "&kind=forge",
        ),
        (
            "Onboard a repository",
            "This mirrors it and registers its webhook.",
            "/repos",
            "",
        ),
        (
            "Add a criterion",
            "Write one, or pick from the catalogue. Each becomes a check.",
            "/settings",
            "",
        ),
        (
            "Get the first review",
            "Open or push to a pull request, or review those that are open.",
            "/pulls",
            "",
        ),
    ];
    let done = progress(&visit, &space.space()).await?;
    let next = done.iter().position(|is_done| !is_done);
    let content = html! {
        h1 { "Set up " (space.path()) }
        ol.card.rows.steps {
            @for (index, ((title, hint, page, query), is_done)) in steps.iter().zip(done).enumerate() {
                li {
                    span.mark.success[is_done] { @if is_done { "✓" } @else { (index + 1) } }
                    div.grow { strong { (title) } div.muted { (hint) } }
                    a.button.primary[next == Some(index)] href={ (link(page, &space)) (query) } { @if next == Some(index) { "Continue" } @else { "Open" } }
                }
            }
        }
    };
    layout::page(&visit, Some(&space), "Set up", None, content)
}

/// After a step of the guide, on to the next; once a space is set up, back to the same page.
pub(crate) async fn carry_on(visit: &Visit, done: &str) -> Outcome {
    let space = visit.scope()?.space();
    match progress(visit, &space).await {
        Ok([.., false]) if space == space.account() && visit.query.get("repo_path").is_empty() => {
            Ok(
                Redirect::to(&format!("{}&done={done}", link("/start", &space.into())))
                    .into_response(),
            )
        }
        _ => visit.redirect(done),
    }
}

async fn progress(visit: &Visit, space: &SpacePath) -> Result<[bool; 5], Error> {
    let Visit { service, actor, .. } = visit;
    let connectors = service.connectors.list(actor, space).await?;
    let has_model = service.config.default_model.is_ok()
        || connectors
            .iter()
            .any(|connector| matches!(connector.spec, Spec::Model(_)));
    let repository = service
        .repositories
        .list(
            actor,
            RepoListQuery {
                space_path: space.clone(),
                query: None,
                page: None,
                limit: Some(1),
            },
        )
        .await?
        .items
        .pop();
    let scope = repository
        .as_ref()
        .and_then(|repo| repo.status.repo_path.parse().ok())
        .map_or(space.clone().into(), Scope::Repo);
    let has_criterion = service
        .settings
        .read(actor, &scope, true)
        .await?
        .effective
        .enabled_criteria()
        .next()
        .is_some();
    let pulls = service
        .reviews
        .list(
            actor,
            PullQuery {
                state: Some(aicr_service::StateFilter::All),
                ..PullQuery::all_of(space.clone())
            },
        )
        .await?;
    let has_forge = connectors
        .iter()
        .any(|connector| connector.spec.forge().is_some());
    Ok([
        has_model,
        has_forge,
        repository.is_some(),
        has_criterion,
        pulls.items.iter().any(|pull| pull.risk.is_some()),
    ])
}
