//! Signing in as a GitHub App.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::Deserialize;
use serde_json::json;

use super::AppCredentials;
use super::api::GitHubApi;
use crate::{ForgeError, Result};

/// A token lasts an hour, and must outlast the fetch that it is handed to.
const TOKEN_LIFE: Duration = Duration::from_secs(40 * 60);

pub(super) struct Signer {
    pub app_id: u64,
    key: RsaKeyPair,
    /// By the route of their scope.
    tokens: Mutex<HashMap<String, Token>>,
}

struct Token {
    text: String,
    made: Instant,
}

/// What an installation's token is for.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    Organisation(&'a str),
    Person(&'a str),
    Repository { owner: &'a str, name: &'a str },
}

impl Scope<'_> {
    fn route(self) -> String {
        match self {
            Self::Organisation(name) => format!("orgs/{name}"),
            Self::Person(name) => format!("users/{name}"),
            Self::Repository { owner, name } => format!("repos/{owner}/{name}"),
        }
    }
}

#[derive(Deserialize)]
struct AppReply {
    slug: String,
}

#[derive(Deserialize)]
struct InstallationReply {
    id: u64,
}

#[derive(Deserialize)]
struct TokenReply {
    token: String,
}

impl Signer {
    pub fn new(credentials: &AppCredentials) -> Result<Self> {
        let key = read_key(&credentials.private_key).ok_or_else(|| {
            ForgeError::Setup("the app's private key is not an RSA key in PEM".into())
        })?;
        Ok(Self {
            app_id: credentials.app_id,
            key,
            tokens: Mutex::default(),
        })
    }

    pub async fn login(&self, api: &GitHubApi) -> Result<String> {
        let app: AppReply = api.client(&self.jwt()?).get("app").await?;
        Ok(format!("{}[bot]", app.slug))
    }

    pub async fn installation_token(&self, api: &GitHubApi, scope: Scope<'_>) -> Result<String> {
        let route = scope.route();
        if let Some(token) = self.tokens().get(&route)
            && token.made.elapsed() < TOKEN_LIFE
        {
            return Ok(token.text.clone());
        }

        let client = api.client(&self.jwt()?);
        let installation: InstallationReply = client.get(&format!("{route}/installation")).await?;
        let narrowing = match scope {
            Scope::Organisation(_) | Scope::Person(_) => json!({}),
            Scope::Repository { name, .. } => json!({"repositories": [name]}),
        };
        let path = format!("app/installations/{}/access_tokens", installation.id);
        let reply: TokenReply = client.ask(&path, &narrowing).await?;

        let token = Token {
            text: reply.token.clone(),
            made: Instant::now(),
        };
        self.tokens().insert(route, token);
        Ok(reply.token)
    }

    fn tokens(&self) -> MutexGuard<'_, HashMap<String, Token>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn jwt(&self) -> Result<String> {
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        let header = json!({"alg": "RS256", "typ": "JWT"});
        // GitHub allows ten minutes. One at each end is left for clocks that differ.
        let claims = json!({"iss": self.app_id, "iat": now.saturating_sub(60), "exp": now + 540});
        let message = [header, claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");

        let mut signature = vec![0; self.key.public_modulus_len()];
        let random = SystemRandom::new();
        self.key
            .sign(
                &RSA_PKCS1_SHA256,
                &random,
                message.as_bytes(),
                &mut signature,
            )
            .map_err(|_| ForgeError::Setup("could not sign with the app's key".into()))?;
        let signature = BASE64_URL_SAFE_NO_PAD.encode(signature);
        Ok(format!("{message}.{signature}"))
    }
}

fn read_key(text: &str) -> Option<RsaKeyPair> {
    let pem = pem::parse(text).ok()?;
    match pem.tag() {
        "RSA PRIVATE KEY" => RsaKeyPair::from_der(pem.contents()).ok(),
        _ => RsaKeyPair::from_pkcs8(pem.contents()).ok(),
    }
}
