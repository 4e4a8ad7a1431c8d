//! Reads a request's parameters and body, strictly.

use std::time::Duration;

use axum::body::{Body, Bytes};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::output::Failure;

pub const MAX_BODY_BYTES: usize = 4 << 20;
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

/// The query and the path's parameters, as one.
pub(crate) fn parameters<T: DeserializeOwned>(
    query: &str,
    in_path: Vec<(String, String)>,
) -> Result<T, Failure> {
    let given = url::form_urlencoded::parse(query.as_bytes()).into_owned();
    let given = given.filter(|(name, value)| {
        !(IGNORED.contains(&name.as_str()) || (name.ends_with("_path") && value.is_empty()))
    });
    let all = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given.chain(in_path))
        .finish();
    read(serde_urlencoded::Deserializer::new(
        url::form_urlencoded::parse(all.as_bytes()),
    ))
}

pub(crate) async fn bytes(body: Body) -> Result<Bytes, Failure> {
    let read = tokio::time::timeout(
        Duration::from_secs(30),
        axum::body::to_bytes(body, MAX_BODY_BYTES),
    )
    .await;
    read.map_err(|_| Failure::new(408, "the body did not arrive within 30 seconds"))?
        .map_err(|_| Failure::new(413, "the body is over the limit of 4 MiB"))
}

pub(crate) fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    let text = std::str::from_utf8(bytes).map_err(|_| refuse("", "the body is not UTF-8"))?;
    let json = aicr_settings::parse_json(text.trim_start_matches('\u{FEFF}'))
        .map_err(|error| refuse("", format!("the body is not JSON: {error}")))?;
    if json.is_object() {
        read(json)
    } else {
        Err(refuse("", "the body is not a JSON object"))
    }
}

fn read<'de, T: Deserialize<'de>>(source: impl serde::Deserializer<'de>) -> Result<T, Failure> {
    serde_path_to_error::deserialize(source).map_err(|error| {
        refuse(
            error.path().to_string().trim_start_matches('.'),
            error.inner(),
        )
    })
}

pub(crate) fn refuse(place: &str, message: impl std::fmt::Display) -> Failure {
    aicr_service::invalid(place, message).into()
}
