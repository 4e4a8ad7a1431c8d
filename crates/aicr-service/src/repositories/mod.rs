//! Bringing repositories under review and out of it, and listing them.

mod admission;
mod lists;
mod offboarding;
mod onboarding;
mod trigger;

use std::sync::Arc;
use std::time::Duration;

use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::{RepoRow, Store, Trouble};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::lists::{RepoListQuery, Repository};
pub use self::onboarding::{Candidate, Onboarding};
use crate::connectors::Connectors;
use crate::error::{Error, Result, invalid};
use crate::forge_repo::ForgeRepos;
use crate::settings::Settings;
use crate::slots::GitSlots;
use crate::troubles::Troubles;
use crate::vault::Vault;

/// How many repositories one request may name.
const MAX_AT_ONCE: usize = 1_000;

pub struct Repositories {
    pub(crate) store: Store,
    pub(crate) vault: Vault,
    pub(crate) troubles: Troubles,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) git_slots: Arc<GitSlots>,
    pub(crate) base_url: String,
    pub(crate) sweep_every: Duration,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RepoStatus {
    pub repo_path: String,
    pub onboarded: bool,
    pub has_trigger: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo_identifier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What keeps it from being reviewed as it should be. Only `onboard/status` tells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Trouble>,
}

impl RepoStatus {
    fn failed(repo_path: &str, error: &Error) -> Self {
        Self {
            repo_path: repo_path.to_owned(),
            error: Some(error.public_message()),
            ..Self::default()
        }
    }
}

impl From<RepoRow> for RepoStatus {
    fn from(row: RepoRow) -> Self {
        Self {
            repo_path: row.path,
            onboarded: row.is_active,
            has_trigger: row.has_trigger,
            repo_identifier: Some(row.identifier),
            error: None,
            trouble: None,
        }
    }
}

/// Reads a repository's path, which must lie under `space`.
fn path_under(space: &SpacePath, path: &str) -> Result<RepoPath> {
    let path: RepoPath = path.parse().map_err(|error| invalid("repo_path", error))?;
    if !space.contains(&Scope::Repo(path.clone())) {
        return Err(invalid(
            "repo_path",
            format!("does not lie under `{space}`"),
        ));
    }
    Ok(path)
}
