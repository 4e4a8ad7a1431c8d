//! What a visitor gets in place of the page that they asked for.

use std::sync::Arc;

use aicr_service::{Error, encode};
use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use url::Url;

use crate::Site;
use crate::document::{self, status_of};
use crate::layout::Frame;
use crate::origin::is_our_own_path;
use crate::refusal::refusal;
use crate::unsent::Unsent;
use crate::visit::Visit;

pub(crate) type Outcome = Result<Response, Failure>;

pub(crate) enum Failure {
    /// They have no session. Once they have one, they come back to `next`.
    SignIn {
        next: String,
    },
    Unsent(Unsent),
    Refused(Error),
}

impl Failure {
    pub fn no_such_page() -> Self {
        no_such_page().into()
    }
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
            Self::Unsent(unsent) => unsent.into_response(),
            // `explain` makes its page.
            Self::Refused(error) => Extension(Arc::new(error)).into_response(),
        }
    }
}

/// Gives a refusal a page, with the visitor's usual menus and a way on.
pub(crate) async fn explain(State(site): State<Site>, request: Request, next: Next) -> Response {
    let uri = request.uri().clone();
    let headers = request.headers().clone();
    let mut response = next.run(request).await;
    let is_plain_text = aicr_http::header(response.headers(), "content-type")
        .is_some_and(|it| it.starts_with("text/plain"));
    let error = match response.extensions_mut().remove::<Arc<Error>>() {
        Some(error) => error,
        // The router's own refusal of a path that has a word in place of a number.
        None if is_plain_text && response.status() == StatusCode::BAD_REQUEST => {
            Arc::new(no_such_page())
        }
        None => return response,
    };
    let title = title(&error);
    let Ok(visit) = Visit::resume(&site, &uri, &headers).await else {
        let content = html! { h1 { (title) } (refusal(Some(&error))) (ways_on(&headers)) };
        return (status_of(Some(&error)), document::bare(title, content)).into_response();
    };
    let content = html! {
        h1 { (title) }
        (refusal(Some(&error)))
        @if matches!(*error, Error::Forbidden(_)) && !visit.actor.is_admin {
            p {
                "You are signed in as " strong { (visit.actor.login) } ". "
                "An administrator can change what you may do."
            }
        }
        (ways_on(&headers))
    };
    let scope = visit.scope().ok().filter(|scope| visit.may_view(scope));
    let frame = Frame {
        title,
        scope: scope.as_ref(),
        error: None,
    };
    (status_of(Some(&error)), frame.around(&visit, content)).into_response()
}

fn no_such_page() -> Error {
    Error::NotFound("there is no such page".into())
}

fn title(error: &Error) -> &'static str {
    match error.status() {
        401 | 403 => "You may not do this",
        404 => "Not found",
        500.. => "Something went wrong",
        _ => "This could not be done",
    }
}

fn ways_on(headers: &HeaderMap) -> Markup {
    html! {
        p.choices {
            @if let Some(back) = previous_page(headers) {
                a.button.primary href=(back) { "Go back" }
            }
            a.button href="/" { "Go to the start page" }
        }
    }
}

/// `None` if the visitor came from another site.
fn previous_page(headers: &HeaderMap) -> Option<String> {
    let url = Url::parse(aicr_http::header(headers, "referer")?).ok()?;
    let is_ours = Some(url.authority()) == aicr_http::header(headers, "host");
    let page = format!("{}?{}", url.path(), url.query().unwrap_or_default());
    (is_ours && is_our_own_path(&page)).then_some(page)
}
