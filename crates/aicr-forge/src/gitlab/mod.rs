//! GitLab.com and self-managed GitLab. A merge request is a pull request, and a project a repository.

mod host;
mod merge_requests;
mod notes;
mod pace;
mod pipelines;
mod positions;
mod repository;
mod webhook;
mod wire;

use std::sync::Arc;

use async_trait::async_trait;
use url::Url;

use self::host::Host;
use self::repository::Repository;
use crate::address::{PullPath, Reading};
use crate::api::url_encoded;
use crate::host::Connection;
use crate::kind::{Descriptor, Variables};
use crate::{Forge, ForgeError, Kind, PullAddress, Result};

pub(crate) static DESCRIPTOR: Descriptor = Descriptor {
    name: "gitlab",
    option_name: "gitlab",
    title: "GitLab",
    limits: aicr_render::Forge::new(65_535, pipelines::SUMMARY_LIMIT).with_counted_suggestions(),
    default_address: Some("https://gitlab.com"),
    token_variable: "GITLAB_TOKEN",
    names_repositories_by_path: false,
    own_credentials: |_| Ok(None),
    read_address,
    address_in_job,
    is_signed: webhook::is_signed,
    read_event: webhook::read_event,
    connect: |url, credentials| Ok(Arc::new(Host::new(url, credentials.into_token()?)?)),
};

#[async_trait]
impl Connection for Host {
    fn repository(self: Arc<Self>, name: &str) -> Option<Box<dyn Forge>> {
        let is_in_a_group = name.contains('/');
        is_in_a_group.then(|| Box::new(Repository::new(self, name)) as _)
    }

    async fn repositories_of(&self, group: &str) -> Result<Vec<String>> {
        let filter = "include_subgroups=true&with_shared=false&archived=false&simple=true";
        let list = async |kind: &str| {
            let path = format!("{kind}/{}/projects?{filter}", url_encoded(group));
            self.client().list(&path).await
        };
        let projects: Vec<wire::ListedProject> = match list("groups").await {
            Err(ForgeError::NotFound(_)) => list("users").await?,
            of_group => of_group?,
        };
        let names = projects.into_iter().map(|it| it.path_with_namespace);
        Ok(names.collect())
    }
}

/// It has the form `GROUP/…/PROJECT/-/merge_requests/7`.
fn read_address(url: &Url) -> Option<Reading> {
    let path = PullPath::find(url, "merge_requests")?;
    let project = path.leading.strip_suffix(&["-"])?;
    let address = path.address(Kind::GitLab, &[], project)?;
    Some(Reading::Certain(address))
}

fn address_in_job(variable: Variables<'_>) -> Option<Result<PullAddress>> {
    if let Some(address) = merge_request_of_job(variable) {
        return Some(Ok(address));
    }
    let why =
        "this pipeline has no merge request; give the job the rule `if: $CI_MERGE_REQUEST_IID`";
    variable("GITLAB_CI").map(|_| Err(ForgeError::Setup(why.to_owned())))
}

/// The job of a fork's merge request runs in another project than the merge request is in.
fn merge_request_of_job(variable: Variables<'_>) -> Option<PullAddress> {
    Some(PullAddress {
        kind: Kind::GitLab,
        host: variable("CI_SERVER_URL")?.parse().ok()?,
        repository: variable("CI_MERGE_REQUEST_PROJECT_PATH")?,
        number: variable("CI_MERGE_REQUEST_IID")?.parse().ok()?,
    })
}
