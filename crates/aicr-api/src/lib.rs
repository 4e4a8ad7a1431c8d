//! The JSON API under `/aicr/v1`, and the webhooks. Each route is registered once, which gives both
//! its handler and its entry in the OpenAPI description.

mod call;
mod description;
mod failure;
mod input;
mod open;
mod output;
mod routes;
mod table;

use std::sync::Arc;

use aicr_service::Service;
use axum::Router;
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::routing::{any, get};

use self::failure::Failure;
pub use self::input::MAX_BODY_BYTES;
use self::table::Table;

pub fn router(service: Arc<Service>) -> Router {
    let mut table = Table::default();
    routes::register(&mut table);
    open::register(&mut table);
    // JSON is YAML.
    let yaml = [("content-type", "application/yaml")];
    let description = Bytes::from(table.description.finish());
    table
        .router
        .route("/aicr/openapi.yaml", get((yaml, description)))
        .route("/aicr/{*unknown}", any(no_such_route))
        .with_state(service)
}

async fn no_such_route() -> Failure {
    Failure::new(
        StatusCode::NOT_FOUND,
        "there is no such route; see /aicr/openapi.yaml",
    )
}
