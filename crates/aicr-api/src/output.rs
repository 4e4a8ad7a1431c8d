//! What a route answers with.

use aicr_service::{Error, Page, SettingView, schema};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::json;

pub(crate) trait Output: Send + 'static {
    const STATUS: StatusCode = StatusCode::OK;
    /// That of the JSON body, if there is one.
    fn schema(generator: &mut SchemaGenerator) -> Option<Schema>;
    fn body(self) -> Response;
}

impl Output for () {
    const STATUS: StatusCode = StatusCode::NO_CONTENT;

    fn schema(_: &mut SchemaGenerator) -> Option<Schema> {
        None
    }

    fn body(self) -> Response {
        ().into_response()
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> Output for Json<T> {
    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(generator.subschema_for::<T>())
    }

    fn body(self) -> Response {
        self.into_response()
    }
}

/// A list, with `x-next-page` if one follows.
impl<T: Serialize + JsonSchema + Send + 'static> Output for Page<T> {
    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Json::<Vec<T>>::schema(generator)
    }

    fn body(self) -> Response {
        (
            AppendHeaders(
                self.has_more
                    .then(|| ("x-next-page", u64::from(self.number) + 1)),
            ),
            Json(self.items),
        )
            .into_response()
    }
}

/// With its version as the `ETag`.
impl Output for SettingView {
    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(generator.subschema_for::<schema::Setting>())
    }

    fn body(self) -> Response {
        (
            AppendHeaders(
                self.revision
                    .map(|revision| ("etag", format!("\"{}\"", revision.version))),
            ),
            Json(self),
        )
            .into_response()
    }
}

pub(crate) struct Created<T>(pub T);

impl<T: Output> Output for Created<T> {
    const STATUS: StatusCode = StatusCode::CREATED;

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        T::schema(generator)
    }

    fn body(self) -> Response {
        self.0.body()
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Failure {
    #[serde(skip)]
    status: u16,
    #[serde(skip)]
    retry_after: Option<u64>,
    message: String,
    /// For bad input, each problem with its `place` and `message`.
    problems: Vec<serde_json::Value>,
}

impl Failure {
    pub fn new(status: u16, message: &str) -> Self {
        Self {
            status,
            retry_after: None,
            message: message.to_owned(),
            problems: vec![],
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let problems = if let Error::Invalid(refusal) = &error {
            refusal.problems()
        } else {
            &[]
        };
        Self {
            status: error.status(),
            retry_after: if let Error::TooFast { seconds, .. } = error {
                Some(seconds)
            } else {
                None
            },
            message: error.public_message(),
            problems: problems.iter().map(|problem| json!(problem)).collect(),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let challenge =
            AppendHeaders((self.status == 401).then_some(("www-authenticate", "Bearer")));
        (
            StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
            challenge,
            AppendHeaders(self.retry_after.map(|seconds| ("retry-after", seconds))),
            Json(self),
        )
            .into_response()
    }
}
