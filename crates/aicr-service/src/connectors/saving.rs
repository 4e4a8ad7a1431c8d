//! Creating, replacing and editing a connector.

use std::collections::BTreeMap;

use aicr_access::Permission;
use schemars::JsonSchema;
use serde::Deserialize;

use super::clients::Client;
use super::{Connector, ConnectorName, Connectors, Spec, Unsealed};
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::clock::now;
use crate::error::{Error, Result, invalid};
use crate::names::{checked_name, key};
use crate::vault::Secrets;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorInput {
    pub spec: Spec,
    /// Never returned. They are replaced with the rest, so nobody can point a stored secret
    /// elsewhere.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
}

/// What becomes of a connector that has the name already.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Saving {
    /// It stays, and the new one is refused.
    New,
    /// It is replaced, with its secrets.
    Replace,
    /// It is replaced, but keeps each secret that is not given anew.
    Edit,
}

impl Connectors {
    pub async fn save(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        input: ConnectorInput,
        saving: Saving,
    ) -> Result<Connector> {
        let name = check_connector(actor, at, &input.spec)?;
        let space = key(&at.space_path);
        let mut connector = Unsealed {
            spec: input.spec,
            secrets: trimmed(input.secrets),
        };
        let mut db = self.store.write().await?;
        if let Some(old) = db.lock_connector_at(&space, &name).await? {
            match saving {
                Saving::New => return Err(name_in_use(at)),
                Saving::Edit => {
                    keep_secrets(actor, Unsealed::open(&self.vault, &old)?, &mut connector)?
                }
                Saving::Replace => {}
            }
            if connector.spec.forge().is_none() && !db.active_repos_using(old.id).await?.is_empty()
            {
                return Err(Error::Conflict(format!(
                    "repositories use `{name}` as their forge; choose another name"
                )));
            }
            // So that their trouble ends, or begins, with the new token.
            db.try_again_soon(old.id, now()).await?;
        }
        // One that gives no client is refused now, and not at the next review.
        Client::new(&connector)?;
        let row = connector.seal(&self.vault, space, name)?;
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
}

/// Whether the actor may define this connector. Gives its name as it is stored.
pub(super) fn check_connector(actor: &Actor, at: &ConnectorName, spec: &Spec) -> Result<String> {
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

pub(super) fn name_in_use(ConnectorName { space_path, name }: &ConnectorName) -> Error {
    Error::Conflict(format!(
        "`{space_path}` has a connector `{name}` already; edit that, or choose another name"
    ))
}

/// A secret that someone has not seen must not go to another place, or open more to them.
fn keep_secrets(actor: &Actor, old: Unsealed, new: &mut Unsealed) -> Result<()> {
    if old.secrets.contains_key("private_key")
        && new.spec.forge().is_some()
        && !new.secrets.is_empty()
    {
        let message = "must stay empty, since this connector signs in as a GitHub App";
        return Err(invalid("secrets", message));
    }
    let has_other_patterns = match (old.spec.forge(), new.spec.forge()) {
        (Some(old), Some(new)) => old.repositories != new.repositories,
        _ => false,
    };
    let may_keep =
        old.spec.has_destination_of(&new.spec) && (actor.is_admin || !has_other_patterns);
    if may_keep {
        for (name, secret) in old.secrets {
            new.secrets.entry(name).or_insert(secret);
        }
    } else if new.secrets.is_empty() && !old.secrets.is_empty() {
        let message = "must be given again, since this edit changes what the connector reaches";
        return Err(invalid("secrets", message));
    }
    Ok(())
}

/// A form sends its unused fields too, so a blank secret counts as none.
fn trimmed(secrets: Secrets) -> Secrets {
    secrets
        .into_iter()
        .map(|(name, value)| (name, value.trim().to_owned()))
        .filter(|(_, value)| !value.is_empty())
        .collect()
}
