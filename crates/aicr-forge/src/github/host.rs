//! One installation of GitHub, and who we are on it.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use super::repository::Repository;
use super::signer::{Scope, Signer};
use crate::api::{Api, Client, PageSize, without_last_slash};
use crate::github_like::wire;
use crate::host::Connection;
use crate::{Credentials, Forge, ForgeError, Result};

const PAGE_SIZE: PageSize = PageSize {
    parameter: "per_page",
    items: 100,
};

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

#[async_trait]
impl Connection for Host {
    fn repository(self: Arc<Self>, name: &str) -> Option<Box<dyn Forge>> {
        Some(Box::new(Repository::new(self, name)?))
    }

    async fn repositories_of(&self, owner: &str) -> Result<Vec<String>> {
        let token = self.token(Scope::Organisation(owner)).await?;
        let client = self.api.client(&token);
        let repositories = match self.auth {
            Auth::Token(_) => client.list(&format!("orgs/{owner}/repos")).await?,
            Auth::App(_) => {
                let path = "installation/repositories";
                client.list_field(path, "repositories").await?
            }
        };
        Ok(wire::unarchived_names(repositories))
    }
}

/// GitHub's REST API, and the GraphQL API beside it.
pub(super) struct GitHubApi {
    pub rest: Api,
    /// Relative to the REST API's root.
    graphql_path: &'static str,
}

impl GitHubApi {
    pub fn new(web: &Url) -> Result<Self> {
        Ok(match web.host_str() {
            Some(host) if host == "github.com" || host.ends_with(".ghe.com") => Self {
                rest: Api::new(&format!("https://api.{host}"), PAGE_SIZE)?,
                graphql_path: "graphql",
            },
            // Enterprise Server has its APIs on the host of its pages.
            _ => Self {
                rest: Api::new(&format!("{}/api/v3", without_last_slash(web)), PAGE_SIZE)?,
                graphql_path: "../graphql",
            },
        })
    }

    pub fn anonymous(&self) -> Client<'_> {
        Client::new(&self.rest)
            .with_header("accept", "application/vnd.github+json")
            .with_header("x-github-api-version", "2022-11-28")
    }

    pub fn client(&self, token: &str) -> Client<'_> {
        self.anonymous().with_bearer(token)
    }

    pub async fn graphql(&self, token: &str, query: &str) -> Result<Value> {
        let body = json!({"query": query});
        self.client(token).ask(self.graphql_path, &body).await
    }
}
