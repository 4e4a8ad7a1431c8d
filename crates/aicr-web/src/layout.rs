//! What surrounds every page.

use aicr_service::{Error, encode};
use aicr_settings::Scope;
use axum::response::{Html, IntoResponse};
use maud::{DOCTYPE, Markup, html};

use crate::visit::{Outcome, Visit, status_of};
use crate::widgets::refusal;

/// The address of a page about `scope`.
pub(crate) fn link(page: &str, scope: &Scope) -> String {
    format!("{page}?{}={}", scope.key(), encode(scope.path()))
}

/// A page for someone who is not signed in.
pub(crate) fn bare(title: &str, content: Markup) -> Html<String> {
    document(title, html! { main.narrow { (brand()) (content) } })
}

/// A page, with the tabs of its `scope` if it has one, and with why its form was refused.
pub(crate) fn page(
    visit: &Visit,
    scope: Option<&Scope>,
    title: &str,
    error: Option<&Error>,
    content: Markup,
) -> Outcome {
    let body = html! {
        a.skip href="#main" { "Skip to content" }
        header {
            div.bar {
                (brand())
                @if let Some(scope) = scope { (breadcrumbs(visit, scope)) }
                nav.account aria-label="Account" {
                    @if visit.actor.is_admin { a href="/people" { "People" } }
                    a href="/keys" title="Your keys" { (visit.actor.login) }
                    form method="post" action="/sign-out" { (visit.csrf()) button.plain { "Sign out" } }
                }
            }
            @if let Some(scope) = scope { (tabs(visit, scope)) }
        }
        main #main {
            @if let Some(message) = confirmation(visit.query.get("done")).filter(|_| error.is_none()) { p.note.good role="status" { (message) } }
            (refusal(error))
            (content)
        }
    };
    Ok((status_of(error), document(title, body)).into_response())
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
                link rel="stylesheet" href=(concat!("/assets/app.css?", env!("CARGO_PKG_VERSION")));
                script defer src=(concat!("/assets/app.js?", env!("CARGO_PKG_VERSION"))) {}
            }
            body { (body) }
        }
    };
    Html(page.into_string())
}

fn brand() -> Markup {
    html! { a.brand href="/" { img src="/assets/icon.svg" alt="" width="22" height="22"; "aicr" } }
}

fn breadcrumbs(visit: &Visit, scope: &Scope) -> Markup {
    let same_page = if ["/settings", "/insights", "/repos", "/connectors", "/audit"]
        .contains(&visit.path.as_str())
    {
        &visit.path
    } else {
        "/pulls"
    };
    let name = |scope: &Scope| {
        scope
            .path()
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    html! {
        nav.crumbs aria-label="Scope" {
            @for space in scope.ancestors().map(Scope::Space) {
                @if visit.actor.may(aicr_service::Permission::View, &space) { a href=(link(same_page, &space)) { (name(&space)) } } @else { span { (name(&space)) } }
            }
            strong { (name(scope)) }
        }
    }
}

fn tabs(visit: &Visit, scope: &Scope) -> Markup {
    let (space, may_edit) = (Scope::Space(scope.space()), visit.may_edit(scope));
    let tabs = [
        ("/pulls", "Pull requests", &space, true),
        ("/repos", "Repositories", &space, true),
        ("/settings", "Settings", scope, true),
        ("/insights", "Insights", scope, true),
        ("/connectors", "Connectors", &space, may_edit),
        ("/audit", "Audit log", &space, may_edit),
    ];
    let here = visit
        .path
        .replace("/results", "/pulls")
        .replace("/backtests", "/settings");
    html! {
        nav.tabs aria-label="Sections" {
            @for (page, name, scope, _) in tabs.into_iter().filter(|(.., is_shown)| *is_shown) {
                a href=(link(page, scope)) aria-current=[here.starts_with(page).then_some("page")] { (name) }
            }
        }
    }
}

/// Fixed texts, so that a link cannot put words in our mouth.
fn confirmation(done: &str) -> Option<&'static str> {
    Some(match done {
        "saved" => "Saved.",
        "settings" => "Saved. Each pull request gets these settings at its next push or re-run.",
        "restored" => "Restored, as a new version.",
        "rerun" => "A new run is on its way.",
        "bypassed" => "The check is bypassed.",
        "onboarded" => "Onboarded. From now on, each new pull request and push is reviewed.",
        "offboarded" => "Offboarded. Its settings and results stay.",
        "deleted" => "Deleted.",
        "revoked" => "The key is revoked.",
        _ => return None,
    })
}
