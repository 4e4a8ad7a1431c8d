//! Harness Code, hosted and open source.

mod host;
mod repository;
mod webhook;
mod wire;
mod writer;

use std::sync::Arc;

use async_trait::async_trait;
use url::Url;

use self::host::{Edition, HOSTED_ROOTS, Host};
use self::repository::Repository;
use crate::address::{PullPath, Reading};
use crate::host::Connection;
use crate::kind::Descriptor;
use crate::{Forge, Kind, Result};

pub(crate) static DESCRIPTOR: Descriptor = Descriptor {
    name: "harness_code",
    option_name: "harness-code",
    title: "Harness Code",
    limits: aicr_render::Forge::HarnessCode,
    default_address: Some("https://app.harness.io"),
    token_variable: "HARNESS_API_KEY",
    names_repositories_by_path: true,
    own_credentials: |_| Ok(None),
    read_address,
    address_in_job: |_| None,
    is_signed: webhook::is_signed,
    read_event: webhook::read_event,
    connect: |url, credentials| Ok(Arc::new(Host::new(url, credentials.into_token()?)?)),
};

#[async_trait]
impl Connection for Host {
    fn repository(self: Arc<Self>, path: &str) -> Option<Box<dyn Forge>> {
        let (space, name) = path.rsplit_once('/')?;
        Some(Box::new(Repository::new(self, space, name)))
    }

    async fn repositories_of(&self, space: &str) -> Result<Vec<String>> {
        let path = match self.edition {
            Edition::Hosted => "repos".to_owned(),
            Edition::OpenSource => format!("spaces/{space}/+/repos"),
        };
        let repositories: Vec<wire::Repository> = self.client(space).list(&path).await?;
        Ok(repositories
            .into_iter()
            .filter(|repository| !repository.archived)
            .map(|repository| repository.path)
            .collect())
    }
}

/// The open-source server has `SPACE/…/REPO/pulls/7`. The hosted product has
/// `ng/account/A/…/orgs/O/projects/P/repos/R/pulls/7`, where `O` and `P` may be missing.
fn read_address(url: &Url) -> Option<Reading> {
    let path = PullPath::find(url, "pulls")?;
    let (root, rest) = path.leading.split_first()?;
    if HOSTED_ROOTS.contains(root) && segment_after("account", rest).is_some() {
        let repository: Vec<&str> = ["account", "orgs", "projects", "repos"]
            .into_iter()
            .filter_map(|key| segment_after(key, rest))
            .collect();
        let address = path.address(Kind::HarnessCode, &[root], &repository)?;
        return Some(Reading::Certain(address));
    }
    let address = path.address(Kind::HarnessCode, &[], &path.leading)?;
    Some(Reading::Possible(address))
}

fn segment_after<'a>(key: &str, segments: &[&'a str]) -> Option<&'a str> {
    let index = segments.iter().position(|segment| *segment == key)?;
    segments.get(index + 1).copied()
}
