//! GitHub cloud and Enterprise Server: commit statuses with a token, check runs with an App.

mod api;
mod app;
mod check_runs;
mod comments;
mod host;
mod repository;
mod signer;
mod webhook;

use std::sync::Arc;

use async_trait::async_trait;

pub use self::app::{App, AppCredentials};
use self::host::{Auth, Host};
use self::repository::Repository;
use self::signer::Scope;
pub use self::webhook::repository_of_delivery;
use crate::github_like::{self, wire};
use crate::host::Connection;
use crate::kind::Descriptor;
use crate::{Forge, ForgeError, Kind, Result};

pub(crate) static DESCRIPTOR: Descriptor = Descriptor {
    name: "github",
    option_name: "github",
    title: "GitHub",
    limits: aicr_render::Forge::GitHub,
    default_address: Some("https://github.com"),
    token_variable: "GITHUB_TOKEN",
    names_repositories_by_path: false,
    own_credentials: app::credentials_from_variables,
    read_address: |url| github_like::read_address(Kind::GitHub, url, "pull"),
    address_in_job: |_| None,
    is_signed: webhook::is_signed,
    read_event: webhook::read_event,
    connect: |url, credentials| Ok(Arc::new(Host::new(url, credentials)?)),
};

#[async_trait]
impl Connection for Host {
    fn repository(self: Arc<Self>, name: &str) -> Option<Box<dyn Forge>> {
        Some(Box::new(Repository::new(self, name)?))
    }

    async fn repositories_of(&self, owner: &str) -> Result<Vec<String>> {
        let token = match self.token(Scope::Organisation(owner)).await {
            Err(ForgeError::NotFound(_)) => self.token(Scope::Person(owner)).await?,
            of_organisation => of_organisation?,
        };
        let client = self.api.client(&token);
        let repositories = match self.auth {
            Auth::Token(_) => match client.list(&format!("orgs/{owner}/repos")).await {
                // The list of a person's own has only those that are public.
                Err(ForgeError::NotFound(_)) => client.list("user/repos").await?,
                of_organisation => of_organisation?,
            },
            Auth::App(_) => {
                let path = "installation/repositories";
                client.list_field(path, "repositories").await?
            }
        };
        Ok(wire::unarchived_names(repositories))
    }
}
