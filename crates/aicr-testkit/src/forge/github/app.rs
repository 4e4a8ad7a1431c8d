//! The one GitHub App, whose id is 1 and which is installed everywhere.

use std::time::SystemTime;

use serde_json::{Value, json};

use crate::forge::request::{Answer, Refusal, Request, Success};
use crate::forge::state::State;
use crate::forge::world::{APP_TOKEN, USERS};

pub const APP_HOOK_SECRET: &str = "app-hook-secret";

/// `None` for a route that takes an ordinary token.
pub(super) fn answer(state: &State, route: &[&str], request: &Request<'_>) -> Option<Answer> {
    let success = match (request.method, route) {
        ("POST", ["app-manifests", "good-code", "conversions"]) => {
            return Some(Ok(Success::Created(json!({
                "id": 1,
                "html_url": format!("{}/github-apps/bot", state.url),
                "pem": state.app_key.pem(),
                "webhook_secret": APP_HOOK_SECRET,
            }))));
        }
        (_, ["app-manifests", ..]) => return Some(Err(Refusal::not_found())),
        ("GET", ["app"]) => Success::Ok(json!({"slug": "bot"})),
        // A person is no organisation, whatever is asked.
        ("GET", ["orgs", name, _]) if USERS.contains(name) => {
            return Some(Err(Refusal::not_found()));
        }
        ("GET", [.., "installation"]) => Success::Ok(json!({"id": 5})),
        ("POST", ["app", "installations", "5", "access_tokens"]) => {
            Success::Created(json!({"token": APP_TOKEN}))
        }
        _ => return None,
    };
    Some(match state.app_key.claims(request.token) {
        Some(claims) if are_current(&claims) => Ok(success),
        _ => Err(Refusal::new(401, "A JSON web token could not be decoded")),
    })
}

fn are_current(claims: &Value) -> bool {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let expires = claims["exp"].as_u64().unwrap_or(0);
    claims["iss"] == 1
        && claims["iat"].as_u64() <= Some(now)
        && (now..=now + 600).contains(&expires)
}
