//! One installation of Harness Code. The two editions differ in their addresses and signing in.

use tokio::sync::OnceCell;
use url::Url;

use super::wire;
use crate::api::{Api, Client, PageSize, url_encoded, without_last_slash};
use crate::{ForgeError, Result};

const PAGE_SIZE: PageSize = PageSize {
    parameter: "limit",
    items: 100,
};

/// The first segment of each path of the hosted product.
pub(super) const HOSTED_ROOTS: [&str; 2] = ["ng", "gateway"];

pub(super) struct Host {
    pub url: Url,
    pub token: String,
    pub edition: Edition,
    api: Api,
    own_login: OnceCell<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edition {
    Hosted,
    OpenSource,
}

impl Host {
    pub fn new(url: &Url, token: String) -> Result<Self> {
        let edition = if is_harness_io(url) || HOSTED_ROOTS.contains(&url.path().trim_matches('/'))
        {
            Edition::Hosted
        } else {
            Edition::OpenSource
        };
        let root = match edition {
            Edition::Hosted => format!("{}/gateway/code/api/v1", origin(url)),
            Edition::OpenSource => format!("{}/api/v1", without_last_slash(url)),
        };
        Ok(Self {
            url: url.clone(),
            token,
            edition,
            api: Api::new(&root, PAGE_SIZE)?,
            own_login: OnceCell::new(),
        })
    }

    /// The hosted API takes the space in the query of every request.
    pub fn client(&self, space: &str) -> Client<'_> {
        let client = Client::new(&self.api);
        if self.edition == Edition::OpenSource {
            return client.with_bearer(&self.token);
        }
        let pairs: Vec<String> = ["accountIdentifier", "orgIdentifier", "projectIdentifier"]
            .iter()
            .zip(space.split('/'))
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        client
            .with_key("x-api-key", &self.token)
            .with_query(pairs.join("&"))
    }

    /// Where a repository is in the API.
    pub fn repository_route(&self, space: &str, name: &str) -> String {
        match self.edition {
            Edition::Hosted => format!("repos/{name}"),
            Edition::OpenSource => format!("repos/{space}/{name}/+"),
        }
    }

    /// Where a repository is in a browser.
    pub fn repository_page(&self, space: &str, name: &str) -> String {
        if self.edition == Edition::OpenSource {
            return format!("{}/{space}/{name}", without_last_slash(&self.url));
        }
        let levels: String = ["account", "module/code/orgs", "projects"]
            .iter()
            .zip(space.split('/'))
            .map(|(key, value)| format!("{key}/{value}/"))
            .collect();
        format!("{}/ng/{levels}repos/{name}", origin(&self.url))
    }

    /// Whether the token may go there. Harness's own cloud serves git from a sister host.
    pub fn owns(&self, url: &Url) -> bool {
        url.origin() == self.url.origin() || (is_harness_io(url) && is_harness_io(&self.url))
    }

    pub async fn own_login(&self, space: &str) -> Result<String> {
        let ask = || async {
            match self.client(space).get::<wire::Principal>("user").await {
                Ok(user) => Ok(user.uid),
                Err(ForgeError::Denied(detail)) => Err(ForgeError::Denied(format!(
                    "{detail}; the token must be a user's, not a service account's"
                ))),
                Err(error) => Err(error),
            }
        };
        self.own_login.get_or_try_init(ask).await.cloned()
    }

    /// The search matches substrings, so the caller must compare.
    pub async fn search_users(&self, space: &str, text: &str) -> Result<Vec<wire::Principal>> {
        let path = format!("principals?type=user&query={}", url_encoded(text));
        self.client(space).list(&path).await
    }
}

fn is_harness_io(url: &Url) -> bool {
    url.scheme() == "https"
        && url
            .host_str()
            .is_some_and(|host| host.ends_with(".harness.io"))
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}
