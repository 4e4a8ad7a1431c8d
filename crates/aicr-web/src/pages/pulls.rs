//! The pull requests of a space.

use aicr_service::{Page, Pull, PullQuery, PullState, now};
use aicr_settings::Scope;
use maud::{Markup, html};

use crate::controls::{Button, pager};
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::{Frame, link};
use crate::visit::{Submission, Visit};
use crate::widgets::{pull_link, risk, when};

/// For this long after a change, a pull request without results is expected to get some.
const REVIEW_EXPECTED_MILLIS: i64 = 10 * 60_000;

pub(crate) async fn show(visit: Visit) -> Outcome {
    let query: PullQuery = visit.parameters()?;
    let space = Scope::Space(query.space_path.clone());
    let page = visit.service.reviews.list(&visit.actor, query).await?;
    let may_edit = visit.may_edit(&space);
    let review_all = Button::new("Review all open ones")
        .confirm("Review every open pull request of this space under its current settings?");
    let content = html! {
        div.heading {
            h1 { "Pull requests" }
            @if may_edit && !page.items.is_empty() {
                (review_all.draw(&visit))
            }
        }
        (filters(&visit.query, &space))
        @if page.items.is_empty() {
            p.empty {
                "No pull request here. "
                @if may_edit {
                    a href=(link("/start", &space)) { "Is everything set up?" }
                }
            }
        } @else {
            (list(&page))
        }
        (pager(&visit, &page))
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
    service.reviews.rerun_space(actor, &space, afresh).await?;
    Ok(visit.redirect(Done::Rerun))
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

fn list(page: &Page<Pull>) -> Markup {
    let is_live = page.number == 1 && page.items.iter().any(awaits_results);
    html! {
        ul.card.rows data-live[is_live] {
            @for pull in &page.items {
                (row(pull))
            }
        }
    }
}

fn awaits_results(pull: &Pull) -> bool {
    pull.risk.is_none() && now() - pull.updated < REVIEW_EXPECTED_MILLIS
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
            (risk(pull.risk))
        }
    }
}
