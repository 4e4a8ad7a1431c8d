//! A signed-in request for a page, and a form that such a page sent.

use std::fmt::Display;
use std::sync::Arc;

use aicr_service::{Actor, Error, Permission, Service, encode, invalid};
use aicr_settings::Scope;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use maud::Markup;
use serde::de::DeserializeOwned;

use crate::Site;
use crate::cookies::Cookie;
use crate::done::Done;
use crate::failure::Failure;
use crate::form::Form;

/// The parameters that only pages have, and that a use case would refuse.
const PAGE_PARAMETERS: &[&str] = &["done", "run", "kind"];

pub(crate) struct Visit {
    pub service: Arc<Service>,
    pub actor: Actor,
    pub path: String,
    /// The query, without what was left empty.
    pub query: Form,
    session: String,
}

/// A form that carries its session's token.
pub(crate) struct Submission {
    pub visit: Visit,
    pub form: Form,
}

impl Visit {
    /// The query as a use case takes it.
    pub fn parameters<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let query = self.query.encoded_without(PAGE_PARAMETERS);
        serde_urlencoded::from_str(&query).map_err(|error| invalid("", error))
    }

    pub fn scope(&self) -> Result<Scope, Error> {
        if self.query.is_filled("repo_path") {
            self.query.parse("repo_path").map(Scope::Repo)
        } else {
            self.query.parse("space_path").map(Scope::Space)
        }
    }

    pub fn may_edit(&self, scope: &Scope) -> bool {
        self.actor.may(Permission::Edit, scope)
    }

    /// This page again, with one parameter changed.
    pub fn link_with(&self, name: &str, value: impl Display) -> String {
        let others = self.query.encoded_without(&["done", name]);
        let value = encode(&value.to_string());
        format!("{}?{others}&{name}={value}", self.path)
    }

    /// Back to this page, which then says what was done.
    pub fn redirect(&self, done: Done) -> Response {
        Redirect::to(&self.link_with("done", done.name())).into_response()
    }

    /// The session's token, which every form carries.
    pub fn csrf(&self) -> Markup {
        Form::hidden("csrf", self.sign("csrf", ""))
    }

    /// A mark on `text` that holds for this session alone.
    pub fn sign(&self, purpose: &str, text: &str) -> String {
        self.service.vault.derive(purpose, &self.in_session(text))
    }

    pub fn has_signed(&self, purpose: &str, text: &str, signature: &str) -> bool {
        let vault = &self.service.vault;
        vault.is_derived(purpose, &self.in_session(text), signature)
    }

    fn in_session(&self, text: &str) -> String {
        format!("{} {text}", self.session)
    }
}

impl FromRequestParts<Site> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Failure> {
        let session = Cookie::Session.read(&site.service, &parts.headers);
        let session = session.unwrap_or_default().to_owned();
        let actor = match site.service.identity.resume_session(&session).await {
            Ok(actor) => actor,
            Err(Error::Unauthenticated) => {
                let target = parts.uri.path_and_query();
                let next = target.map_or("/", |target| target.as_str()).to_owned();
                return Err(Failure::SignIn { next });
            }
            Err(error) => return Err(error.into()),
        };
        let query = parts.uri.query().unwrap_or_default();
        Ok(Self {
            service: site.service.clone(),
            actor,
            path: parts.uri.path().to_owned(),
            query: Form::read(query.as_bytes()).without_blanks(),
            session,
        })
    }
}

impl FromRequest<Site> for Submission {
    type Rejection = Failure;

    async fn from_request(request: Request, site: &Site) -> Result<Self, Failure> {
        let (mut parts, body) = request.into_parts();
        let visit = Visit::from_request_parts(&mut parts, site).await?;
        let body = Bytes::from_request(Request::from_parts(parts, body), site).await;
        let form = Form::read(&body.map_err(|error| invalid("", error))?);
        if !visit.has_signed("csrf", "", form.get("csrf")) {
            let reason =
                "this form is from another session or site; go back, reload, and send it again";
            return Err(Error::Forbidden(reason.into()).into());
        }
        visit.service.identity.admit_write(&visit.actor)?;
        Ok(Self { visit, form })
    }
}
