//! One installation of GitHub, and who we are on it.

use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::api::GitHubApi;
use super::signer::{Scope, Signer};
use crate::api::without_last_slash;
use crate::github_like::wire;
use crate::{Credentials, ForgeError, Result};

pub(super) struct Host {
    /// The address of its web pages.
    pub web: String,
    pub api: GitHubApi,
    pub auth: Auth,
    own_login: OnceCell<String>,
}

pub(super) enum Auth {
    Token(String),
    App(Box<Signer>),
}

impl Host {
    pub fn new(url: &Url, credentials: Credentials) -> Result<Self> {
        let api = GitHubApi::new(url)?;
        let auth = match credentials {
            Credentials::Token(token) => Auth::Token(token),
            Credentials::App(credentials) => Auth::App(Box::new(Signer::new(&credentials)?)),
        };
        Ok(Self {
            web: without_last_slash(url),
            api,
            auth,
            own_login: OnceCell::new(),
        })
    }

    pub async fn token(&self, scope: Scope<'_>) -> Result<String> {
        match &self.auth {
            Auth::Token(token) => Ok(token.clone()),
            Auth::App(signer) => signer.installation_token(&self.api, scope).await,
        }
    }

    pub async fn own_login(&self) -> Result<String> {
        let login = self.own_login.get_or_try_init(|| self.ask_own_login());
        login.await.cloned()
    }

    async fn ask_own_login(&self) -> Result<String> {
        match &self.auth {
            Auth::App(signer) => signer.login(&self.api).await,
            // An installation's token, such as that of Actions, may not ask for `user`.
            Auth::Token(token) if token.starts_with("ghs_") => {
                let reply = self.api.graphql(token, "{ viewer { login } }").await?;
                let login = reply
                    .pointer("/data/viewer/login")
                    .and_then(Value::as_str)
                    .ok_or_else(|| ForgeError::Malformed("no viewer".into()))?;
                Ok(format!("{}[bot]", login.trim_end_matches("[bot]")))
            }
            Auth::Token(token) => {
                let user: wire::User = self.api.client(token).get("user").await?;
                Ok(user.login)
            }
        }
    }
}
