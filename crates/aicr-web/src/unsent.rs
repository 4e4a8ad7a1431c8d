//! A form whose session has ended. Its page keeps what was typed, to be sent again.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;

use crate::document;
use crate::form::Form;
use crate::visit::Visit;

pub(crate) struct Unsent {
    /// Where it was sent.
    pub address: String,
    pub form: Form,
    /// `None` until the visitor has signed in again.
    pub visit: Option<Box<Visit>>,
}

impl IntoResponse for Unsent {
    fn into_response(self) -> Response {
        let content = html! {
            h1 { "Not sent yet" }
            @if let Some(visit) = &self.visit {
                p {
                    "That form is from an earlier session, so nothing was saved. "
                    "It will now be sent as " strong { (visit.actor.login) } "."
                }
            } @else {
                p {
                    "Your session has ended, so nothing was saved. This page keeps what you typed. "
                    a href="/sign-in" target="_blank" { "Sign in in a new tab" }
                    ", and then come back here."
                }
            }
            form method="post" action=(self.address) data-guard="unsaved" {
                (self.form.to_send_again())
                @if let Some(visit) = &self.visit {
                    (visit.csrf())
                    button.primary { "Send it" }
                } @else {
                    button.primary { "I have signed in" }
                }
            }
        };
        let status = match self.visit {
            Some(_) => StatusCode::FORBIDDEN,
            None => StatusCode::UNAUTHORIZED,
        };
        (status, document::bare("Not sent yet", content)).into_response()
    }
}
