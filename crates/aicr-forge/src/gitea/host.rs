//! One installation of Gitea, and who we are on it.

use tokio::sync::OnceCell;
use url::Url;

use crate::Result;
use crate::api::{Api, Client, PageSize, without_last_slash};
use crate::github_like::wire;

const PAGE_SIZE: PageSize = PageSize {
    parameter: "limit",
    items: 50,
};

pub(super) struct Host {
    /// The address of its web pages.
    pub web: String,
    pub token: String,
    api: Api,
    own_login: OnceCell<String>,
}

impl Host {
    pub fn new(url: &Url, token: String) -> Result<Self> {
        let web = without_last_slash(url);
        Ok(Self {
            api: Api::new(&format!("{web}/api/v1"), PAGE_SIZE)?,
            web,
            token,
            own_login: OnceCell::new(),
        })
    }

    pub fn client(&self) -> Client<'_> {
        Client::new(&self.api).with_bearer(&self.token)
    }

    pub async fn own_login(&self) -> Result<String> {
        let ask = || async {
            let user: wire::User = self.client().get("user").await?;
            Ok(user.login)
        };
        self.own_login.get_or_try_init(ask).await.cloned()
    }
}
