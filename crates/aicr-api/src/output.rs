//! What a route answers with.

use aicr_service::{CSV_HEADERS, Csv, Page, SettingView};
use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

pub(crate) trait Output: Send + 'static {
    const STATUS: StatusCode = StatusCode::OK;
    /// Whether the body may be CSV instead.
    const MAY_BE_CSV: bool = false;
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
        let next_page = u64::from(self.number) + 1;
        let header = self.has_more.then_some(("x-next-page", next_page));
        (AppendHeaders(header), Json(self.items)).into_response()
    }
}

pub(crate) enum PageOrCsv<T> {
    Page(Page<T>),
    Csv(Csv),
}

impl<T: Serialize + JsonSchema + Send + 'static> Output for PageOrCsv<T> {
    const MAY_BE_CSV: bool = true;

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Page::<T>::schema(generator)
    }

    fn body(self) -> Response {
        match self {
            Self::Page(page) => page.body(),
            Self::Csv(chunks) => (CSV_HEADERS, Body::from_stream(chunks)).into_response(),
        }
    }
}

/// With its version as the `ETag`.
impl Output for SettingView {
    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(generator.subschema_for::<Self>())
    }

    fn body(self) -> Response {
        let tag = self
            .revision
            .map(|revision| ("etag", format!("\"{}\"", revision.version)));
        (AppendHeaders(tag), Json(self)).into_response()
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
