//! The pull requests of a space.

use aicr_service::{PullQuery, results_path};
use aicr_settings::Scope;
use maud::html;

use crate::layout::{self, link};
use crate::visit::{Outcome, Submission, Visit};
use crate::{form::Form, widgets::*};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let query: PullQuery = visit.parameters()?;
    let (space, filters) = (Scope::Space(query.space_path.clone()), &visit.query);
    let page = visit.service.reviews.list(&visit.actor, query).await?;
    let content = html! {
        div.heading {
            h1 { "Pull requests" }
            @if visit.may_edit(&space) && !page.items.is_empty() {
                (action(&visit, "Review all open ones", &[], Some("Review every open pull request of this space under its current settings?")))
            }
        }
        form.filters {
            (Form::hidden("space_path", space.path()))
            div.grow { (filters.text("query", "Title", "Search")) }
            (filters.text("target_branch", "Into branch", "Any"))
            (filters.choice("state", "State", [("open", "Open"), ("merged", "Merged"), ("closed", "Closed"), ("all", "All")]))
            (filters.choice("risk", "Risk", [("", "Any"), ("high", "High"), ("medium", "Medium"), ("low", "Low")]))
            (filters.choice("sort", "Newest by", [("updated", "Update"), ("created", "Creation"), ("number", "Number")]))
            button { "Filter" }
        }
        @if page.items.is_empty() {
            p.empty { "No pull request here. " @if visit.may_edit(&space) { a href=(link("/start", &space)) { "Is everything set up?" } } }
        } @else {
            ul.card.rows data-live[page.number == 1 && page.items.iter().any(|pull| pull.risk.is_none() && aicr_service::now() - pull.updated < 600_000)] {
                @for pull in &page.items {
                    li {
                        div.grow {
                            a href=[pull.repo_path.parse().ok().map(|repo| results_path(&repo, pull.number))] { strong { (prose(&pull.title)) } }
                            div.muted { (pull.repo_path) " #" (pull.number) " · " (pull.author) " · " @if pull.state.as_str() != "open" { (pull.state.as_str()) " · " } (when(pull.updated)) }
                        }
                        (risk(pull.risk))
                    }
                }
            }
        }
        (pager(&visit, &page))
    };
    layout::page(&visit, Some(&space), "Pull requests", None, content)
}

pub(crate) async fn rerun(Submission(visit, _): Submission) -> Outcome {
    visit
        .service
        .reviews
        .rerun_space(&visit.actor, &visit.scope()?.space(), false)
        .await?;
    visit.redirect("rerun")
}
