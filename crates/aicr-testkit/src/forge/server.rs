//! The server of a fake forge: it logs each request, and fails it or hands it to a dialect.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};

use super::request::{Answer, Refusal, Request, header, require};
use super::state::State;
use super::{Dialect, Fault, Logged, fetch, github, gitlab, harness};

pub(super) async fn handle(
    extract::State(state): extract::State<Arc<State>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let query = uri.query().unwrap_or_default().as_bytes();
    let logged = Logged {
        method: method.to_string(),
        path: uri.path().to_owned(),
        query: url::form_urlencoded::parse(query).into_owned().collect(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    if let Some(log) = state.log.lock().unwrap().as_mut() {
        log.push(logged.clone());
    }
    let fault = (state.faults.lock().unwrap())(&logged);
    if let Some(Fault::Refuse(status, headers)) = fault {
        return (AppendHeaders(headers), Refusal::new(status, "a fault")).into_response();
    }
    if let Some(Fault::Hold(barrier)) = fault.clone() {
        let hold = move || {
            barrier.wait();
            barrier.wait();
        };
        tokio::task::spawn_blocking(hold).await.unwrap();
    }

    let respond = move || {
        if logged.path.contains(".git/") {
            fetch::serve(&state, &logged.path, &headers, &body).into_response()
        } else {
            answer(&state, &logged, &headers).into_response()
        }
    };
    let response = tokio::task::spawn_blocking(respond).await.unwrap();
    match fault {
        Some(Fault::LoseReply(status)) => {
            Refusal::new(status, "the reply was lost").into_response()
        }
        _ => response,
    }
}

fn answer(state: &State, logged: &Logged, headers: &HeaderMap) -> Answer {
    let bearer = header(headers, "authorization").trim_start_matches("Bearer ");
    let request = |token, page_size_name| Request {
        method: &logged.method,
        path: &logged.path,
        query: &logged.query,
        body: &logged.body,
        token,
        page_size_name,
    };
    match state.dialect {
        Dialect::GitHub => {
            let has_agent = !header(headers, "user-agent").is_empty();
            require(has_agent, 403, "a User-Agent is required")?;
            github::answer(state, &request(bearer, "per_page"))
        }
        Dialect::GitLab => gitlab::answer(state, &request(bearer, "per_page")),
        Dialect::Harness => harness::answer(state, &request(bearer, "limit")),
        Dialect::HostedHarness => {
            harness::answer(state, &request(header(headers, "x-api-key"), "limit"))
        }
    }
}
