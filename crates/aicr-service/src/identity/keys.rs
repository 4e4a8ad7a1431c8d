//! The keys with which people and service accounts sign in.

use aicr_agent::digest;
use aicr_store::{Db, KeyRow, NewKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Identity;
use super::people::find;
use crate::actor::Actor;
use crate::audit;
use crate::audit::{Action, Deed};
use crate::clock::{DAY, now};
use crate::error::{Error, Result, invalid};
use crate::vault::random_token;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Key {
    pub id: i64,
    pub name: String,
    pub created: i64,
    pub expires: i64,
    pub is_revoked: bool,
    /// Given once, when the key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyInput {
    /// Whose key it is; the caller's by default.
    pub login: Option<String>,
    pub name: String,
    /// 90 by default.
    #[schemars(range(min = 1, max = 3650))]
    pub expires_in_days: Option<u16>,
}

impl Identity {
    pub async fn keys(&self, actor: &Actor, login: Option<&str>) -> Result<Vec<Key>> {
        let mut db = self.store.read().await?;
        let owner = key_owner(&mut db, actor, login).await?;
        Ok(db.keys(owner).await?.into_iter().map(Key::from).collect())
    }

    /// Only its hash is stored. It ends with the key that made it, or a leaked key could outlive its
    /// revocation. An administrator's keys are the exception, since nobody else could renew them.
    pub async fn create_key(&self, actor: &Actor, input: KeyInput) -> Result<Key> {
        let (mut db, token) = (
            self.store.write().await?,
            format!("aicr_{}", random_token()?),
        );
        let principal_id = key_owner(&mut db, actor, input.login.as_deref()).await?;
        let days =
            Some(input.expires_in_days.unwrap_or(90)).filter(|days| (1..=3_650).contains(days));
        let expires = now()
            + DAY
                * i64::from(
                    days.ok_or_else(|| invalid("expires_in_days", "must be from 1 to 3650"))?,
                );
        let parent = db
            .lock_key(actor.presented_key())
            .await?
            .filter(|_| !actor.is_admin);
        if parent.as_ref().is_some_and(|parent| parent.is_revoked == 1) {
            return Err(Error::Unauthenticated);
        }
        let (parent_id, expires) = parent.map_or((0, expires), |parent| {
            (parent.id, expires.min(parent.expires))
        });
        let name = aicr_render::text::one_line(&input.name, 100);
        let row = db
            .add_key(&NewKey {
                principal_id,
                hash: &digest(&token),
                name: &name,
                is_session: false,
                parent_id,
                created: now(),
                expires,
            })
            .await?;
        let key = Key {
            token: Some(token),
            ..row
                .ok_or(Error::Internal("a new key was not new".into()))?
                .into()
        };
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::KeyCreate,
                space: None,
                subject: input.login.as_ref().unwrap_or(&actor.login),
                detail: &format!("key {}: {name}", key.id),
            },
        )
        .await?;
        db.commit().await?;
        Ok(key)
    }

    pub async fn revoke_key(&self, actor: &Actor, id: i64) -> Result<()> {
        let mut db = self.store.write().await?;
        let row = db
            .revoke_key(id, (!actor.is_admin).then_some(actor.id))
            .await?
            .ok_or_else(|| Error::NotFound(format!("you have no key {id}")))?;
        let owner = db.login_of(row.principal_id).await?.unwrap_or_default();
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::KeyRevoke,
                space: None,
                subject: &owner,
                detail: &format!("key {id}: {}", row.name),
            },
        )
        .await?;
        Ok(db.commit().await?)
    }
}

impl From<KeyRow> for Key {
    fn from(row: KeyRow) -> Self {
        Self {
            id: row.id,
            name: row.name,
            created: row.created,
            expires: row.expires,
            is_revoked: row.is_revoked == 1,
            token: None,
        }
    }
}

async fn key_owner(db: &mut Db, actor: &Actor, login: Option<&str>) -> Result<i64> {
    let Some(login) = login else {
        return Ok(actor.id);
    };
    actor.require_admin("manage other people's keys")?;
    Ok(find(db, login).await?.id)
}
