//! The routes that are not JSON calls with a key: webhooks, probes and metrics.

use std::sync::Arc;

use aicr_service::{ConnectorName, Service};
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use schemars::{JsonSchema, Schema};
use serde::Deserialize;

use crate::description::{Method, Operation, Success};
use crate::failure::Failure;
use crate::input;
use crate::table::Table;

type Shared = State<Arc<Service>>;

#[derive(Deserialize, JsonSchema)]
struct HookPath {
    hook: String,
}

pub(crate) fn register(table: &mut Table) {
    table.add(probe("health", "Whether the process is up"), get("ok"));
    let summary = "Whether the database and the data folder can be written";
    table.add(probe("ready", summary), get(ready));
    let scrape = Operation {
        takes_key: true,
        success: Success::Text {
            media_type: "application/openmetrics-text",
        },
        ..probe("metrics", "Metrics for Prometheus; any key will do")
    };
    table.add(scrape, get(metrics));

    let parameters = HookPath::json_schema(&mut table.description.requests);
    let summary = "A signed delivery for one repository";
    table.add(
        webhook("webhooks/{hook}", summary, parameters),
        post(repository_hook),
    );
    let parameters = ConnectorName::json_schema(&mut table.description.requests);
    let summary = "A signed delivery for a GitHub App";
    table.add(webhook("webhooks/app", summary, parameters), post(app_hook));
}

fn probe<'a>(path: &'a str, summary: &'a str) -> Operation<'a> {
    Operation {
        method: Method::Get,
        path,
        summary,
        takes_key: false,
        parameters: None,
        body: None,
        success: Success::Text {
            media_type: "text/plain",
        },
    }
}

fn webhook<'a>(path: &'a str, summary: &'a str, parameters: Schema) -> Operation<'a> {
    Operation {
        method: Method::Post,
        path,
        summary,
        takes_key: false,
        parameters: Some(parameters),
        body: None,
        success: Success::Accepted,
    }
}

async fn ready(State(service): Shared) -> Result<&'static str, Failure> {
    service.health.check_ready().await?;
    Ok("ready")
}

async fn metrics(State(service): Shared, headers: HeaderMap) -> Result<impl IntoResponse, Failure> {
    service.identity.authenticate(input::key(&headers)).await?;
    let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok((
        [("content-type", content_type)],
        service.metrics_text().await?,
    ))
}

async fn repository_hook(
    State(service): Shared,
    path: Result<Path<HookPath>, PathRejection>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Failure> {
    let path = path.map_err(|error| Failure::invalid("hook", error))?;
    let body = input::bytes(body).await?;
    service
        .webhooks
        .receive(&path.hook, &headers, &body)
        .await?;
    Ok(StatusCode::ACCEPTED)
}

async fn app_hook(
    State(service): Shared,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Failure> {
    let connector = input::parameters(&query.unwrap_or_default(), &[])?;
    let body = input::bytes(body).await?;
    service
        .webhooks
        .receive_for_app(&connector, &headers, &body)
        .await?;
    Ok(StatusCode::ACCEPTED)
}
