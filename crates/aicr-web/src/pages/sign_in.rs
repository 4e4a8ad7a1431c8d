//! Signing in and out.

use aicr_service::{Error, encode, random_token};
use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::HeaderMap;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use maud::html;

use crate::oidc::Attempt;
use crate::visit::{Outcome, SESSION_COOKIE, Submission, cookie, set_cookie, status_of};
use crate::{Site, form::Form, layout, widgets};

const ATTEMPT_COOKIE: &str = "aicr_sign_in";

pub(crate) async fn show(State(site): State<Site>, RawQuery(query): RawQuery) -> Response {
    draw(
        &site,
        Form::read(query.unwrap_or_default().as_bytes()).get("next"),
        None,
    )
}

fn draw(site: &Site, next: &str, error: Option<&Error>) -> Response {
    let content = html! {
        h1 { "Sign in" }
        (widgets::refusal(error))
        @if let Some(oidc) = &site.oidc {
            p { a.button.primary.wide href={ "/sign-in/oidc?next=" (encode(next)) } { "Sign in with " (oidc.host()) } }
        }
        form.card.stack method="post" action="/sign-in" {
            (Form::hidden("next", next))
            label { "Key" input type="password" name="key" required autofocus[site.oidc.is_none()] autocomplete="current-password"; }
            button.primary[site.oidc.is_none()] { "Sign in with a key" }
        }
        p.muted { "The first key is printed when the service first starts." }
    };
    (status_of(error), layout::bare("Sign in", content)).into_response()
}

pub(crate) async fn with_key(
    State(site): State<Site>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let form = Form::read(&body);
    // There is no session yet to tie a token to, so the browser's word on where the form came from decides.
    let header = |name| aicr_http::header(&headers, name);
    let is_own_origin = |origin: &str| {
        origin == site.service.config.base_url
            || origin.split_once("://").map(|(_, host)| host) == header("host")
    };
    let session = match header("origin").is_none_or(is_own_origin) {
        true => site.service.identity.open_session(form.get("key")).await,
        false => Err(Error::Forbidden(
            "this form was sent from another site".into(),
        )),
    };
    finish(&site, form.get("next"), session)
}

pub(crate) async fn to_provider(State(site): State<Site>, RawQuery(query): RawQuery) -> Outcome {
    let (oidc, query) = (
        site.oidc.as_ref().ok_or_else(no_provider)?,
        Form::read(query.unwrap_or_default().as_bytes()),
    );
    let seed = format!(
        "random={}&next={}",
        random_token()?,
        encode(query.get("next"))
    );
    Ok(match oidc.authorization_url(&attempt(&site, &seed)).await {
        Ok(url) => (
            [set_cookie(&site.service, ATTEMPT_COOKIE, &seed)],
            Redirect::to(url.as_str()),
        )
            .into_response(),
        Err(cause) => draw(&site, query.get("next"), Some(&Error::Forbidden(cause))),
    })
}

pub(crate) async fn from_provider(
    State(site): State<Site>,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> Outcome {
    let (oidc, query) = (
        site.oidc.as_ref().ok_or_else(no_provider)?,
        Form::read(query.unwrap_or_default().as_bytes()),
    );
    let seed = cookie(&headers, &site.service, ATTEMPT_COOKIE).unwrap_or_default();
    let session = match oidc
        .identity(&attempt(&site, seed), query.get("state"), query.get("code"))
        .await
    {
        Ok(identity) => site.service.identity.open_session_for(&identity).await,
        Err(cause) => Err(Error::Forbidden(cause)),
    };
    Ok(finish(
        &site,
        Form::read(seed.as_bytes()).get("next"),
        session,
    ))
}

pub(crate) async fn out(Submission(visit, _): Submission) -> Outcome {
    visit.service.identity.close_session(&visit.actor).await?;
    Ok((
        [set_cookie(&visit.service, SESSION_COOKIE, "")],
        Redirect::to("/sign-in"),
    )
        .into_response())
}

fn finish(site: &Site, next: &str, session: Result<String, Error>) -> Response {
    let is_ours = next.starts_with('/')
        && !next.starts_with("//")
        && next
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    match session {
        Ok(session) => {
            let cookies = [
                set_cookie(&site.service, SESSION_COOKIE, &session),
                set_cookie(&site.service, ATTEMPT_COOKIE, ""),
            ];
            (
                AppendHeaders(cookies),
                Redirect::to(if is_ours { next } else { "/" }),
            )
                .into_response()
        }
        Err(error) => draw(site, next, Some(&error)),
    }
}

fn attempt<'a>(site: &'a Site, seed: &'a str) -> Attempt<'a> {
    Attempt {
        vault: &site.service.vault,
        seed,
        redirect: format!("{}/sign-in/callback", site.service.config.base_url),
    }
}

fn no_provider() -> Error {
    Error::NotFound("no OpenID Connect provider is configured".into())
}
