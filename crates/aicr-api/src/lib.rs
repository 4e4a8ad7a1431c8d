//! The JSON API under `/aicr/v1`, and the webhooks. Each route is registered once, which gives both
//! its handler and its entry in the OpenAPI description.

mod input;
mod open;
mod output;
mod routes;
mod table;

use std::sync::Arc;

use aicr_service::Service;
use axum::Router;
use axum::routing::{any, get};

pub use input::MAX_BODY_BYTES;

pub fn router(service: Arc<Service>) -> Router {
    let mut table = table::Table::default();
    routes::register(&mut table);
    open::register(&mut table);
    let (router, description) = table.finish();
    // JSON is YAML.
    let description = axum::body::Bytes::from(format!("{description:#}"));
    router
        .route(
            "/aicr/openapi.yaml",
            get(([("content-type", "application/yaml")], description)),
        )
        .route(
            "/aicr/{*unknown}",
            any(async || {
                output::Failure::new(404, "there is no such route; see /aicr/openapi.yaml")
            }),
        )
        .with_state(service)
}
