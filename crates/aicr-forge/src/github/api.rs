//! GitHub's REST API, and the GraphQL API beside it.

use serde_json::{Value, json};
use url::Url;

use crate::Result;
use crate::api::{Api, Client, PageSize, without_last_slash};

const PAGE_SIZE: PageSize = PageSize {
    parameter: "per_page",
    items: 100,
};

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
