//! The repositories that were onboarded.

mod onboarding;

use std::sync::Arc;

pub use self::onboarding::{Candidate, ForgeType, Onboarding};
use aicr_access::Permission;
use aicr_settings::SpacePath;
use aicr_store::{RepoRow, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::onboarding::{MAX_AT_ONCE, under};
use crate::actor::Actor;
use crate::config::Config;
use crate::connectors::Connectors;
use crate::error::{Result, invalid};
use crate::forge_repo::ForgeRepos;
use crate::names::key;
use crate::paging::{Page, Paging};
use crate::schema;
use crate::settings::Settings;
use crate::slots::GitSlots;
use crate::vault::Vault;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RepoStatus {
    pub repo_path: String,
    pub onboarded: bool,
    pub has_trigger: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo_identifier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RepoListQuery {
    #[schemars(with = "schema::Space")]
    pub space_path: SpacePath,
    /// Part of the path below the space, in any case.
    pub query: Option<String>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

/// A repository's setting, without its criteria.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Repository {
    #[serde(flatten)]
    pub status: RepoStatus,
    pub id: i64,
    pub version: i64,
    pub connector_path: String,
    pub system_prompt: String,
    pub created: i64,
    pub updated: i64,
}

pub struct Repositories {
    pub(crate) store: Store,
    pub(crate) config: Arc<Config>,
    pub(crate) vault: Vault,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) git_slots: Arc<GitSlots>,
}

impl Repositories {
    pub async fn statuses(
        &self,
        actor: &Actor,
        space: &SpacePath,
        paths: &[String],
    ) -> Result<Vec<RepoStatus>> {
        actor.require(Permission::View, space)?;
        if paths.len() > MAX_AT_ONCE {
            return Err(invalid(
                "repositories",
                format!("takes at most {MAX_AT_ONCE} entries"),
            ));
        }
        let (mut db, mut statuses) = (self.store.read().await?, vec![]);
        for repo_path in paths.iter().cloned() {
            statuses.push(match under(space, &repo_path) {
                Ok(path) => RepoStatus {
                    repo_path,
                    ..db.repo_at(&key(path))
                        .await?
                        .map(RepoStatus::from)
                        .unwrap_or_default()
                },
                Err(error) => RepoStatus {
                    repo_path,
                    error: Some(error.to_string()),
                    ..RepoStatus::default()
                },
            });
        }
        Ok(statuses)
    }

    pub async fn list(&self, actor: &Actor, query: RepoListQuery) -> Result<Page<Repository>> {
        actor.require(Permission::View, &query.space_path)?;
        let (paging, mut db, mut repositories) = (
            Paging::new(query.page, query.limit)?,
            self.store.read().await?,
            vec![],
        );
        for (setting, repo) in db
            .repo_settings(
                &key(&query.space_path),
                query.query.unwrap_or_default().trim(),
                paging.window(),
            )
            .await?
        {
            let saved = self.settings.parse(&setting)?;
            let [connector_path, system_prompt] =
                [&saved.setting.connector_path, &saved.setting.system_prompt]
                    .map(|text| text.as_deref().unwrap_or_default().to_owned());
            let aicr_settings::Revision {
                id,
                version,
                created,
                updated,
                ..
            } = saved.revision;
            repositories.push(Repository {
                status: repo.into(),
                id,
                version,
                connector_path,
                system_prompt,
                created,
                updated,
            });
        }
        Ok(paging.page(repositories))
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
        }
    }
}
