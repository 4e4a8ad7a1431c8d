//! A proposed wording for a criterion, and how it did on past findings.

use aicr_insights::{Effect, Trial, Tuning};
use aicr_results::{CriterionId, count};
use aicr_service::{Error, TuningInput, invalid};
use aicr_settings::Scope;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};

use crate::failure::Outcome;
use crate::layout::{Frame, link};
use crate::visit::{Submission, Visit};
use crate::widgets::{capitalised, prose, spent};

pub(crate) async fn start(Submission { visit, form }: Submission) -> Outcome {
    let id = CriterionId::new(form.parse("criterion_id")?);
    let criterion_id = id.map_err(|error| invalid("criterion_id", error))?;
    let scope = visit.scope()?;
    let input = TuningInput { criterion_id };
    match visit
        .service
        .tunings
        .start(&visit.actor, &scope, input)
        .await
    {
        Ok(run) => {
            let page = link(&format!("/tunings/{}", run.id), &scope);
            Ok(Redirect::to(&page).into_response())
        }
        Err(error @ Error::Conflict(_)) => {
            let content = html! {
                p { a href=(link("/insights", &scope)) { "See what its findings have come to" } }
            };
            Ok(framed(&visit, &scope, Some(&error), content))
        }
        Err(error) => Err(error.into()),
    }
}

pub(crate) async fn show(Path(id): Path<i64>, visit: Visit) -> Outcome {
    let scope = visit.scope()?;
    let run = visit.service.tunings.read(&visit.actor, &scope, id).await?;
    let content = html! {
        div data-live=(if run.is_finished { "never" } else { "quickly" }) {
            h1 { "A new wording for " (run.title) }
            @if let Some(error) = &run.error {
                p.note.bad { (prose(&capitalised(error))) "." }
            }
            @if !run.is_finished {
                p.note.busy role="status" {
                    "The model is writing it, and trying both wordings on "
                    (count(run.examples, "past finding")) "…"
                }
            }
            @if let Some(tuning) = &run.result {
                (proposal(tuning))
                @if visit.may_edit(&scope) {
                    p {
                        a.button.primary[tuning.is_better()]
                            href={ (link("/settings", &scope)) "&tuning=" (id) }
                        {
                            "Use this wording…"
                        }
                    }
                }
                ul.card.rows {
                    @for trial in &tuning.trials {
                        (row(trial))
                    }
                }
            }
        }
    };
    Ok(framed(&visit, &scope, None, content))
}

fn framed(visit: &Visit, scope: &Scope, error: Option<&Error>, content: Markup) -> Response {
    let frame = Frame {
        title: "A new wording",
        scope: Some(scope),
        error,
    };
    frame.around(visit, content)
}

fn proposal(tuning: &Tuning) -> Markup {
    html! {
        section.card.stack {
            div.pair {
                div { h3 { "Before" } p.text { (prose(&tuning.current)) } }
                div { h3 { "Proposed" } p.text { (prose(&tuning.proposed)) } }
            }
            p.muted.text { (prose(&tuning.rationale)) }
        }
        p.note.good[tuning.is_better()] { (tuning.conclusions().join(" ")) }
        p.muted { "It took " (spent(tuning.usage)) ". This page saves nothing." }
    }
}

fn row(trial: &Trial) -> Markup {
    let effect = trial.effect();
    let colour = match effect {
        Effect::AlarmGoes | Effect::CatchStays => "low",
        Effect::CatchLost | Effect::AlarmComes => "high",
        _ => "medium",
    };
    html! {
        li {
            div.grow {
                (prose(&trial.name))
                div.muted.small {
                    (if trial.was_shown { "Shown to the model" } else { "Not shown to the model" })
                    @if let Some(cause) = trial.cause() {
                        " · " (prose(cause))
                    }
                }
            }
            span class={ "pill " (colour) } { (effect.words()) }
        }
    }
}
