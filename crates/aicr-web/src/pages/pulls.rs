//! The pull requests of a space.

use aicr_results::Status;
use aicr_service::{Pull, PullQuery, PullState};
use aicr_settings::Scope;
use maud::{Markup, html};

use crate::controls::{Button, pager};
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::{Frame, link};
use crate::visit::{Submission, Visit};
use crate::widgets::{pull_link, risk, spaces_beneath, when};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let query: PullQuery = visit.parameters()?;
    let space = Scope::Space(query.space_path.clone());
    let page = visit.service.reviews.list(&visit.actor, query).await?;
    let beneath = visit.spaces_in(&space).await?;
    let may_edit = visit.may_edit(&space);
    let is_filtered = visit.query.values().count() > 1;
    let review_all = Button::new("Review all open ones")
        .confirm("Review each open pull request of this space that lacks a verdict?");
    let content = html! {
        div.heading {
            h1 { "Pull requests" }
            @if may_edit && !page.items.is_empty() {
                (review_all.draw(&visit))
            }
        }
        (spaces_beneath("/pulls", beneath))
        (filters(&visit.query, &space))
        div data-live="slowly" {
            @if page.items.is_empty() {
                p.empty {
                    (if is_filtered { "No pull request matches." } else { "No pull request here. " })
                    @if may_edit && !is_filtered {
                        a href=(link("/start", &space)) { "Is everything set up?" }
                    }
                }
            } @else {
                ul.card.rows {
                    @for pull in &page.items {
                        (row(pull))
                    }
                }
            }
            (pager(&visit, &page))
        }
    };
    let frame = Frame {
        title: "Pull requests",
        scope: Some(&space),
        error: None,
    };
    Ok(frame.around(&visit, content))
}

pub(crate) async fn rerun(Submission { visit, .. }: Submission) -> Outcome {
    let Visit { service, actor, .. } = &visit;
    let space = visit.scope()?.space();
    let afresh = false;
    Ok(
        match service.reviews.rerun_space(actor, &space, afresh).await? {
            0 => visit.redirect(Done::NothingOpen),
            _ => visit.redirect(Done::RerunOfAll),
        },
    )
}

fn filters(query: &Form, space: &Scope) -> Markup {
    let states = [
        ("open", "Open"),
        ("merged", "Merged"),
        ("closed", "Closed"),
        ("all", "All"),
    ];
    let risks = [
        ("", "Any"),
        ("high", "High"),
        ("medium", "Medium"),
        ("low", "Low"),
    ];
    let orders = [
        ("updated", "Update"),
        ("created", "Creation"),
        ("number", "Number"),
    ];
    html! {
        form.filters {
            (Form::hidden("space_path", space.path()))
            div.grow { (query.text("query", "Title", "Search")) }
            (query.text("target_branch", "Into branch", "Any"))
            (query.choice("state", "State", states))
            (query.choice("risk", "Risk", risks))
            (query.choice("sort", "Newest by", orders))
            button { "Filter" }
        }
    }
}

fn row(pull: &Pull) -> Markup {
    html! {
        li {
            div.grow {
                (pull_link(&pull.repo_path, pull.number, &pull.title))
                div.muted {
                    (pull.repo_path) " #" (pull.number) " · " (pull.author) " · "
                    @if pull.state != PullState::Open {
                        (pull.state.as_str()) " · "
                    }
                    (when(pull.updated))
                }
            }
            (standing(pull))
        }
    }
}

/// Results that may be out of date are not shown as if they held.
fn standing(pull: &Pull) -> Markup {
    html! {
        @if pull.is_offboarded {
            span.pill { "offboarded" }
        } @else if let Some(trouble) = &pull.trouble {
            span.pill.high title=(trouble.cause) { "out of date" }
        } @else if let Some(outcome) = pull.outcome {
            span class={ "pill " (outcome) } {
                @match outcome {
                    Status::Success => "checks pass",
                    Status::Failure => "checks fail",
                    Status::Error => "no verdict",
                }
            }
            @if let Some(level) = pull.risk { (risk(level)) }
        } @else {
            span.muted { "No results yet" }
        }
    }
}
