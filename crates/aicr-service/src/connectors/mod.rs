//! Connectors: how a space reaches its models, forges and MCP servers.

mod clients;
mod forge_spec;
mod github_app;
mod lookup;
mod saving;
mod sealing;
mod spec;
mod trial;

use std::sync::Arc;

use aicr_access::Permission;
use aicr_model::Model;
use aicr_settings::SpacePath;
use aicr_store::{ConnectorRow, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::clients::{Client, Clients};
pub(crate) use self::clients::{ForgeClient, not_allowed};
pub(crate) use self::forge_spec::KindSchema;
pub use self::forge_spec::{Allowance, ForgeSpec};
pub use self::saving::{ConnectorInput, Saving};
pub(crate) use self::sealing::Unsealed;
pub use self::spec::Spec;
pub use self::trial::Trial;
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::config::Config;
use crate::error::{Error, Result, invalid};
use crate::names::key;
use crate::vault::Vault;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorName {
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
    clients: Arc<Clients>,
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
        let mut connectors = vec![];
        for row in self.usable_in(&space.clone().into()).await?.rows {
            let mut spec = Unsealed::open(&self.vault, &row)?.spec;
            if !actor.is_admin {
                spec = spec.without_details();
            }
            connectors.push(Connector {
                space_path: row.space,
                name: row.name,
                spec,
            });
        }
        Ok(connectors)
    }

    pub async fn delete(&self, actor: &Actor, at: &ConnectorName) -> Result<()> {
        let row = self.editable(actor, at).await?;
        let mut db = self.store.write().await?;
        if !db.delete_connector(row.id).await? {
            return Err(Error::Conflict(
                "repositories still use this connector; offboard them first".into(),
            ));
        }
        let deed = Deed {
            actor: &actor.login,
            action: Action::ConnectorDelete,
            space: Some(&at.space_path),
            subject: &format!("{}/{}", row.space, row.name),
            detail: "",
        };
        audit::record(&mut db, deed).await?;
        Ok(db.commit().await?)
    }

    pub(crate) async fn connector_at(&self, at: &ConnectorName) -> Result<Option<ConnectorRow>> {
        let space = key(&at.space_path);
        let name = key(at.name.trim());
        Ok(self.store.read().await?.connector_at(&space, &name).await?)
    }

    pub(crate) fn forge_client(&self, row: &ConnectorRow) -> Result<Arc<ForgeClient>> {
        match self.client(row)? {
            Client::Forge(client) => Ok(client),
            _ => Err(invalid(
                "connector_ref",
                format!("`{}` is not a forge connector", row.name),
            )),
        }
    }

    fn client(&self, row: &ConnectorRow) -> Result<Client> {
        self.clients.get(&self.vault, row)
    }

    async fn editable(&self, actor: &Actor, at: &ConnectorName) -> Result<ConnectorRow> {
        let ConnectorName { space_path, name } = at;
        actor.require(Permission::Edit, space_path)?;
        let row = self.connector_at(at).await?;
        row.ok_or_else(|| Error::NotFound(format!("`{space_path}` has no connector `{name}`")))
    }
}
