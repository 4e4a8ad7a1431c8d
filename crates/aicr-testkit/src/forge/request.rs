//! A request to a fake forge, and the answer to it.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

/// A request, as tests see it.
#[derive(Debug, Clone)]
pub struct Logged {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub body: Value,
}

impl Logged {
    pub fn is_write(&self) -> bool {
        let posts_that_read = ["/graphql", "/access_tokens", "/git-upload-pack"];
        self.method != "GET" && !posts_that_read.iter().any(|end| self.path.ends_with(end))
    }
}

/// A request, as a dialect answers it.
pub(super) struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a BTreeMap<String, String>,
    pub body: &'a Value,
    pub token: &'a str,
    /// The name of the parameter that gives a page's size.
    pub page_size_name: &'static str,
}

impl Request<'_> {
    pub fn has(&self, name: &str, value: &str) -> bool {
        self.query.get(name).is_some_and(|given| given == value)
    }

    /// The page of `items` that it asks for.
    pub fn page(&self, items: impl IntoIterator<Item = Value>) -> Value {
        let parameter = |name: &str| Some(self.query.get(name)?.parse::<usize>().unwrap());
        let size = parameter(self.page_size_name).unwrap_or(30).min(100);
        let skipped = (parameter("page").unwrap_or(1) - 1) * size;
        items.into_iter().skip(skipped).take(size).collect()
    }

    /// Refuses with `status` if the body has a key that is not among the words of `known`.
    pub fn allow_only_keys(&self, known: &str, status: u16) -> Result<(), Refusal> {
        for (key, _) in self.body.as_object().into_iter().flatten() {
            let is_known = known.split(' ').any(|word| word == key);
            require(is_known, status, &format!("unknown key {key}"))?;
        }
        Ok(())
    }
}

pub(super) type Answer = Result<Success, Refusal>;

pub(super) enum Success {
    Ok(Value),
    Created(Value),
    NoContent,
}

#[derive(Debug)]
pub(super) struct Refusal {
    status: u16,
    message: String,
}

impl Refusal {
    pub fn new(status: u16, message: &str) -> Self {
        Self {
            status,
            message: message.to_owned(),
        }
    }

    pub fn not_found() -> Self {
        Self::new(404, "Not Found")
    }
}

pub(super) fn require(holds: bool, status: u16, message: &str) -> Result<(), Refusal> {
    if holds {
        Ok(())
    } else {
        Err(Refusal::new(status, message))
    }
}

impl IntoResponse for Success {
    fn into_response(self) -> Response {
        match self {
            Self::Ok(json) => Json(json).into_response(),
            Self::Created(json) => (StatusCode::CREATED, Json(json)).into_response(),
            Self::NoContent => StatusCode::NO_CONTENT.into_response(),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap();
        (status, Json(json!({"message": self.message}))).into_response()
    }
}

/// A JSON string, or nothing for any other value.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a JSON array, or none for any other value.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty if it is missing.
pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .map_or("", |value| value.to_str().unwrap())
}
