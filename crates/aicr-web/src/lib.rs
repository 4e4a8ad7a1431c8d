//! The pages, rendered on the server. They call the same use cases as the API, and all text that
//! is not ours goes through the templates' escaping.

mod code;
mod cookies;
mod form;
mod layout;
mod pages;
mod visit;
mod widgets;

use std::sync::Arc;

use aicr_service::Service;
use axum::Router;
use axum::http::HeaderValue;
use axum::response::Response;
use axum::routing::{get, post};

pub use aicr_oidc::Oidc;

use crate::pages::*;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; frame-ancestors 'none'; form-action 'self'";

#[derive(Clone)]
struct Site {
    service: Arc<Service>,
    oidc: Option<Arc<Oidc>>,
}

pub fn router(service: Arc<Service>, oidc: Option<Oidc>) -> Router {
    let asset = |kind: &'static str, text: &'static str| {
        get((
            [("content-type", kind), ("cache-control", "max-age=3600")],
            text,
        ))
    };
    Router::new()
        .route("/", get(home::show))
        .route("/start", get(home::guide))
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
        .route("/connectors", get(connectors::show).post(connectors::act))
        .route("/connectors/github-app", get(github_app::finish))
        .route("/people", get(people::show).post(people::act))
        .route("/keys", get(keys::show).post(keys::act))
        .route("/audit", get(audit::show))
        .route(
            "/assets/app.css",
            asset("text/css", include_str!("../assets/app.css")),
        )
        .route(
            "/assets/app.js",
            asset("text/javascript", include_str!("../assets/app.js")),
        )
        .route(
            "/assets/icon.svg",
            asset("image/svg+xml", include_str!("../assets/icon.svg")),
        )
        .fallback(async || {
            visit::Failure::from(aicr_service::Error::NotFound(
                "there is no such page".into(),
            ))
        })
        .layer(axum::extract::DefaultBodyLimit::max(8 << 20))
        .layer(axum::middleware::map_response(harden))
        .with_state(Site {
            service,
            oidc: oidc.map(Arc::new),
        })
}

async fn harden(mut response: Response) -> Response {
    let headers = [
        ("content-security-policy", POLICY),
        ("cache-control", "no-store"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ];
    for (name, value) in headers {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
