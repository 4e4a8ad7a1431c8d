//! A request to onboard repositories: which ones, and through which connector.

use std::sync::Arc;

use aicr_access::Permission;
use aicr_forge::Kind;
use aicr_settings::{RepoPath, SpacePath};
use aicr_store::{ConnectorId, ConnectorRow};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{MAX_AT_ONCE, RepoStatus, Repositories, path_under};
use crate::actor::Actor;
use crate::connectors::{ForgeClient, KindSchema};
use crate::error::{Error, Result, invalid};
use crate::names::key;
use crate::slots::Slots;

const SIDE_BY_SIDE: usize = 4;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Onboarding {
    /// If given, the connector must be of this kind.
    #[serde(rename = "type")]
    #[schemars(with = "Option<KindSchema>")]
    pub forge: Option<Kind>,
    /// A forge connector of the space or above. For `harness_code`, the nearest one by default.
    pub connector_ref: Option<String>,
    #[serde(default)]
    pub repositories: Vec<Candidate>,
    /// Also onboards each repository of this organisation or person that the connector allows,
    /// directly under the space.
    pub organization: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    #[schemars(example = "acme/api")]
    pub repo_path: String,
    /// The forge's `owner/repo`. It is kept when omitted on a repeat; on Harness Code it defaults
    /// to the path.
    pub repo_identifier: Option<String>,
}

pub(super) struct ForgeConnector {
    pub id: ConnectorId,
    pub client: Arc<ForgeClient>,
}

impl Repositories {
    /// One outcome for each repository, so that one bad name does not stop the rest.
    pub async fn onboard(
        &self,
        actor: &Actor,
        space: &SpacePath,
        input: Onboarding,
    ) -> Result<Vec<RepoStatus>> {
        actor.require(Permission::Edit, space)?;
        let connector = self.forge_connector(space, &input).await?;
        let mut candidates = input.repositories;
        if candidates.len() > MAX_AT_ONCE || (candidates.is_empty() && input.organization.is_none())
        {
            return Err(invalid(
                "repositories",
                format!("needs from 1 to {MAX_AT_ONCE} entries"),
            ));
        }
        if let Some(owner) = &input.organization {
            let client = &connector.client;
            candidates.extend(self.allowed_of(client, owner.trim(), space).await?);
        }

        // Of two entries for one path, the first gets it.
        let turns = Slots::<1>::default();
        let onboard = async |candidate: &Candidate| -> Result<RepoStatus> {
            let path = path_under(space, &candidate.repo_path)?;
            let _turn = turns.acquire(&key(&path)).await;
            let identifier = filled(&candidate.repo_identifier);
            self.admit(actor, &connector, path, identifier).await
        };
        let outcomes: Vec<_> = candidates.iter().map(&onboard).collect();
        let outcomes: Vec<_> = stream::iter(outcomes)
            .buffered(SIDE_BY_SIDE)
            .collect()
            .await;

        let mut statuses = vec![];
        for (candidate, outcome) in candidates.iter().zip(outcomes) {
            let failed = |error| RepoStatus::failed(&candidate.repo_path, &error);
            statuses.push(outcome.unwrap_or_else(failed));
        }
        Ok(statuses)
    }

    /// Onboards it again through the connector that it last had, which renews its webhook.
    pub async fn onboard_again(&self, actor: &Actor, path: &RepoPath) -> Result<RepoStatus> {
        actor.require(Permission::Edit, path)?;
        let id = self.forge_repos.row_at(path).await?.connector_id;
        let row = self.store.read().await?.connector(id).await?;
        let gone = || Error::Conflict("its connector is gone; onboard it through another".into());
        let client = self.connectors.forge_client(&row.ok_or_else(gone)?)?;
        self.admit(actor, &ForgeConnector { id, client }, path.clone(), None)
            .await
    }

    async fn forge_connector(
        &self,
        space: &SpacePath,
        input: &Onboarding,
    ) -> Result<ForgeConnector> {
        let usable = self.connectors.usable_in(&space.clone().into()).await?;
        let if_of_wanted_kind = |row: &ConnectorRow| {
            let client = self.connectors.forge_client(row).ok()?;
            if input.forge.is_some_and(|kind| kind != client.kind) {
                return None;
            }
            Some(ForgeConnector { id: row.id, client })
        };
        // A forge that has the same paths as we do needs neither its repositories nor its
        // connector named.
        let has_our_paths = |kind: Kind| kind.default_repository_name(space.as_str()).is_some();
        let connector = match filled(&input.connector_ref) {
            Some(name) => usable.named(name).and_then(if_of_wanted_kind),
            None if input.forge.is_some_and(has_our_paths) => {
                usable.rows.iter().find_map(if_of_wanted_kind)
            }
            None => None,
        };
        connector.ok_or_else(|| {
            invalid(
                "connector_ref",
                format!("must name a forge connector of this type in `{space}` or above it"),
            )
        })
    }

    /// Each of the owner's repositories that the connector allows directly under `space`.
    async fn allowed_of(
        &self,
        client: &ForgeClient,
        owner: &str,
        space: &SpacePath,
    ) -> Result<Vec<Candidate>> {
        let mut identifiers = client.host.repositories_of(owner).await?;
        identifiers.retain(|it| client.spec.has_pattern_for(it));

        let mut db = self.store.read().await?;
        let mut candidates = vec![];
        for identifier in identifiers {
            // Groups may nest deeper than spaces, so a subgroup becomes a part of the name.
            let below: Vec<&str> = identifier
                .split('/')
                .skip(owner.split('/').count())
                .collect();
            let mut repo_path = format!("{space}/{}", below.join("--"));
            // One that is in the space already keeps its path.
            let known = db
                .active_repo_on_forge(&client.forge_key(&identifier)?)
                .await?;
            if let Some(known) = known.filter(|it| path_under(space, &it.path).is_ok()) {
                repo_path = known.path;
            }
            // A name that makes no path is kept, so that its outcome says so.
            let is_forbidden = repo_path
                .parse()
                .is_ok_and(|path| !client.spec.allows(&identifier, &path));
            if !is_forbidden {
                candidates.push(Candidate {
                    repo_path,
                    repo_identifier: Some(identifier),
                });
            }
        }
        Ok(candidates)
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}
