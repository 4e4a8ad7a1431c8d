//! A signed-in request for a page, and a form that such a page sent.

use std::fmt::Display;
use std::sync::Arc;

use aicr_service::{Actor, Error, Permission, Service, encode, invalid};
use aicr_settings::{Scope, SpacePath};
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::Markup;
use serde::de::DeserializeOwned;

use crate::Site;
use crate::cookies::Cookie;
use crate::done::Done;
use crate::failure::Failure;
use crate::form::Form;
use crate::origin::{from_another_site, is_from_our_own_page};
use crate::unsent::Unsent;

/// The parameters that only pages have, and that a use case would refuse.
const PAGE_PARAMETERS: &[&str] = &["run", "kind"];
/// Those that pick something to look at or to work on, and are left behind once a form is done.
const PASSING_PARAMETERS: &[&str] = &["run", "edit", "version", "criterion_id"];

pub(crate) struct Visit {
    pub service: Arc<Service>,
    pub actor: Actor,
    pub path: String,
    /// The query, without what was left empty.
    pub query: Form,
    /// What the form that led here did.
    pub done: Option<Done>,
    /// Whether the page's script asks, which takes only the live part.
    is_redraw: bool,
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
        self.query.read_without(PAGE_PARAMETERS)
    }

    pub fn scope(&self) -> Result<Scope, Error> {
        if self.query.is_filled("repo_path") {
            self.query.parse("repo_path").map(Scope::Repo)
        } else {
            self.query.parse("space_path").map(Scope::Space)
        }
    }

    /// The spaces directly beneath `scope`, for the links to them.
    pub async fn spaces_in(&self, scope: &Scope) -> Result<Vec<SpacePath>, Error> {
        match scope {
            Scope::Space(space) if !self.is_redraw => {
                self.service.identity.spaces_in(&self.actor, space).await
            }
            _ => Ok(vec![]),
        }
    }

    pub fn may_view(&self, scope: &Scope) -> bool {
        self.actor.may(Permission::View, scope)
    }

    pub fn may_edit(&self, scope: &Scope) -> bool {
        self.actor.may(Permission::Edit, scope)
    }

    /// This page again, with one parameter changed.
    pub fn link_with(&self, name: &str, value: impl Display) -> String {
        let others = self.query.encoded_without(&[name, "edit"]);
        let value = encode(&value.to_string());
        format!("{}?{others}&{name}={value}", self.path)
    }

    /// This page again, as it is before anything on it is picked.
    pub fn plain_link(&self) -> String {
        format!(
            "{}?{}",
            self.path,
            self.query.encoded_without(PASSING_PARAMETERS)
        )
    }

    /// Back to this page, which then says what was done.
    pub fn redirect(&self, done: Done) -> Response {
        self.redirect_to(&self.plain_link(), done)
    }

    pub fn redirect_to(&self, address: &str, done: Done) -> Response {
        let (path, _) = address.split_once('?').unwrap_or((address, ""));
        let cookie = Cookie::Done.set(&self.service, &format!("{}{path}", done.name()));
        ([cookie], Redirect::to(address)).into_response()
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

impl Visit {
    pub async fn resume(site: &Site, uri: &Uri, headers: &HeaderMap) -> Result<Self, Failure> {
        let session = Cookie::Session.read(&site.service, headers);
        let session = session.unwrap_or_default().to_owned();
        let actor = match site.service.identity.resume_session(&session).await {
            Ok(actor) => actor,
            Err(Error::Unauthenticated) => return Err(Failure::SignIn { next: address(uri) }),
            Err(error) => return Err(error.into()),
        };
        // Another tab's redraw must not use it up.
        let is_redraw = headers.contains_key("x-redraw");
        let done = Cookie::Done
            .read(&site.service, headers)
            .filter(|_| !is_redraw);
        let done = done.and_then(|it| Done::from_name(it.strip_suffix(uri.path())?));
        Ok(Self {
            service: site.service.clone(),
            actor,
            path: uri.path().to_owned(),
            query: Form::read(uri.query().unwrap_or_default().as_bytes()).without_blanks(),
            done,
            is_redraw,
            session,
        })
    }
}

impl FromRequestParts<Site> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Failure> {
        Self::resume(site, &parts.uri, &parts.headers).await
    }
}

impl FromRequest<Site> for Submission {
    type Rejection = Failure;

    async fn from_request(request: Request, site: &Site) -> Result<Self, Failure> {
        let visit = Visit::resume(site, request.uri(), request.headers()).await;
        // Another site must not get a visitor to send its form by a click on our page.
        let is_ours = is_from_our_own_page(&site.service, request.headers());
        let address = address(request.uri());
        let body = Bytes::from_request(request, site).await;
        let form = Form::read(&body.map_err(|error| invalid("", error))?);
        let visit = match visit {
            Ok(mut visit) if visit.has_signed("csrf", "", form.get("csrf")) => {
                visit.service.identity.admit_write(&visit.actor)?;
                visit.done = None;
                return Ok(Self { visit, form });
            }
            _ if !is_ours => return Err(from_another_site().into()),
            Ok(visit) => Some(Box::new(visit)),
            Err(Failure::SignIn { .. }) => None,
            Err(failure) => return Err(failure),
        };
        Err(Failure::Unsent(Unsent {
            address,
            form,
            visit,
        }))
    }
}

fn address(uri: &Uri) -> String {
    uri.path_and_query()
        .map_or("/", |it| it.as_str())
        .to_owned()
}
