//! Reads a request's key, parameters and body, strictly.

use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{HeaderMap, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use crate::failure::Failure;

pub const MAX_BODY_BYTES: usize = 4 << 20;
const BODY_PATIENCE: Duration = Duration::from_secs(30);
/// Scripts written for Harness send these with every call.
const IGNORED: [&str; 4] = [
    "accountIdentifier",
    "orgIdentifier",
    "projectIdentifier",
    "routingId",
];

/// No parameters, or no body.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nothing {}

/// From `x-api-key`, or else a bearer token. Without either it is empty, which no key is.
pub(crate) fn key(headers: &HeaderMap) -> &str {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    if let Some(key) = header("x-api-key") {
        return key.trim();
    }
    match header("authorization").and_then(|value| value.split_once(' ')) {
        Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => key.trim(),
        _ => "",
    }
}

/// The query and the path's parameters, as one.
pub(crate) fn parameters<T: DeserializeOwned>(
    query: &str,
    in_path: &[(String, String)],
) -> Result<T, Failure> {
    let mut all = form_urlencoded::Serializer::new(String::new());
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let is_unset = value.is_empty() && is_unset_when_empty(&name);
        if !is_unset && !IGNORED.contains(&&*name) {
            all.append_pair(&name, &value);
        }
    }
    let all = all.extend_pairs(in_path).finish();
    read(serde_urlencoded::Deserializer::new(form_urlencoded::parse(
        all.as_bytes(),
    )))
}

/// A scope is named by one of two paths, and a client may send the other one empty.
pub(crate) fn is_unset_when_empty(parameter: &str) -> bool {
    parameter.ends_with("_path")
}

pub(crate) async fn bytes(body: Body) -> Result<Bytes, Failure> {
    match tokio::time::timeout(BODY_PATIENCE, to_bytes(body, MAX_BODY_BYTES)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(_)) => Err(Failure::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "the body is over the limit of 4 MiB",
        )),
        Err(_) => Err(Failure::new(
            StatusCode::REQUEST_TIMEOUT,
            "the body did not arrive within 30 seconds",
        )),
    }
}

pub(crate) fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    let Ok(text) = std::str::from_utf8(bytes) else {
        return Err(Failure::invalid("", "the body is not UTF-8"));
    };
    let json = aicr_settings::parse_json(text.trim_start_matches('\u{FEFF}'))
        .map_err(|error| Failure::invalid("", format!("the body is not JSON: {error}")))?;
    if !json.is_object() {
        return Err(Failure::invalid("", "the body is not a JSON object"));
    }
    read(json)
}

fn read<'de, T: Deserialize<'de>>(source: impl serde::Deserializer<'de>) -> Result<T, Failure> {
    serde_path_to_error::deserialize(source).map_err(|error| {
        let place = error.path().to_string();
        Failure::invalid(place.trim_start_matches('.'), error.inner())
    })
}
