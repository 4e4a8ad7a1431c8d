//! Gitea and Forgejo.

mod host;
mod repository;
mod reviews;
mod webhook;

use std::sync::Arc;

use async_trait::async_trait;

use self::host::Host;
use self::repository::Repository;
use crate::github_like::{self, wire};
use crate::host::Connection;
use crate::kind::Descriptor;
use crate::{Forge, ForgeError, Kind, Result};

pub(crate) static DESCRIPTOR: Descriptor = Descriptor {
    name: "gitea",
    option_name: "gitea",
    title: "Gitea",
    limits: aicr_render::Forge::Gitea,
    default_address: None,
    token_variable: "GITEA_TOKEN",
    names_repositories_by_path: false,
    own_credentials: |_| Ok(None),
    read_address: |url| github_like::read_address(Kind::Gitea, url, "pulls"),
    address_in_job: |_| None,
    is_signed: webhook::is_signed,
    read_event: github_like::webhook::read_event,
    connect: |url, credentials| Ok(Arc::new(Host::new(url, credentials.into_token()?)?)),
};

#[async_trait]
impl Connection for Host {
    fn repository(self: Arc<Self>, name: &str) -> Option<Box<dyn Forge>> {
        Some(Box::new(Repository::new(self, name)?))
    }

    async fn repositories_of(&self, owner: &str) -> Result<Vec<String>> {
        let client = self.client();
        let repositories = match client.list(&format!("orgs/{owner}/repos")).await {
            // A token for a person's repositories need not have the scope for organisations.
            Err(ForgeError::NotFound(_) | ForgeError::Denied(_)) => {
                client.list(&format!("users/{owner}/repos")).await?
            }
            of_organisation => of_organisation?,
        };
        Ok(wire::unarchived_names(repositories))
    }
}
