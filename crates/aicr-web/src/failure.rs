//! What a visitor gets in place of the page that they asked for.

use aicr_service::{Error, encode};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use crate::document::{self, status_of};
use crate::widgets::refusal;

pub(crate) type Outcome = Result<Response, Failure>;

pub(crate) enum Failure {
    /// They have no session. Once they have one, they come back to `next`.
    SignIn {
        next: String,
    },
    Refused(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        match self {
            Self::SignIn { next } => {
                Redirect::to(&format!("/sign-in?next={}", encode(&next))).into_response()
            }
            Self::Refused(error) => error_page(&error),
        }
    }
}

fn error_page(error: &Error) -> Response {
    let status = status_of(Some(error));
    let title = status.canonical_reason().unwrap_or("Error");
    let content = html! {
        h1 { (title) }
        (refusal(Some(error)))
        p {
            a href="/" { "Go to the start page" }
        }
    };
    (status, document::bare(title, content)).into_response()
}
