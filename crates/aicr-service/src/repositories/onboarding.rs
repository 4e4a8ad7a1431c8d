//! Bringing repositories under review, and out of it.

use aicr_access::Permission;
use aicr_forge::Kind;
use aicr_git::Source;
use aicr_settings::{Draft, RepoPath, Scope, SpacePath};
use aicr_store::{ConnectorRow, Db, RepoRow, StoreError};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{RepoStatus, Repositories};
use crate::actor::Actor;
use crate::audit::{Action, Deed};
use crate::clock::{millis, now};
use crate::connectors::named;
use crate::error::{Error, Result, invalid};
use crate::forge_repo::ForgeRepo;
use crate::identity::ensure_agent;
use crate::names::key;
use crate::queue::Request;
use crate::reviews::adopt_open_pulls;
use crate::vault::random_token;
use crate::{audit, settings};

pub(crate) const MAX_AT_ONCE: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ForgeType {
    Github,
    HarnessCode,
    Gitea,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Onboarding {
    /// If given, the connector must be of this kind.
    #[serde(rename = "type")]
    pub forge: Option<ForgeType>,
    /// A forge connector of the space or above. For `harness_code`, the nearest one by default.
    pub connector_ref: Option<String>,
    #[serde(default)]
    pub repositories: Vec<Candidate>,
    /// Also onboards each repository of this organisation that the connector allows, directly under the space.
    pub organization: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    #[schemars(example = "acme/api")]
    pub repo_path: String,
    /// The forge's `owner/repo`. It is kept when omitted on a repeat; on Harness Code it defaults to the path.
    pub repo_identifier: Option<String>,
}

impl Repositories {
    /// One outcome for each repository, so that one bad name does not stop the rest.
    pub async fn onboard(
        &self,
        actor: &Actor,
        space: &SpacePath,
        mut input: Onboarding,
    ) -> Result<Vec<RepoStatus>> {
        actor.require(Permission::Edit, space)?;
        let connector = self.forge_connector(space, &input).await?;
        if input.repositories.len() > MAX_AT_ONCE
            || (input.repositories.is_empty() && input.organization.is_none())
        {
            return Err(invalid(
                "repositories",
                format!("needs from 1 to {MAX_AT_ONCE} entries"),
            ));
        }
        if let Some(owner) = &input.organization {
            let client = self.connectors.forge_client(&connector)?;
            let names = client
                .host
                .repositories_of(owner.trim())
                .await?
                .into_iter()
                .filter(|name| key(name).starts_with(&key(format!("{}/", owner.trim()))));
            let candidates = names.map(|name| Candidate {
                repo_path: format!("{space}/{}", name.rsplit('/').next().unwrap_or_default()),
                repo_identifier: Some(name),
            });
            let is_allowed = |c: &Candidate| {
                c.repo_path.parse().is_ok_and(|path| {
                    client
                        .spec
                        .allows(c.repo_identifier.as_deref().unwrap_or_default(), &path)
                })
            };
            input.repositories.extend(candidates.filter(is_allowed));
        }
        let each = input.repositories.into_iter().map(|candidate| async {
            let outcome = self.onboard_one(actor, space, &connector, &candidate).await;
            let failed = |error: Error| RepoStatus {
                repo_path: candidate.repo_path,
                error: Some(error.public_message()),
                ..RepoStatus::default()
            };
            outcome.map_or_else(failed, RepoStatus::from)
        });
        Ok(stream::iter(each.collect::<Vec<_>>())
            .buffered(4)
            .collect()
            .await)
    }

    async fn forge_connector(&self, space: &SpacePath, input: &Onboarding) -> Result<ConnectorRow> {
        let rows = self
            .connectors
            .connectors_over(&space.clone().into())
            .await?;
        let wanted = input.forge.map(|forge| match forge {
            ForgeType::Github => Kind::GitHub,
            ForgeType::HarnessCode => Kind::HarnessCode,
            ForgeType::Gitea => Kind::Gitea,
        });
        let is_of_type = |row: &&ConnectorRow| {
            self.connectors
                .forge_client(row)
                .is_ok_and(|client| wanted.is_none_or(|kind| kind == client.kind))
        };
        let row = match input
            .connector_ref
            .as_deref()
            .filter(|name| !name.trim().is_empty())
        {
            Some(name) => named(&rows, name).filter(is_of_type),
            None => rows
                .iter()
                .find(is_of_type)
                .filter(|_| input.forge == Some(ForgeType::HarnessCode)),
        };
        row.cloned().ok_or_else(|| {
            invalid(
                "connector_ref",
                format!("must name a forge connector of this type in `{space}` or above it"),
            )
        })
    }

    async fn onboard_one(
        &self,
        actor: &Actor,
        space: &SpacePath,
        connector: &ConnectorRow,
        candidate: &Candidate,
    ) -> Result<RepoRow> {
        let path = under(space, &candidate.repo_path)?;
        let (client, old) = (
            self.connectors.forge_client(connector)?,
            self.store.read().await?.repo_at(&key(&path)).await?,
        );
        let given = candidate
            .repo_identifier
            .as_deref()
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let identifier = given
            .or(old.as_ref().map(|old| old.identifier.as_str()))
            .or(client.kind.default_repository_name(path.as_str()));
        let identifier = identifier
            .ok_or_else(|| invalid("repo_identifier", "is required the first time"))?
            .to_owned();
        let row = RepoRow {
            id: aicr_store::RepoId(0),
            key: key(&path),
            path: old
                .as_ref()
                .map_or(path.to_string(), |old| old.path.clone()),
            connector_id: connector.id,
            forge_key: client.forge_key(&identifier)?,
            identifier,
            hook: old
                .as_ref()
                .map_or_else(random_token, |old| Ok(old.hook.clone()))?,
            is_active: true,
            has_trigger: false,
            next_sweep: now() + millis(self.config.sweep_every),
        };
        let is_same_hook = |old: &RepoRow| {
            (old.connector_id, &old.forge_key) == (row.connector_id, &row.forge_key)
        };
        let (same, moved) = (
            old.as_ref().filter(|old| is_same_hook(old)),
            old.as_ref().filter(|old| !is_same_hook(old)),
        );
        let mut reach = self
            .forge_repos
            .open(RepoRow {
                has_trigger: same.is_some_and(|old| old.has_trigger),
                ..row
            })
            .await?;
        let remote = reach.forge.remote().await?;
        let existing = reach.forge.open_pulls().await?;
        {
            let _slot = self.git_slots.acquire(&reach.row.key).await;
            reach
                .mirror
                .fill(&Source {
                    url: &remote.url,
                    authorization: &remote.authorization,
                })
                .await?;
        }

        // A token that can only read proves no right to a repository, so a claim with no webhook gives way.
        let holder = self
            .store
            .read()
            .await?
            .active_repo_on_forge(&reach.row.forge_key)
            .await?;
        let displaced =
            match holder.filter(|holder| holder.key != reach.row.key && !holder.has_trigger) {
                Some(holder) => self.add_trigger(&reach).await.is_ok().then_some(holder),
                None => None,
            };
        let mut db = self.store.write().await?;
        if let Some(holder) = displaced
            && db.release_repo(holder.id).await?
        {
            note_offboarding(
                &mut db,
                actor,
                &holder,
                "onboarded elsewhere, with the right to add its webhook",
            )
            .await?;
        }
        reach.row = match db.save_repo(&reach.row).await {
            Err(StoreError::Duplicate) => {
                return Err(Error::Conflict(format!(
                    "`{}` is onboarded elsewhere; offboard it there first",
                    reach.row.identifier
                )));
            }
            saved => saved?,
        };
        ensure_agent(&mut db, &space.account()).await?;
        settings::create(&mut db, actor, Draft::empty(reach.path.clone().into())).await?;
        // What is open already is reviewed at its next push, and not all at once at the newcomer's cost.
        if !old
            .as_ref()
            .is_some_and(|old| old.is_active && old.forge_key == reach.row.forge_key)
        {
            adopt_open_pulls(&mut db, &reach.row, &existing).await?;
        }
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::RepoOnboard,
                space: Some(&path.parent()),
                subject: path.as_str(),
                detail: &reach.row.forge_key,
            },
        )
        .await?;
        db.commit().await?;

        if let Some(old) = moved.filter(|old| old.has_trigger) {
            self.remove_trigger(old.clone()).await;
        }
        self.add_trigger(&reach).await.map_err(|error| {
            Error::Conflict(format!(
                "it is onboarded but has no webhook, so only the periodic sweep finds its pushes: {error}"
            ))
        })?;
        let mut db = self.store.write().await?;
        let row = db
            .save_repo(&RepoRow {
                has_trigger: true,
                ..reach.row
            })
            .await?;
        db.commit().await?;
        Ok(row)
    }

    /// Stops its reviews. Its setting and results stay.
    pub async fn offboard(&self, actor: &Actor, path: &RepoPath) -> Result<()> {
        actor.require(Permission::Edit, path)?;
        let (row, mut db) = (
            self.forge_repos.row_at(path).await?,
            self.store.write().await?,
        );
        db.save_repo(&RepoRow {
            is_active: false,
            has_trigger: false,
            ..row.clone()
        })
        .await?;
        note_offboarding(&mut db, actor, &row, "").await?;
        db.commit().await?;
        self.remove_trigger(row).await;
        Ok(())
    }

    async fn add_trigger(&self, reach: &ForgeRepo) -> Result<()> {
        let secret = self.vault.derive("webhook", &reach.row.hook);
        Ok(reach
            .forge
            .set_webhook(&self.hook_url(&reach.row), Some(&secret))
            .await?)
    }

    /// A webhook that stays behind is refused from now on, so a failure here does no harm.
    async fn remove_trigger(&self, row: RepoRow) {
        let url = self.hook_url(&row);
        if let Err(error) = async {
            Ok::<_, Error>(
                self.forge_repos
                    .open(row)
                    .await?
                    .forge
                    .set_webhook(&url, None)
                    .await?,
            )
        }
        .await
        {
            tracing::warn!(%error, "a webhook could not be removed");
        }
    }

    fn hook_url(&self, row: &RepoRow) -> String {
        format!("{}/aicr/v1/webhooks/{}", self.config.base_url, row.hook)
    }
}

async fn note_offboarding(db: &mut Db, actor: &Actor, row: &RepoRow, reason: &str) -> Result<()> {
    // So that a review that is running stops, and ends its checks.
    for pull in db.open_pulls(row.id).await? {
        Request::Look.enqueue(db, row.id, pull.number).await?;
    }
    let path: RepoPath = row.path.parse()?;
    audit::record(
        db,
        Deed {
            actor: &actor.login,
            action: Action::RepoOffboard,
            space: Some(&path.parent()),
            subject: path.as_str(),
            detail: reason,
        },
    )
    .await
}

pub(crate) fn under(space: &SpacePath, path: &str) -> Result<RepoPath> {
    let path: RepoPath = path.parse().map_err(|error| invalid("repo_path", error))?;
    space
        .contains(&Scope::Repo(path.clone()))
        .then_some(path)
        .ok_or_else(|| invalid("repo_path", format!("does not lie under `{space}`")))
}
