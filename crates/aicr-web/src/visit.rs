//! A signed-in request for a page, and a form that such a page sent.

use std::sync::Arc;

use aicr_service::{Actor, Error, Permission, Service, encode, invalid};
use aicr_settings::Scope;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::{StatusCode, request::Parts};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::de::DeserializeOwned;

use crate::cookies::Cookie;
use crate::{Site, form::Form, layout};

pub(crate) type Outcome = Result<Response, Failure>;

pub(crate) struct Visit {
    pub service: Arc<Service>,
    pub actor: Actor,
    pub path: String,
    /// The query, without what was left empty.
    pub query: Form,
    session: String,
}

pub(crate) struct Submission(pub Visit, pub Form);

pub(crate) enum Failure {
    SignIn { then: String },
    Refused(Error),
}

impl Visit {
    /// The query as a use case takes it, apart from the parameters that only pages have.
    pub fn parameters<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_urlencoded::from_str(&self.query.encoded_without(&["done", "run", "kind"]))
            .map_err(|error| invalid("", error))
    }

    pub fn scope(&self) -> Result<Scope, Error> {
        let path = |name| Some(self.query.get(name)).filter(|path| !path.is_empty());
        match (path("repo_path"), path("space_path")) {
            (Some(repo), _) => repo
                .parse()
                .map(Scope::Repo)
                .map_err(|error| invalid("repo_path", error)),
            (None, space) => space
                .unwrap_or_default()
                .parse()
                .map(Scope::Space)
                .map_err(|error| invalid("space_path", error)),
        }
    }

    pub fn may_edit(&self, scope: &Scope) -> bool {
        self.actor.may(Permission::Edit, scope)
    }

    /// This page again with `page` or another parameter changed.
    pub fn link_with(&self, name: &str, value: impl std::fmt::Display) -> String {
        format!(
            "{}?{}&{name}={}",
            self.path,
            self.query.encoded_without(&["done", name]),
            encode(&value.to_string())
        )
    }

    /// Back to this page, which then says what was `done`.
    pub fn redirect(&self, done: &str) -> Outcome {
        Ok(Redirect::to(&self.link_with("done", done)).into_response())
    }

    /// Every form carries it.
    pub fn csrf(&self) -> Markup {
        html! { input type="hidden" name="csrf" value=(self.sign("csrf", "")); }
    }

    /// A mark on `text` that holds for this session alone.
    pub fn sign(&self, purpose: &str, text: &str) -> String {
        self.service
            .vault
            .derive(purpose, &format!("{} {text}", self.session))
    }

    pub fn has_signed(&self, purpose: &str, text: &str, signature: &str) -> bool {
        self.service
            .vault
            .is_derived(purpose, &format!("{} {text}", self.session), signature)
    }
}

impl FromRequestParts<Site> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Failure> {
        let session = Cookie::Session
            .read(&site.service, &parts.headers)
            .unwrap_or_default()
            .to_owned();
        let actor = site
            .service
            .identity
            .resume_session(&session)
            .await
            .map_err(|error| match error {
                Error::Unauthenticated => Failure::SignIn {
                    then: parts
                        .uri
                        .path_and_query()
                        .map_or("/", |target| target.as_str())
                        .to_owned(),
                },
                error => error.into(),
            })?;
        let query = Form::read(parts.uri.query().unwrap_or_default().as_bytes()).without_blanks();
        Ok(Self {
            service: site.service.clone(),
            actor,
            path: parts.uri.path().to_owned(),
            query,
            session,
        })
    }
}

impl FromRequest<Site> for Submission {
    type Rejection = Failure;

    async fn from_request(request: Request, site: &Site) -> Result<Self, Failure> {
        let (mut parts, body) = request.into_parts();
        let visit = Visit::from_request_parts(&mut parts, site).await?;
        let form = Form::read(
            &Bytes::from_request(Request::from_parts(parts, body), site)
                .await
                .map_err(|error| invalid("", error))?,
        );
        if !visit.has_signed("csrf", "", form.get("csrf")) {
            return Err(Error::Forbidden(
                "this form is from another session or site; go back, reload, and send it again"
                    .into(),
            )
            .into());
        }
        visit.service.identity.admit_write(&visit.actor)?;
        Ok(Self(visit, form))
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
            Self::SignIn { then } => {
                Redirect::to(&format!("/sign-in?next={}", encode(&then))).into_response()
            }
            Self::Refused(error) => {
                let title = status_of(Some(&error))
                    .canonical_reason()
                    .unwrap_or("Error");
                let content = html! { h1 { (title) } (crate::widgets::refusal(Some(&error))) p { a href="/" { "Go to the start page" } } };
                (status_of(Some(&error)), layout::bare(title, content)).into_response()
            }
        }
    }
}

pub(crate) fn status_of(error: Option<&Error>) -> StatusCode {
    error
        .and_then(|error| StatusCode::from_u16(error.status()).ok())
        .unwrap_or(StatusCode::OK)
}
