//! Which repositories are onboarded.

use aicr_access::Permission;
use aicr_settings::{RepoPath, Scope, SpacePath, Text};
use aicr_store::RepoWithSetting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_AT_ONCE, RepoStatus, Repositories, path_under};
use crate::actor::Actor;
use crate::error::{Result, invalid};
use crate::names::key;
use crate::paging::{Page, Paging};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RepoListQuery {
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

impl Repositories {
    /// One status for each path, in the caller's spelling.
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
        let mut statuses = vec![];
        for given in paths {
            statuses.push(match path_under(space, given) {
                Ok(path) => RepoStatus {
                    repo_path: given.clone(),
                    ..self.status(actor, &path).await?
                },
                Err(error) => RepoStatus::failed(given, &error),
            });
        }
        Ok(statuses)
    }

    async fn status(&self, actor: &Actor, path: &RepoPath) -> Result<RepoStatus> {
        let Some(row) = self.store.read().await?.repo_at(&key(path)).await? else {
            return Ok(RepoStatus::default());
        };
        let condition = self.troubles.condition(actor, path).await?;
        Ok(RepoStatus {
            trouble: condition.trouble().cloned(),
            ..row.into()
        })
    }

    /// The paths of all that are onboarded beneath `space`.
    pub async fn paths(&self, actor: &Actor, space: &SpacePath) -> Result<Vec<String>> {
        actor.require(Permission::View, space)?;
        Ok(self
            .store
            .read()
            .await?
            .active_repos_beneath(&key(space))
            .await?)
    }

    /// The onboarded repositories that a forge calls `owner/repo`, of those that `actor` may see.
    pub async fn named(&self, actor: &Actor, identifier: &str) -> Result<Vec<RepoStatus>> {
        let mut db = self.store.read().await?;
        let mut found = vec![];
        for row in db.active_repos_named(identifier.trim()).await? {
            if actor.may(Permission::View, &Scope::Repo(row.path.parse()?)) {
                found.push(row.into());
            }
        }
        Ok(found)
    }

    pub async fn list(&self, actor: &Actor, query: RepoListQuery) -> Result<Page<Repository>> {
        actor.require(Permission::View, &query.space_path)?;
        let paging = Paging::new(query.page, query.limit)?;
        let space = key(&query.space_path);
        let part = query.query.unwrap_or_default();
        let mut db = self.store.read().await?;
        let rows = db
            .repo_settings(&space, part.trim(), paging.window())
            .await?;

        let text = |text: &Option<Text>| text.as_deref().unwrap_or_default().to_owned();
        let mut repositories = vec![];
        for RepoWithSetting { repo, setting } in rows {
            let saved = self.settings.parse(&setting)?;
            repositories.push(Repository {
                status: repo.into(),
                id: saved.revision.id,
                version: saved.revision.version,
                connector_path: text(&saved.setting.connector_path),
                system_prompt: text(&saved.setting.system_prompt),
                created: saved.revision.created,
                updated: saved.revision.updated,
            });
        }
        Ok(paging.page(repositories))
    }
}
