//! Signing in and out.

use aicr_oidc::{Attempt, Oidc, OidcError};
use aicr_service::{Error, OpenIdUser, Service, encode, random_token};
use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::HeaderMap;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use maud::html;

use crate::Site;
use crate::cookies::Cookie;
use crate::document::{self, status_of};
use crate::failure::{Failure, Outcome};
use crate::form::Form;
use crate::origin::{from_another_site, is_from_our_own_page, is_our_own_path};
use crate::refusal::refusal;
use crate::unsent::Unsent;
use crate::visit::Submission;

pub(crate) async fn show(State(site): State<Site>, RawQuery(query): RawQuery) -> Response {
    draw(&site, read_query(query).get("next"), None)
}

pub(crate) async fn with_key(
    State(site): State<Site>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let form = Form::read(&body);
    let session = if is_from_our_own_page(&site.service, &headers) {
        site.service.identity.open_session(form.get("key")).await
    } else {
        Err(from_another_site())
    };
    finish(&site, form.get("next"), session)
}

pub(crate) async fn to_provider(State(site): State<Site>, RawQuery(query): RawQuery) -> Outcome {
    let oidc = provider(&site)?;
    let query = read_query(query);
    let next = query.get("next");
    let seed = format!("random={}&next={}", random_token()?, encode(next));
    match oidc.start(&attempt(&site.service, &seed)).await {
        Ok(url) => {
            let cookie = Cookie::SignInAttempt.set(&site.service, &seed);
            Ok(([cookie], Redirect::to(url.as_str())).into_response())
        }
        Err(error) => Ok(draw(&site, next, Some(&forbidden(error)))),
    }
}

pub(crate) async fn from_provider(
    State(site): State<Site>,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> Outcome {
    let oidc = provider(&site)?;
    let seed = Cookie::SignInAttempt.read(&site.service, &headers);
    let seed = seed.unwrap_or_default();
    let session = open_session(&site.service, oidc, seed, &read_query(query)).await;
    let started_with = Form::read(seed.as_bytes());
    Ok(finish(&site, started_with.get("next"), session))
}

/// A session for whoever the provider sent back with `query`.
async fn open_session(
    service: &Service,
    oidc: &Oidc,
    seed: &str,
    query: &Form,
) -> Result<String, Error> {
    if seed.is_empty() || !service.vault.is_derived("state", seed, query.get("state")) {
        return Err(Error::Forbidden(
            "this sign-in was not started in this browser".into(),
        ));
    }
    let attempt = attempt(service, seed);
    let person = oidc.finish(&attempt, query.get("code")).await;
    let person = person.map_err(forbidden)?;
    let user = OpenIdUser {
        username: person.username().to_owned(),
        issuer: person.issuer,
        subject: person.subject,
        verified_email: person.verified_email,
    };
    service.identity.open_session_for(&user).await
}

/// Its secrets all derive from `seed`, which only the visitor's browser holds. So nothing is
/// stored, and any node can finish the attempt.
fn attempt(service: &Service, seed: &str) -> Attempt {
    Attempt {
        state: service.vault.derive("state", seed),
        nonce: service.vault.derive("nonce", seed),
        verifier: service.vault.derive("verifier", seed),
        redirect: format!("{}/sign-in/callback", service.config.base_url),
    }
}

pub(crate) async fn out(State(site): State<Site>, sent: Result<Submission, Failure>) -> Outcome {
    match sent {
        Ok(Submission { visit, .. }) => site.service.identity.close_session(&visit.actor).await?,
        // They have signed out already.
        Err(Failure::Unsent(Unsent { visit: None, .. })) => {}
        Err(failure) => return Err(failure),
    }
    let cookie = Cookie::Session.delete(&site.service);
    Ok(([cookie], Redirect::to("/sign-in")).into_response())
}

fn finish(site: &Site, next: &str, session: Result<String, Error>) -> Response {
    let session = match session {
        Ok(session) => session,
        Err(error) => return draw(site, next, Some(&error)),
    };
    let cookies = [
        Cookie::Session.set(&site.service, &session),
        Cookie::SignInAttempt.delete(&site.service),
        Cookie::Done.delete(&site.service),
    ];
    let target = if is_our_own_path(next) { next } else { "/" };
    (AppendHeaders(cookies), Redirect::to(target)).into_response()
}

fn draw(site: &Site, next: &str, error: Option<&Error>) -> Response {
    let is_key_only = site.oidc.is_none();
    let content = html! {
        h1 { "Sign in" }
        (refusal(error))
        @if let Some(oidc) = &site.oidc {
            p {
                a.button.primary.wide href={ "/sign-in/oidc?next=" (encode(next)) } {
                    "Sign in with " (oidc.host())
                }
            }
        }
        form.card.stack method="post" action="/sign-in" {
            (Form::hidden("next", next))
            label {
                "Key"
                input type="password" name="key" required autofocus[is_key_only]
                    autocomplete="current-password";
            }
            button.primary[is_key_only] { "Sign in with a key" }
        }
        p.muted { "The first key is printed when the service first starts." }
    };
    (status_of(error), document::bare("Sign in", content)).into_response()
}

fn read_query(query: Option<String>) -> Form {
    Form::read(query.unwrap_or_default().as_bytes())
}

fn provider(site: &Site) -> Result<&Oidc, Error> {
    let missing = || Error::NotFound("no OpenID Connect provider is configured".into());
    site.oidc.as_deref().ok_or_else(missing)
}

fn forbidden(error: OidcError) -> Error {
    Error::Forbidden(error.to_string())
}
