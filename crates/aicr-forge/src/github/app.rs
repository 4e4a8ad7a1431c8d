//! Signing in as a GitHub App, and making one from a manifest.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{api_of, call};
use crate::api::{Api, encoded, parse};
use crate::{ForgeError, Result};

/// A token lasts an hour, and must outlast the fetch that it is handed to.
const TOKEN_LIFE: Duration = Duration::from_secs(40 * 60);

#[derive(Clone)]
pub struct AppCredentials {
    pub app_id: u64,
    /// PEM, as GitHub hands it out.
    pub private_key: String,
}

/// An App that GitHub has just made.
#[derive(Deserialize)]
pub struct App {
    pub id: u64,
    pub html_url: String,
    pub pem: String,
    pub webhook_secret: String,
}

impl App {
    /// What to ask GitHub for. It holds no right to push or merge.
    pub fn manifest(name: &str, home: &str, webhook: &str, redirect: &str) -> Value {
        json!({
            "name": name, "url": home, "hook_attributes": {"url": webhook}, "redirect_url": redirect, "public": false,
            "default_permissions": {"checks": "write", "contents": "read", "issues": "read", "merge_queues": "read", "metadata": "read", "pull_requests": "write"},
            "default_events": ["check_run", "check_suite", "issue_comment", "merge_group", "pull_request"],
        })
    }

    /// Trades the code that GitHub sends back for the App's credentials.
    pub async fn from_code(forge: &Url, code: &str) -> Result<Self> {
        let path = format!(
            "app-manifests/{}/conversions",
            encoded(code).replace('.', "_")
        );
        parse(
            "the new app",
            call(&api_of(forge)?.0, "")
                .send(Method::POST, &path, Value::Null)
                .await?,
        )
    }
}

pub(super) struct Signer {
    pub app_id: u64,
    key: RsaKeyPair,
    tokens: Mutex<HashMap<String, (String, Instant)>>,
}

impl Signer {
    pub fn new(credentials: &AppCredentials) -> Result<Self> {
        let key = pem::parse(&credentials.private_key)
            .ok()
            .and_then(|pem| match pem.tag() {
                "RSA PRIVATE KEY" => RsaKeyPair::from_der(pem.contents()).ok(),
                _ => RsaKeyPair::from_pkcs8(pem.contents()).ok(),
            });
        let key = key.ok_or(ForgeError::Setup(
            "the app's private key is not an RSA key in PEM".into(),
        ))?;
        Ok(Self {
            app_id: credentials.app_id,
            key,
            tokens: Mutex::default(),
        })
    }

    pub async fn login(&self, api: &Api) -> Result<String> {
        let app: Value = call(api, &self.jwt()?).get("app").await?;
        app.get("slug")
            .and_then(Value::as_str)
            .map(|slug| format!("{slug}[bot]"))
            .ok_or(ForgeError::Malformed("the app has no slug".into()))
    }

    /// A token for `repos/OWNER/NAME` alone, or for all of `orgs/OWNER`.
    pub async fn installation_token(&self, api: &Api, route: &str) -> Result<String> {
        let tokens = || self.tokens.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((token, _)) = tokens()
            .get(route)
            .filter(|(_, made)| made.elapsed() < TOKEN_LIFE)
        {
            return Ok(token.clone());
        }
        let app = call(api, &self.jwt()?);
        let installation: Value = app.get(&format!("{route}/installation")).await?;
        let narrowed = route
            .split('/')
            .nth(2)
            .map_or(json!({}), |name| json!({"repositories": [name]}));
        let id = installation
            .get("id")
            .and_then(Value::as_u64)
            .unwrap_or_default();
        let reply: Value = app
            .ask(&format!("app/installations/{id}/access_tokens"), narrowed)
            .await?;
        let token = reply
            .get("token")
            .and_then(Value::as_str)
            .ok_or(ForgeError::Malformed("no installation token".into()))?;
        tokens().insert(route.to_owned(), (token.to_owned(), Instant::now()));
        Ok(token.to_owned())
    }

    fn jwt(&self) -> Result<String> {
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        let parts = [
            json!({"alg": "RS256", "typ": "JWT"}),
            json!({"iss": self.app_id, "iat": now.saturating_sub(60), "exp": now + 540}),
        ];
        let message = parts
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        let signed = self.key.sign(
            &RSA_PKCS1_SHA256,
            &SystemRandom::new(),
            message.as_bytes(),
            &mut signature,
        );
        signed.map_err(|_| ForgeError::Setup("could not sign with the app's key".into()))?;
        Ok(format!(
            "{message}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(signature)
        ))
    }
}
