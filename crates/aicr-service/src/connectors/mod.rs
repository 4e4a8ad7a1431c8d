//! Connectors: how a space reaches its models, forges and MCP servers.

mod clients;
mod github_app;
pub(crate) mod sealing;
mod spec;
mod trial;

use std::collections::BTreeMap;
use std::sync::Arc;

use aicr_access::Permission;
use aicr_model::Model;
use aicr_settings::{Scope, SpacePath};
use aicr_store::{ConnectorRow, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::clients::{ForgeClient, named};
pub use self::spec::{Allowance, ForgeSpec, Spec};
pub use self::trial::Trial;
use crate::actor::Actor;
use crate::audit::{Action, Deed};
use crate::config::Config;
use crate::error::{Error, Result, invalid};
use crate::names::{key, plain_login, spaces_over};
use crate::vault::Vault;
use crate::{audit, schema};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorInput {
    pub spec: Spec,
    /// Never returned. They are replaced with the rest, so nobody can point a stored secret elsewhere.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorName {
    #[schemars(with = "schema::Space")]
    pub space_path: SpacePath,
    #[schemars(example = &"default")]
    pub name: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Connector {
    pub space_path: String,
    pub name: String,
    pub spec: Spec,
}

#[derive(Clone)]
pub struct Connectors {
    store: Store,
    vault: Vault,
    clients: Arc<clients::Clients>,
    base_url: String,
    default_model: std::result::Result<Arc<Model>, String>,
}

impl Connectors {
    pub(crate) fn new(store: Store, vault: Vault, config: &Config) -> Self {
        Self {
            store,
            vault,
            clients: Arc::default(),
            base_url: config.base_url.clone(),
            default_model: config.default_model.clone(),
        }
    }

    /// Those that the space can use: its own, and then those above it.
    pub async fn list(&self, actor: &Actor, space: &SpacePath) -> Result<Vec<Connector>> {
        actor.require(Permission::Edit, space)?;
        let rows = self
            .store
            .read()
            .await?
            .connectors(&spaces_over(&space.clone().into()))
            .await?;
        rows.into_iter()
            .map(|row| {
                let (spec, _) = sealing::open(&self.vault, &row)?;
                Ok(Connector {
                    spec: if actor.is_admin {
                        spec
                    } else {
                        spec.without_details()
                    },
                    space_path: row.space,
                    name: row.name,
                })
            })
            .collect()
    }

    pub async fn save(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        input: ConnectorInput,
    ) -> Result<Connector> {
        let name = self.check_connector(actor, at, &input.spec)?;
        let secrets = input
            .secrets
            .into_iter()
            .map(|(name, value)| (name, value.trim().to_owned()))
            .filter(|(_, value)| !value.is_empty());
        let row = sealing::seal(
            &self.vault,
            key(&at.space_path),
            name,
            &input.spec,
            secrets.collect(),
        )?;
        self.build_client(&row)?;
        let mut db = self.store.write().await?;
        db.save_connector(&row).await?;
        let subject = format!("{}/{}", row.space, row.name);
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::ConnectorSave,
                space: Some(&at.space_path),
                subject: &subject,
                detail: &input.spec.clone().without_details().summary(),
            },
        )
        .await?;
        db.commit().await?;
        Ok(Connector {
            space_path: row.space,
            name: row.name,
            spec: input.spec,
        })
    }

    pub async fn delete(&self, actor: &Actor, at: &ConnectorName) -> Result<()> {
        let (row, mut db) = (
            self.own_connector(actor, at).await?,
            self.store.write().await?,
        );
        if !db.delete_connector(row.id).await? {
            return Err(Error::Conflict(
                "repositories still use this connector; offboard them first".into(),
            ));
        }
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::ConnectorDelete,
                space: Some(&at.space_path),
                subject: &format!("{}/{}", row.space, row.name),
                detail: "",
            },
        )
        .await?;
        Ok(db.commit().await?)
    }

    /// Gives the name as it is stored.
    fn check_connector(&self, actor: &Actor, at: &ConnectorName, spec: &Spec) -> Result<String> {
        actor.require(Permission::Edit, &at.space_path)?;
        if spec.is_privileged() {
            actor
                .require_admin("define a connector that runs a command or names its own address")?;
        }
        let name = key(at.name.trim());
        if plain_login(&name) != name {
            return Err(invalid("name", "is 1 to 64 letters, digits and `-_.@`"));
        }
        let is_within = |allowed: &Allowance| {
            at.space_path
                .contains(&Scope::Space(allowed.space_path.clone()))
                && !allowed.pattern.trim().is_empty()
        };
        match spec.forge() {
            Some((_, forge))
                if forge.repositories.is_empty() || !forge.repositories.iter().all(is_within) =>
            {
                Err(invalid(
                    "spec.repositories",
                    format!(
                        "needs at least one pattern, each with a space within `{}`",
                        at.space_path
                    ),
                ))
            }
            _ => Ok(name),
        }
    }

    async fn own_connector(&self, actor: &Actor, at: &ConnectorName) -> Result<ConnectorRow> {
        actor.require(Permission::Edit, &at.space_path)?;
        self.connector_at(at).await?.ok_or_else(|| {
            Error::NotFound(format!(
                "`{}` has no connector `{}`",
                at.space_path, at.name
            ))
        })
    }

    pub(crate) async fn connector_at(&self, at: &ConnectorName) -> Result<Option<ConnectorRow>> {
        Ok(self
            .store
            .read()
            .await?
            .connectors(&[key(&at.space_path)])
            .await?
            .into_iter()
            .find(|row| row.name == key(at.name.trim())))
    }
}
