//! The guide from an empty space to its first review.

use aicr_results::Status;
use aicr_service::{Condition, Error, PullQuery, Spec, StateFilter};
use aicr_settings::{Scope, SpacePath};
use axum::response::Response;
use maud::{Markup, html};

use crate::done::Done;
use crate::failure::Outcome;
use crate::layout::{Frame, link};
use crate::refusal::sentence;
use crate::visit::Visit;

struct Progress {
    model: State,
    forge: State,
    repository: State,
    criterion: State,
    review: State,
}

#[derive(Clone, PartialEq)]
enum State {
    Open,
    Done,
    /// It was begun, and this is why it does not work.
    Stuck(String),
}

struct Step {
    title: &'static str,
    hint: &'static str,
    link: String,
    state: State,
}

impl State {
    fn done_if(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::Open }
    }
}

pub(crate) async fn show(visit: Visit) -> Outcome {
    let space = visit.scope()?.space();
    let progress = progress(&visit, &space).await?;
    let scope = Scope::Space(space);
    let content = html! {
        h1 { "Set up " (scope.path()) }
        (step_list(&steps(&scope, progress)))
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
        && progress.review == State::Open
    {
        return Ok(visit.redirect_to(&link("/start", &Scope::Space(space)), done));
    }
    Ok(visit.redirect(done))
}

fn steps(space: &Scope, progress: Progress) -> [Step; 5] {
    [
        Step {
            title: "Connect a model",
            hint: "Your own provider judges the changes.",
            link: link("/connectors", space) + "&kind=model",
            state: progress.model,
        },
        Step {
            title: "Connect a forge",
            hint: "GitHub, GitLab, Harness Code, Gitea or Forgejo.",
            link: link("/connectors", space) + "&kind=forge",
            state: progress.forge,
        },
        Step {
            title: "Onboard a repository",
            hint: "This mirrors it and registers its webhook.",
            link: link("/repos", space),
            state: progress.repository,
        },
        Step {
            title: "Add a criterion",
            hint: "Write one, or pick from the catalogue. Each becomes a check.",
            link: link("/settings", space),
            state: progress.criterion,
        },
        Step {
            title: "Get the first review",
            hint: "Open or push to a pull request, or review those that are open.",
            link: link("/pulls", space),
            state: progress.review,
        },
    ]
}

fn step_list(steps: &[Step]) -> Markup {
    let next = steps.iter().position(|step| step.state != State::Done);
    html! {
        ol.card.rows.steps {
            @for (index, step) in steps.iter().enumerate() {
                li {
                    @if step.state == State::Done {
                        span.mark.success { "✓" }
                    } @else {
                        span.mark { (index + 1) }
                    }
                    div.grow {
                        strong { (step.title) }
                        div.muted { (step.hint) }
                        @if let State::Stuck(cause) = &step.state {
                            p.note.warn { (sentence(cause)) }
                        }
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

    let (repository, scope) = repository_step(visit, space).await?;
    // A model or a criterion on any level above that repository counts.
    let model = match service.troubles.of_model(actor, &scope).await? {
        None => State::Done,
        Some(cause) if has_model_connector => {
            State::Stuck(format!("{cause}, or name yours under Settings"))
        }
        Some(_) => State::Open,
    };
    let settings = service.settings.read(actor, &scope, true).await?;
    Ok(Progress {
        model,
        forge: State::done_if(has_forge),
        repository,
        criterion: State::done_if(settings.effective.enabled_criteria().next().is_some()),
        review: review_step(visit, space).await?,
    })
}

/// Goes by the first repository. Gives its scope too, or with none that of the space.
async fn repository_step(visit: &Visit, space: &SpacePath) -> Result<(State, Scope), Error> {
    let Visit { service, actor, .. } = visit;
    let paths = service.repositories.paths(actor, space).await?;
    let Some(path) = paths.first() else {
        return Ok((State::Open, space.clone().into()));
    };
    let path = path.parse()?;
    let state = match service.troubles.condition(actor, &path).await? {
        Condition::CutOff(it) | Condition::NoWebhook(it) => {
            State::Stuck(format!("`{path}`: {}", it.cause))
        }
        _ => State::Done,
    };
    Ok((state, Scope::Repo(path)))
}

async fn review_step(visit: &Visit, space: &SpacePath) -> Result<State, Error> {
    let in_any_state = PullQuery {
        state: Some(StateFilter::All),
        ..PullQuery::all_of(space.clone())
    };
    let pulls = visit
        .service
        .reviews
        .list(&visit.actor, in_any_state)
        .await?;
    let outcomes: Vec<Status> = pulls.items.iter().filter_map(|it| it.outcome).collect();
    Ok(if outcomes.is_empty() {
        State::Open
    } else if outcomes.iter().all(|outcome| *outcome == Status::Error) {
        State::Stuck("no review has reached its verdicts; a pull request's results say why".into())
    } else {
        State::Done
    })
}
