//! One installation of GitLab, and who we are on it.

use std::time::Instant;

use tokio::sync::{Mutex, OnceCell};
use url::Url;

use super::pace::Pace;
use super::wire;
use crate::Result;
use crate::api::{Api, Client, PageSize, url_encoded, without_last_slash};

const PAGE_SIZE: PageSize = PageSize {
    parameter: "per_page",
    items: 100,
};

pub(super) struct Host {
    /// The address of its web pages.
    pub web: String,
    pub token: String,
    api: Api,
    own_login: OnceCell<String>,
    /// Only GitLab.com has a limit that is known beforehand. Any other says when to wait.
    pace: Option<Mutex<Pace>>,
}

impl Host {
    pub fn new(url: &Url, token: String) -> Result<Self> {
        let web = without_last_slash(url);
        Ok(Self {
            api: Api::new(&format!("{web}/api/v4"), PAGE_SIZE)?,
            web,
            token,
            own_login: OnceCell::new(),
            pace: (url.host_str() == Some("gitlab.com")).then(Mutex::default),
        })
    }

    pub fn client(&self) -> Client<'_> {
        Client::new(&self.api).with_bearer(&self.token)
    }

    pub async fn own_login(&self) -> Result<String> {
        let ask = || async {
            let user: wire::User = self.client().get("user").await?;
            Ok(user.username)
        };
        self.own_login.get_or_try_init(ask).await.cloned()
    }

    /// The one user whose field `by` has this value.
    pub async fn user(&self, by: &str, value: &str) -> Result<Option<wire::User>> {
        let path = format!("users?{by}={}", url_encoded(value));
        let users: Vec<wire::User> = self.client().get(&path).await?;
        Ok(<[_; 1]>::try_from(users).ok().map(|[user]| user))
    }

    pub async fn wait_to_post_a_note(&self) {
        if let Some(pace) = &self.pace {
            let turn = pace.lock().await.next_turn(Instant::now());
            tokio::time::sleep_until(turn.into()).await;
        }
    }
}
