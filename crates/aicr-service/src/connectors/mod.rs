//! Connectors: how a space reaches its models, forges and MCP servers.

mod clients;
mod forge_spec;
mod github_app;
mod lookup;
mod sealing;
mod spec;
mod trial;

use std::collections::BTreeMap;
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
pub(crate) use self::sealing::Unsealed;
pub use self::spec::Spec;
pub use self::trial::Trial;
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::config::Config;
use crate::error::{Error, Result, invalid};
use crate::names::{checked_name, key};
use crate::vault::{Secrets, Vault};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorInput {
    pub spec: Spec,
    /// Never returned. They are replaced with the rest, so nobody can point a stored secret
    /// elsewhere.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
}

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

    pub async fn save(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        input: ConnectorInput,
    ) -> Result<Connector> {
        let name = check_connector(actor, at, &input.spec)?;
        let connector = Unsealed {
            spec: input.spec,
            secrets: trimmed(input.secrets),
        };
        // One that gives no client is refused now, and not at the next review.
        Client::new(&connector)?;
        let row = connector.seal(&self.vault, key(&at.space_path), name)?;

        let mut db = self.store.write().await?;
        db.save_connector(&row).await?;
        let deed = Deed {
            actor: &actor.login,
            action: Action::ConnectorSave,
            space: Some(&at.space_path),
            subject: &format!("{}/{}", row.space, row.name),
            detail: &connector.spec.clone().without_details().summary(),
        };
        audit::record(&mut db, deed).await?;
        db.commit().await?;
        Ok(Connector {
            space_path: row.space,
            name: row.name,
            spec: connector.spec,
        })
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

/// Whether the actor may define this connector. Gives its name as it is stored.
fn check_connector(actor: &Actor, at: &ConnectorName, spec: &Spec) -> Result<String> {
    actor.require(Permission::Edit, &at.space_path)?;
    if spec.is_privileged() {
        actor.require_admin("define a connector that runs a command or names its own address")?;
    }
    let name = checked_name(at.name.trim(), "name")?;
    if let Some(forge) = spec.forge() {
        forge.check_within(&at.space_path)?;
    }
    Ok(name)
}

/// A form sends its unused fields too, so a blank secret counts as none.
fn trimmed(secrets: Secrets) -> Secrets {
    secrets
        .into_iter()
        .map(|(name, value)| (name, value.trim().to_owned()))
        .filter(|(_, value)| !value.is_empty())
        .collect()
}
