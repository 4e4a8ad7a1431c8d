//! A form whose session has ended. Its page keeps what was typed, to be sent again.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use crate::document;
use crate::form::Form;

pub(crate) struct Unsent {
    /// Where it was sent.
    pub address: String,
    pub form: Form,
    /// The field with the token of the visitor's new session, once they have one.
    pub csrf: Option<Markup>,
}

impl IntoResponse for Unsent {
    fn into_response(self) -> Response {
        let content = html! {
            h1 { "Not sent yet" }
            @if self.csrf.is_some() {
                p { "You have signed in again since you opened that form. Nothing was saved so far." }
            } @else {
                p {
                    "Your session has ended, so nothing was saved. This page keeps what you typed. "
                    a href="/sign-in" target="_blank" { "Sign in in a new tab" }
                    ", and then come back here."
                }
            }
            form method="post" action=(self.address) data-guard="unsaved" {
                (self.form.to_send_again())
                (self.csrf.clone().unwrap_or_default())
                button.primary { (if self.csrf.is_some() { "Send it" } else { "I have signed in" }) }
            }
        };
        let status = match self.csrf {
            Some(_) => StatusCode::FORBIDDEN,
            None => StatusCode::UNAUTHORIZED,
        };
        (status, document::bare("Not sent yet", content)).into_response()
    }
}
