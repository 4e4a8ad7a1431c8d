//! What surrounds the pages of someone who is signed in.

use aicr_service::{Error, encode};
use aicr_settings::Scope;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use crate::cookies::Cookie;
use crate::document::{brand, document, status_of};
use crate::refusal::refusal;
use crate::visit::Visit;

/// On these pages a breadcrumb leads to the same page of the space above.
const PAGES_OF_ANY_SPACE: &[&str] = &[
    "/settings",
    "/insights",
    "/merges",
    "/repos",
    "/connectors",
    "/audit",
];

/// A page for someone who is signed in.
pub(crate) struct Frame<'a> {
    pub title: &'a str,
    /// With one, the page has breadcrumbs and tabs.
    pub scope: Option<&'a Scope>,
    /// Why its form was refused.
    pub error: Option<&'a Error>,
}

impl Frame<'_> {
    pub fn around(self, visit: &Visit, content: Markup) -> Response {
        let body = html! {
            a.skip href="#main" { "Skip to content" }
            (header(visit, self.scope))
            main #main {
                @if self.error.is_some() {
                    (refusal(self.error))
                } @else if let Some(done) = visit.done {
                    p #done .note.good[done.is_good()].warn[!done.is_good()] role="status" {
                        (done.message())
                    }
                }
                (content)
            }
        };
        let said = visit.done.map(|_| [Cookie::Done.delete(&visit.service)]);
        (status_of(self.error), said, document(self.title, body)).into_response()
    }
}

/// The address of a page about `scope`.
pub(crate) fn link(page: &str, scope: &Scope) -> String {
    format!("{page}?{}={}", scope.key(), encode(scope.path()))
}

fn header(visit: &Visit, scope: Option<&Scope>) -> Markup {
    html! {
        header {
            div.bar {
                (brand())
                @if let Some(scope) = scope {
                    (breadcrumbs(visit, scope))
                }
                (account_menu(visit))
            }
            @if let Some(scope) = scope {
                (tabs(visit, scope))
            }
        }
    }
}

fn account_menu(visit: &Visit) -> Markup {
    html! {
        nav.account aria-label="Account" {
            @if visit.actor.is_admin {
                a href="/people" { "People" }
            }
            a href="/keys" title="Your keys" { (visit.actor.login) }
            form method="post" action="/sign-out" {
                (visit.csrf())
                button.plain { "Sign out" }
            }
        }
    }
}

fn breadcrumbs(visit: &Visit, scope: &Scope) -> Markup {
    let page = if PAGES_OF_ANY_SPACE.contains(&visit.path.as_str()) {
        &visit.path
    } else {
        "/pulls"
    };
    html! {
        nav.crumbs aria-label="Scope" {
            @for space in scope.ancestors().map(Scope::Space) {
                @if visit.may_view(&space) {
                    a href=(link(page, &space)) { (last_segment(&space)) }
                } @else {
                    span { (last_segment(&space)) }
                }
            }
            strong { (last_segment(scope)) }
        }
    }
}

fn last_segment(scope: &Scope) -> &str {
    scope.path().rsplit('/').next().unwrap_or_default()
}

fn tabs(visit: &Visit, scope: &Scope) -> Markup {
    let space = Scope::Space(scope.space());
    // These pages have no tab of their own.
    let here = visit
        .path
        .replace("/results", "/pulls")
        .replace("/backtests", "/settings")
        .replace("/tunings", "/settings");
    let tab = |page: &str, name: &str, scope: &Scope| {
        let current = here.starts_with(page).then_some("page");
        html! {
            a href=(link(page, scope)) aria-current=[current] { (name) }
        }
    };
    html! {
        nav.tabs aria-label="Sections" {
            (tab("/pulls", "Pull requests", &space))
            (tab("/repos", "Repositories", &space))
            (tab("/settings", "Settings", scope))
            (tab("/insights", "Insights", scope))
            (tab("/merges", "Merges", scope))
            @if visit.may_edit(scope) {
                (tab("/connectors", "Connectors", &space))
                (tab("/audit", "Audit log", &space))
            }
        }
    }
}
