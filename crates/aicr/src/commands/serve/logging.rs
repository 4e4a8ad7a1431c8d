//! The service's log, and its count of requests.

use std::sync::Arc;
use std::time::Instant;

use aicr_service::Metrics;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// Logs lines of JSON to standard error from now on.
pub(super) fn start(level: Level) {
    // Libraries log at their own lower levels what we take care not to.
    let targets = Targets::new()
        .with_target("aicr", level)
        // Its errors quote an MCP server's address and replies.
        .with_target("rmcp", LevelFilter::OFF)
        .with_default(Level::ERROR);
    let json_lines = tracing_subscriber::fmt::layer()
        .json()
        .with_span_list(false)
        .with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(json_lines)
        .with(targets)
        .init();
}

/// By route, and never by address, since a query may hold a code or a token.
pub(super) async fn observe(
    State(metrics): State<Arc<Metrics>>,
    route: Option<MatchedPath>,
    request: Request,
    next: Next,
) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    let response = next.run(request).await;

    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let status = response.status().as_u16();
    let took = started.elapsed();
    metrics.count_request(route, status, took);
    tracing::debug!(%method, route, status, ms = took.as_millis(), "a request");
    response
}
