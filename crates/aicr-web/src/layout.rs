//! What surrounds every page.

use aicr_service::{Error, Permission, encode};
use aicr_settings::Scope;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use crate::done::Done;
use crate::visit::Visit;
use crate::widgets::refusal;

/// The version makes a browser fetch them again after an upgrade.
const STYLES: &str = concat!("/assets/app.css?", env!("CARGO_PKG_VERSION"));
const SCRIPT: &str = concat!("/assets/app.js?", env!("CARGO_PKG_VERSION"));

/// On these pages a breadcrumb leads to the same page of the space above.
const PAGES_OF_ANY_SPACE: &[&str] = &["/settings", "/insights", "/repos", "/connectors", "/audit"];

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
                } @else if let Some(done) = Done::from_name(visit.query.get("done")) {
                    p.note.good role="status" { (done.message()) }
                }
                (content)
            }
        };
        (status_of(self.error), document(self.title, body)).into_response()
    }
}

/// A page for someone who is not signed in.
pub(crate) fn bare(title: &str, content: Markup) -> Html<String> {
    let body = html! {
        main.narrow {
            (brand())
            (content)
        }
    };
    document(title, body)
}

/// The address of a page about `scope`.
pub(crate) fn link(page: &str, scope: &Scope) -> String {
    format!("{page}?{}={}", scope.key(), encode(scope.path()))
}

pub(crate) fn status_of(error: Option<&Error>) -> StatusCode {
    error
        .and_then(|error| StatusCode::from_u16(error.status()).ok())
        .unwrap_or(StatusCode::OK)
}

fn document(title: &str, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · aicr" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href=(STYLES);
                script defer src=(SCRIPT) {}
            }
            body { (body) }
        }
    };
    Html(page.into_string())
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

fn brand() -> Markup {
    html! {
        a.brand href="/" {
            img src="/assets/icon.svg" alt="" width="22" height="22";
            "aicr"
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
                @if visit.actor.may(Permission::View, &space) {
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
    // These two pages have no tab of their own.
    let here = visit
        .path
        .replace("/results", "/pulls")
        .replace("/backtests", "/settings");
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
            @if visit.may_edit(scope) {
                (tab("/connectors", "Connectors", &space))
                (tab("/audit", "Audit log", &space))
            }
        }
    }
}
