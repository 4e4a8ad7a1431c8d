//! The two users that the service makes itself: the administrator, and each account's agent.

use aicr_access::Permission;
use aicr_settings::{RepoPath, SpacePath};
use aicr_store::{Db, NewKey, NewPrincipal};

use super::Identity;
use super::grants::read_grants;
use super::hash::hash;
use super::keys::token_from;
use crate::actor::{Actor, Credential};
use crate::clock::now;
use crate::error::{Error, Result};
use crate::names::key;
use crate::vault::random_token;

const ADMIN: &str = "admin";
pub(super) const AGENT: &str = "aicr_service_account";
/// The last millisecond of the year 9999.
const NEVER: i64 = 253_402_300_799_999;

impl Identity {
    /// Makes the administrator and the first key, which is returned if it was made up here. A
    /// `given` key that was never used before is added at any start, which is the way back in after
    /// a loss.
    pub async fn ensure_admin(&self, given: Option<&str>) -> Result<Option<String>> {
        let mut db = self.store.write().await?;
        let admin = NewPrincipal {
            login: ADMIN,
            is_admin: true,
            ..NewPrincipal::default()
        };
        let is_new = db.add_principal(&admin).await?.is_some();
        let made_up = if is_new && given.is_none() {
            Some(token_from(&random_token()?))
        } else {
            None
        };
        if let Some(token) = given.or(made_up.as_deref()) {
            add_admin_key(&mut db, token).await?;
        }
        db.commit().await?;
        Ok(made_up)
    }

    /// The agent acts as the account's service account, which an administrator may have stopped.
    pub(crate) async fn require_agent(&self, repo: &RepoPath) -> Result<()> {
        let account = &repo.parent().account();
        let mut db = self.store.read().await?;
        let agent = db.principal(Some(&key(account)), AGENT).await?;
        let Some(agent) = agent.filter(|agent| !agent.is_disabled) else {
            return Err(Error::Forbidden(format!(
                "`{AGENT}` is disabled in `{account}`"
            )));
        };
        let grants = read_grants(db.grants(agent.id).await?);
        let agent = Actor::new(agent, grants, Credential::Worker);
        for permission in Permission::OF_AGENT {
            let lacks = |error| Error::Forbidden(format!("`{AGENT}` lacks a grant: {error}"));
            agent.require(permission, repo).map_err(lacks)?;
        }
        Ok(())
    }
}

/// A key that is new also gives the administrator their rights back.
async fn add_admin_key(db: &mut Db, token: &str) -> Result<()> {
    let Some(mut admin) = db.principal(None, ADMIN).await? else {
        return Ok(());
    };
    let key = NewKey {
        principal_id: admin.id,
        hash: &hash(token),
        name: "first key",
        is_session: false,
        parent_id: None,
        created: now(),
        expires: NEVER,
    };
    if db.add_key(&key).await?.is_some() {
        admin.is_admin = true;
        admin.is_disabled = false;
        db.update_principal(&admin).await?;
    }
    Ok(())
}

/// Leaves an agent that exists as it is, with whatever grants an administrator gave it.
pub(crate) async fn ensure_agent(db: &mut Db, account: &SpacePath) -> Result<()> {
    let account = key(account);
    let agent = NewPrincipal {
        account: Some(&account),
        login: AGENT,
        ..NewPrincipal::default()
    };
    if let Some(agent) = db.add_principal(&agent).await? {
        let permissions = Permission::OF_AGENT.map(Permission::name);
        db.set_grants(agent.id, &account, &permissions).await?;
    }
    Ok(())
}
