//! The keys with which people and service accounts sign in.

use aicr_render::text::one_line;
use aicr_store::{Db, KeyId, KeyRow, NewKey, PrincipalId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Identity;
use super::hash::hash;
use super::login::find_user;
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::clock::{DAY, now};
use crate::error::{Error, Result, invalid};

const DEFAULT_DAYS: u16 = 90;
const MAX_DAYS: u16 = 3_650;
const MAX_KEY_NAME_CHARS: usize = 100;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Key {
    #[schemars(with = "i64")]
    pub id: KeyId,
    pub name: String,
    pub created: i64,
    pub expires: i64,
    pub is_revoked: bool,
    /// The key that it was made with, and ends with.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i64>")]
    pub parent_id: Option<KeyId>,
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
    #[schemars(range(min = 1, max = MAX_DAYS))]
    pub expires_in_days: Option<u16>,
}

impl Identity {
    pub async fn keys(&self, actor: &Actor, login: Option<&str>) -> Result<Vec<Key>> {
        let mut db = self.store.read().await?;
        let owner = key_owner(&mut db, actor, login).await?;
        Ok(db.keys(owner).await?.into_iter().map(Key::from).collect())
    }

    /// Its token is made from `secret`, which nobody may be able to guess, and only the token's hash
    /// is stored. The same secret gives the same key, so a request that is sent twice makes one.
    pub async fn create_key(&self, actor: &Actor, input: KeyInput, secret: &str) -> Result<Key> {
        let token = token_from(secret);
        let mut db = self.store.write().await?;
        let owner = key_owner(&mut db, actor, input.login.as_deref()).await?;
        let days = input.expires_in_days.unwrap_or(DEFAULT_DAYS);
        if !(1..=MAX_DAYS).contains(&days) {
            return Err(invalid(
                "expires_in_days",
                format!("must be from 1 to {MAX_DAYS}"),
            ));
        }
        let mut expires = now() + DAY * i64::from(days);
        let parent = lock_parent(&mut db, actor).await?;
        if let Some(parent) = &parent {
            expires = expires.min(parent.expires);
        }

        let new = NewKey {
            principal_id: owner,
            hash: &hash(&token),
            name: &one_line(&input.name, MAX_KEY_NAME_CHARS),
            is_session: false,
            parent_id: parent.map(|parent| parent.id),
            created: now(),
            expires,
        };
        let Some(row) = db.add_key(&new).await? else {
            return made_before(&mut db, token).await;
        };
        let owner = input.login.as_ref().unwrap_or(&actor.login);
        audit_key(&mut db, actor, Action::KeyCreate, owner, &row).await?;
        db.commit().await?;
        Ok(Key {
            token: Some(token),
            ..row.into()
        })
    }

    /// Also revokes the keys and sessions that were made with it.
    pub async fn revoke_key(&self, actor: &Actor, id: i64) -> Result<()> {
        let mut db = self.store.write().await?;
        let row = lock_own_key(&mut db, actor, id).await?;
        let had_admin = db.can_an_admin_sign_in(now()).await?;
        db.revoke_key(&row).await?;
        if had_admin && !db.can_an_admin_sign_in(now()).await? {
            return Err(Error::Conflict(
                "no administrator could sign in without this key; create another first, or rotate it"
                    .into(),
            ));
        }
        let owner = db.login_of(row.principal_id).await?.unwrap_or_default();
        audit_key(&mut db, actor, Action::KeyRevoke, &owner, &row).await?;
        Ok(db.commit().await?)
    }

    /// Gives a key a new token, made as for [`Identity::create_key`]. The key stays the same one,
    /// so revoking it also stops someone who has rotated it after a leak.
    pub async fn rotate_key(&self, actor: &Actor, id: i64, secret: &str) -> Result<Key> {
        let token = token_from(secret);
        let mut db = self.store.write().await?;
        let row = lock_own_key(&mut db, actor, id).await?;
        if db.key_with_hash(&hash(&token)).await?.is_some() {
            return made_before(&mut db, token).await;
        }
        if row.is_session || row.is_revoked || row.expires <= now() {
            return Err(Error::Conflict(
                "this key has ended; create a new one".into(),
            ));
        }
        // Otherwise a key could get itself the longer life of another.
        if let Some(own) = actor.presented_key().filter(|_| !actor.is_admin)
            && ![Some(row.id), row.parent_id].contains(&Some(own))
        {
            let message = "a key can rotate only itself and the keys that were made with it";
            return Err(Error::Forbidden(message.into()));
        }
        db.rotate_key(row.id, &hash(&token), actor.session())
            .await?;
        retire_token(&mut db, &row).await?;
        let owner = db.login_of(row.principal_id).await?.unwrap_or_default();
        audit_key(&mut db, actor, Action::KeyRotate, &owner, &row).await?;
        db.commit().await?;
        Ok(Key {
            token: Some(token),
            ..row.into()
        })
    }
}

impl From<KeyRow> for Key {
    fn from(row: KeyRow) -> Self {
        Self {
            id: row.id,
            name: row.name,
            created: row.created,
            expires: row.expires,
            is_revoked: row.is_revoked,
            parent_id: row.parent_id,
            token: None,
        }
    }
}

pub(super) fn token_from(secret: &str) -> String {
    format!("aicr_{secret}")
}

async fn made_before(db: &mut Db, token: String) -> Result<Key> {
    match db.key_with_hash(&hash(&token)).await? {
        Some(row) if !row.is_revoked => Ok(Key {
            token: Some(token),
            ..row.into()
        }),
        _ => Err(Error::Conflict(
            "that key was made already, and no longer works".into(),
        )),
    }
}

/// Keeps the old token on record as revoked, or `AICR_ADMIN_TOKEN` would bring it back at a restart.
async fn retire_token(db: &mut Db, key: &KeyRow) -> Result<()> {
    let old = NewKey {
        principal_id: key.principal_id,
        hash: &key.hash,
        name: &format!("{}, before it was rotated", key.name),
        is_session: false,
        parent_id: None,
        created: key.created,
        expires: key.expires,
    };
    if let Some(old) = db.add_key(&old).await? {
        db.revoke_key(&old).await?;
    }
    Ok(())
}

/// An administrator may have anyone's.
async fn lock_own_key(db: &mut Db, actor: &Actor, id: i64) -> Result<KeyRow> {
    let row = db.lock_key(KeyId(id)).await?;
    let row = row.filter(|row| actor.is_admin || row.principal_id == actor.id);
    row.ok_or_else(|| Error::NotFound(format!("you have no key {id}")))
}

async fn key_owner(db: &mut Db, actor: &Actor, login: Option<&str>) -> Result<PrincipalId> {
    let Some(login) = login else {
        return Ok(actor.id);
    };
    actor.require_admin("manage other people's keys")?;
    Ok(find_user(db, login).await?.id)
}

/// A new key ends with the key that made it, or a leaked key could outlive its revocation. The keys
/// that an administrator makes are the exception, since nobody else could renew them.
async fn lock_parent(db: &mut Db, actor: &Actor) -> Result<Option<KeyRow>> {
    let Some(id) = actor.presented_key().filter(|_| !actor.is_admin) else {
        return Ok(None);
    };
    match db.lock_key(id).await? {
        Some(parent) if parent.is_revoked => Err(Error::Unauthenticated),
        parent => Ok(parent),
    }
}

async fn audit_key(
    db: &mut Db,
    actor: &Actor,
    action: Action,
    owner: &str,
    key: &KeyRow,
) -> Result<()> {
    let deed = Deed {
        actor: &actor.login,
        action,
        space: None,
        subject: owner,
        detail: &format!("key {}: {}", key.id, key.name),
    };
    audit::record(db, deed).await
}
