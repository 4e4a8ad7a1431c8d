//! The guide from an empty space to its first review.

use aicr_service::{Error, PullQuery, RepoListQuery, Spec, StateFilter};
use aicr_settings::{Scope, SpacePath};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};

use crate::done::Done;
use crate::failure::Outcome;
use crate::layout::{Frame, link};
use crate::visit::Visit;

struct Progress {
    has_model: bool,
    has_forge: bool,
    has_repository: bool,
    has_criterion: bool,
    has_review: bool,
}

struct Step {
    title: &'static str,
    hint: &'static str,
    link: String,
    is_done: bool,
}

pub(crate) async fn show(visit: Visit) -> Outcome {
    let space = visit.scope()?.space();
    let progress = progress(&visit, &space).await?;
    let scope = Scope::Space(space);
    let content = html! {
        h1 { "Set up " (scope.path()) }
        (step_list(&steps(&scope, &progress)))
    };
    let frame = Frame {
        title: "Set up",
        scope: Some(&scope),
        error: None,
    };
    Ok(frame.around(&visit, content))
}

/// After a form that is a step of the guide: on to the guide while an account still waits for its
/// first review, and otherwise back to the same page.
pub(crate) async fn carry_on(visit: &Visit, done: Done) -> Result<Response, Error> {
    let space = visit.scope()?.space();
    let is_account = space == space.account() && !visit.query.is_filled("repo_path");
    if is_account
        && let Ok(progress) = progress(visit, &space).await
        && !progress.has_review
    {
        let guide = link("/start", &Scope::Space(space));
        return Ok(Redirect::to(&format!("{guide}&done={}", done.name())).into_response());
    }
    Ok(visit.redirect(done))
}

fn steps(space: &Scope, progress: &Progress) -> [Step; 5] {
    [
        Step {
            title: "Connect a model",
            hint: "Your own provider judges the changes.",
            link: link("/connectors", space) + "&kind=model",
            is_done: progress.has_model,
        },
        Step {
            title: "Connect a forge",
            hint: "GitHub, GitLab, Harness Code, Gitea or Forgejo.",
            link: link("/connectors", space) + "&kind=forge",
            is_done: progress.has_forge,
        },
        Step {
            title: "Onboard a repository",
            hint: "This mirrors it and registers its webhook.",
            link: link("/repos", space),
            is_done: progress.has_repository,
        },
        Step {
            title: "Add a criterion",
            hint: "Write one, or pick from the catalogue. Each becomes a check.",
            link: link("/settings", space),
            is_done: progress.has_criterion,
        },
        Step {
            title: "Get the first review",
            hint: "Open or push to a pull request, or review those that are open.",
            link: link("/pulls", space),
            is_done: progress.has_review,
        },
    ]
}

fn step_list(steps: &[Step]) -> Markup {
    let next = steps.iter().position(|step| !step.is_done);
    html! {
        ol.card.rows.steps {
            @for (index, step) in steps.iter().enumerate() {
                li {
                    @if step.is_done {
                        span.mark.success { "✓" }
                    } @else {
                        span.mark { (index + 1) }
                    }
                    div.grow {
                        strong { (step.title) }
                        div.muted { (step.hint) }
                    }
                    @if next == Some(index) {
                        a.button.primary href=(step.link) { "Continue" }
                    } @else {
                        a.button href=(step.link) { "Open" }
                    }
                }
            }
        }
    }
}

async fn progress(visit: &Visit, space: &SpacePath) -> Result<Progress, Error> {
    let Visit { service, actor, .. } = visit;
    let connectors = service.connectors.list(actor, space).await?;
    let has_model_connector = connectors
        .iter()
        .any(|connector| matches!(connector.spec, Spec::Model(_)));
    let has_forge = connectors
        .iter()
        .any(|connector| connector.spec.forge().is_some());

    let repository = first_repository(visit, space).await?;
    let has_repository = repository.is_some();
    // A criterion on any level above that repository counts.
    let scope = repository.unwrap_or_else(|| Scope::Space(space.clone()));
    let settings = service.settings.read(actor, &scope, true).await?;
    let has_criterion = settings.effective.enabled_criteria().next().is_some();

    let in_any_state = PullQuery {
        state: Some(StateFilter::All),
        ..PullQuery::all_of(space.clone())
    };
    let pulls = service.reviews.list(actor, in_any_state).await?;
    Ok(Progress {
        has_model: has_model_connector || service.config.default_model.is_ok(),
        has_forge,
        has_repository,
        has_criterion,
        has_review: pulls.items.iter().any(|pull| pull.risk.is_some()),
    })
}

async fn first_repository(visit: &Visit, space: &SpacePath) -> Result<Option<Scope>, Error> {
    let query = RepoListQuery {
        space_path: space.clone(),
        query: None,
        page: None,
        limit: Some(1),
    };
    let page = visit.service.repositories.list(&visit.actor, query).await?;
    let Some(repository) = page.items.first() else {
        return Ok(None);
    };
    Ok(repository.status.repo_path.parse().ok().map(Scope::Repo))
}
