//! Signing in with a key, and sessions.

use aicr_store::{Db, KeyId, NewKey, PrincipalId};

use super::Identity;
use super::grants::read_grants;
use super::hash::hash;
use crate::actor::{Actor, Credential};
use crate::clock::{DAY, now};
use crate::error::{Error, Result};
use crate::vault::random_token;

const SESSION_LIFE: i64 = DAY / 2;

impl Identity {
    /// The owner of a key.
    pub async fn authenticate(&self, token: &str) -> Result<Actor> {
        let actor = self.owner_of(token).await?;
        match actor.credential {
            Credential::Key(_) => Ok(actor),
            _ => Err(Error::Unauthenticated),
        }
    }

    /// The owner of a session.
    pub async fn resume_session(&self, token: &str) -> Result<Actor> {
        let actor = self.owner_of(token).await?;
        match actor.credential {
            Credential::Session { .. } => Ok(actor),
            _ => Err(Error::Unauthenticated),
        }
    }

    /// A session that ends with its key at the latest.
    pub async fn open_session(&self, key: &str) -> Result<String> {
        let actor = self.authenticate(key.trim()).await?;
        self.admit_write(&actor)?;
        let mut db = self.store.write().await?;
        let token = add_session(&mut db, actor.id, actor.presented_key()).await?;
        db.commit().await?;
        Ok(token)
    }

    pub async fn close_session(&self, actor: &Actor) -> Result<()> {
        let Some(id) = actor.session() else {
            return Ok(());
        };
        let mut db = self.store.write().await?;
        if let Some(session) = db.lock_key(id).await? {
            db.revoke_key(&session).await?;
        }
        Ok(db.commit().await?)
    }

    /// Counts a request that is not a plain read, and refuses it past the limit.
    pub fn admit_write(&self, actor: &Actor) -> Result<()> {
        self.write_rate.admit(actor)
    }

    async fn owner_of(&self, token: &str) -> Result<Actor> {
        let mut db = self.store.read().await?;
        let signed_in = db.sign_in(&hash(token), now()).await?;
        let signed_in = signed_in.ok_or(Error::Unauthenticated)?;
        let credential = if signed_in.is_session {
            Credential::Session {
                id: signed_in.key_id,
                opened_with: signed_in.parent_id,
            }
        } else {
            Credential::Key(signed_in.key_id)
        };
        let grants = read_grants(signed_in.grants);
        Ok(Actor::new(signed_in.principal, grants, credential))
    }
}

/// Gives the session's token.
pub(super) async fn add_session(
    db: &mut Db,
    owner: PrincipalId,
    opened_with: Option<KeyId>,
) -> Result<String> {
    let token = random_token()?;
    let session = NewKey {
        principal_id: owner,
        hash: &hash(&token),
        name: "",
        is_session: true,
        parent_id: opened_with,
        created: now(),
        expires: now() + SESSION_LIFE,
    };
    db.add_key(&session).await?;
    Ok(token)
}
