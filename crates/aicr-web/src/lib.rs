//! The pages, rendered on the server. They call the same use cases as the API, and all text that
//! is not ours goes through the templates' escaping.

mod code;
mod controls;
mod cookies;
mod differences;
mod document;
mod done;
mod failure;
mod form;
mod headers;
mod highlight;
mod layout;
mod origin;
mod pages;
mod refusal;
mod unsent;
mod visit;
mod widgets;

use std::sync::Arc;

pub use aicr_oidc::Oidc;
use aicr_service::Service;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::Redirect;
use axum::routing::{MethodRouter, get, post};

use crate::failure::Failure;
use crate::pages::{
    audit, backtest, connectors, github_app, guide, history, home, insights, keys, merges, people,
    pulls, repos, results, settings, sign_in, tuning,
};

const MAX_FORM_BYTES: usize = 8 << 20;

const STYLES: &str = include_str!("../assets/app.css");
const SCRIPT: &str = include_str!("../assets/app.js");
const ICON: &str = include_str!("../assets/icon.svg");

#[derive(Clone)]
struct Site {
    service: Arc<Service>,
    oidc: Option<Arc<Oidc>>,
}

pub fn router(service: Arc<Service>, oidc: Option<Oidc>) -> Router {
    let site = Site {
        service,
        oidc: oidc.map(Arc::new),
    };
    Router::new()
        .route("/", get(home::show))
        .route("/start", get(guide::show))
        .route("/sign-in", get(sign_in::show).post(sign_in::with_key))
        .route("/sign-in/oidc", get(sign_in::to_provider))
        .route("/sign-in/callback", get(sign_in::from_provider))
        .route("/sign-out", post(sign_in::out))
        .route("/results/{number}", get(results::show).post(results::act))
        .route("/pulls", get(pulls::show).post(pulls::rerun))
        .route("/repos", get(repos::show).post(repos::act))
        .route("/settings", get(settings::show).post(settings::act))
        .route("/settings/check-name", get(settings::check_name))
        .route(
            "/settings/history",
            get(history::show).post(history::restore),
        )
        .route("/backtests/{id}", get(backtest::show))
        .route("/insights", get(insights::show))
        .route("/insights/findings", get(insights::lists::findings))
        .route("/insights/pulls", get(insights::lists::pulls))
        .route("/tunings", post(tuning::start))
        .route("/tunings/{id}", get(tuning::show))
        .route("/merges", get(merges::show))
        .route("/connectors", get(connectors::show).post(connectors::act))
        .route("/connectors/github-app", get(github_app::finish))
        .route("/people", get(people::show).post(people::act))
        .route("/keys", get(keys::show).post(keys::act))
        .route("/audit", get(audit::show))
        .route("/assets/app.css", asset("text/css", STYLES))
        .route("/assets/app.js", asset("text/javascript", SCRIPT))
        .route("/assets/icon.svg", asset("image/svg+xml", ICON))
        .fallback(async || Failure::no_such_page())
        // As when the address of a form is opened, or comes next after signing in.
        .method_not_allowed_fallback(async || Redirect::to("/"))
        .layer(from_fn_with_state(site.clone(), failure::explain))
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(map_response(headers::harden))
        .with_state(site)
}

fn asset(content_type: &'static str, text: &'static str) -> MethodRouter<Site> {
    let headers = [
        ("content-type", content_type),
        ("cache-control", "max-age=3600"),
    ];
    get((headers, text))
}
