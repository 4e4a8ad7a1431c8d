//! What a route answers with when it does nothing.

use aicr_service::Error;
use aicr_settings::Problem;
use axum::Json;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Failure {
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip)]
    retry_after_seconds: Option<u64>,
    message: String,
    /// For bad input, each thing that is wrong with it.
    problems: Vec<Problem>,
}

impl Failure {
    pub fn new(status: StatusCode, message: &str) -> Self {
        Self {
            status,
            retry_after_seconds: None,
            message: message.to_owned(),
            problems: vec![],
        }
    }

    /// Bad input with one problem.
    pub fn invalid(place: &str, message: impl std::fmt::Display) -> Self {
        aicr_service::invalid(place, message).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status =
            StatusCode::from_u16(error.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut failure = Self::new(status, &error.public_message());
        match error {
            Error::Invalid(refusal) => failure.problems = refusal.problems().to_vec(),
            Error::TooFast { seconds, .. } => failure.retry_after_seconds = Some(seconds),
            _ => {}
        }
        failure
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut headers = HeaderMap::new();
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if let Some(seconds) = self.retry_after_seconds {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        (self.status, headers, Json(self)).into_response()
    }
}
