//! The routes that are not JSON calls with a key: webhooks, probes and metrics.

use std::sync::Arc;

use aicr_service::{ConnectorName, Service};
use axum::body::Body;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::on;
use serde_json::{Map, Value, json};

use crate::table::{Table, key};
use crate::{input, output::Failure};

type Shared = State<Arc<Service>>;

pub(crate) fn register(table: &mut Table) {
    let keyless = |parameters: Value| {
        Map::from_iter([
            ("security".to_owned(), json!([])),
            ("parameters".to_owned(), parameters),
        ])
    };
    let text = |kind: &str| {
        (
            200,
            json!({"description": "Done.", "content": {kind: {"schema": {"type": "string"}}}}),
        )
    };
    let accepted = || (202, json!({"description": "Stored, or of no concern."}));

    table.describe(
        "GET health",
        "Whether the process is up",
        keyless(json!([])),
        text("text/plain"),
        |method| on(method, "ok"),
    );
    table.describe(
        "GET ready",
        "Whether the database and the data folder can be written",
        keyless(json!([])),
        text("text/plain"),
        |method| on(method, ready),
    );
    table.describe(
        "GET metrics",
        "Metrics for Prometheus; any key will do",
        Map::new(),
        text("application/openmetrics-text"),
        |method| on(method, metrics),
    );
    let hook =
        json!([{"name": "hook", "in": "path", "required": true, "schema": {"type": "string"}}]);
    table.describe(
        "POST webhooks/{hook}",
        "A signed delivery for one repository",
        keyless(hook),
        accepted(),
        |method| on(method, repository_hook),
    );
    let app = table.parameters::<ConnectorName>("");
    table.describe(
        "POST webhooks/app",
        "A signed delivery for a GitHub App",
        keyless(app),
        accepted(),
        |method| on(method, app_hook),
    );
}

async fn ready(State(service): Shared) -> Result<&'static str, Failure> {
    Ok(service.health.check_ready().await.map(|()| "ready")?)
}

async fn metrics(
    State(service): Shared,
    headers: HeaderMap,
) -> Result<impl axum::response::IntoResponse, Failure> {
    service.identity.authenticate(key(&headers)).await?;
    Ok((
        [(
            "content-type",
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        service.metrics_text().await?,
    ))
}

async fn repository_hook(
    State(service): Shared,
    hook: Result<Path<String>, axum::extract::rejection::PathRejection>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Failure> {
    let hook = hook.map_err(|error| input::refuse("hook", error))?;
    Ok(service
        .reviews
        .receive(&hook, &headers, &input::bytes(body).await?)
        .await
        .map(|()| StatusCode::ACCEPTED)?)
}

async fn app_hook(
    State(service): Shared,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Failure> {
    let connector = input::parameters(&query.unwrap_or_default(), vec![])?;
    Ok(service
        .reviews
        .receive_for_app(&connector, &headers, &input::bytes(body).await?)
        .await
        .map(|()| StatusCode::ACCEPTED)?)
}
