//! Reads any pull request of the repository as its own job would.

use std::path::Path;

use aicr_agent::Change;
use aicr_forge::{Forge, PullRequest};
use aicr_git::{GitError, Mirror, Repo};
use aicr_inherit::Effective;
use aicr_pull::{Fetched, PullError};
use aicr_results::{CommitSha, stable_hash};
use anyhow::Result;
use serde_json::json;

use super::target::Target;
use crate::commands::{current_repo, review};
use crate::settings::{self, Base, Loaded, Place};

pub struct Reader<'a> {
    pub forge: &'a dyn Forge,
    pub mirror: Mirror,
    settings: &'a settings::Args,
    repository: &'a str,
    checkout: Option<Repo>,
}

impl<'a> Reader<'a> {
    pub async fn new(args: &'a review::Args, target: &'a Target, scratch: &Path) -> Self {
        let checkout = current_repo().await.ok();
        let may_keep = args.spending.cache().is_some();
        Self {
            forge: &*target.forge,
            mirror: target.mirror(checkout.as_ref(), scratch, may_keep).await,
            settings: &args.settings,
            repository: &target.address.repository,
            checkout,
        }
    }

    pub async fn fetch(&self, pull: &PullRequest) -> Result<Fetched, PullError> {
        aicr_pull::fetch(self.forge, pull, &self.mirror).await
    }

    /// `None` if it shares no history with its target, and so cannot be reviewed.
    pub async fn fetch_if_related(&self, pull: &PullRequest) -> Result<Option<Fetched>, PullError> {
        match self.fetch(pull).await {
            Err(PullError::Git(GitError::Unrelated)) => Ok(None),
            fetched => fetched.map(Some),
        }
    }

    /// The settings for `change`, whose target branch is at `base_tip`.
    pub async fn settings(&self, change: &Change, base_tip: &CommitSha) -> Result<Loaded> {
        let place = Place {
            repo: self.checkout.as_ref(),
            name: Some(self.repository.to_owned()),
            change: Some(change),
            base: Some(Base {
                change,
                branch_tip: Some(base_tip.as_str()),
            }),
        };
        self.settings.load(&place).await
    }

    pub async fn effective(&self, fetched: Fetched) -> Result<Effective> {
        let change = Change::of_snapshot(fetched.snapshot).await?;
        Ok(self.settings(&change, &fetched.base.tip).await?.resolve())
    }

    /// Tells this job from any other that reviews the same pull requests by other settings.
    pub fn job_name(&self) -> String {
        let paths = self.settings.paths.iter().map(|it| it.to_string_lossy());
        let mut paths = Vec::from_iter(paths);
        if self.settings.from_service {
            paths.push("--from-service".into());
        }
        let source = json!([paths, self.settings.repo_path]);
        format!("{:x}", stable_hash(&source.to_string()))
    }
}
