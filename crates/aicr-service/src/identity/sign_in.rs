//! Signing in, with a key or through OpenID Connect.

use aicr_access::Permission;
use aicr_agent::digest;
use aicr_settings::SpacePath;
use aicr_store::{Db, NewKey, Principal};

use super::Identity;
use crate::actor::Actor;
use crate::clock::{DAY, now};
use crate::error::{Error, Result};
use crate::names::{key, plain_login};
use crate::vault::random_token;

pub(crate) const AGENT: &str = "aicr_service_account";
const SESSION_LIFE: i64 = DAY / 2;

/// Someone as an OpenID Connect provider vouches for them.
pub struct OpenIdUser {
    pub issuer: String,
    pub subject: String,
    pub username: String,
    pub verified_email: Option<String>,
}

impl Identity {
    /// The owner of a key.
    pub async fn authenticate(&self, token: &str) -> Result<Actor> {
        Some(self.sign_in(token).await?)
            .filter(|actor| !actor.is_session)
            .ok_or(Error::Unauthenticated)
    }

    /// The owner of a session.
    pub async fn resume_session(&self, token: &str) -> Result<Actor> {
        Some(self.sign_in(token).await?)
            .filter(|actor| actor.is_session)
            .ok_or(Error::Unauthenticated)
    }

    async fn sign_in(&self, token: &str) -> Result<Actor> {
        let rows = self
            .store
            .read()
            .await?
            .sign_in(&digest(token), now())
            .await?;
        let grants = rows
            .iter()
            .map(|row| (row.space.clone(), row.permission.clone()))
            .collect();
        let row = rows.into_iter().next().ok_or(Error::Unauthenticated)?;
        Ok(Actor {
            key_id: row.key_id,
            parent_id: row.parent_id,
            is_session: row.is_session == 1,
            ..Actor::of(row.principal, grants)
        })
    }

    /// A session that ends with its key at the latest.
    pub async fn open_session(&self, key: &str) -> Result<String> {
        let actor = self.authenticate(key.trim()).await?;
        self.admit_write(&actor)?;
        new_session(self.store.write().await?, actor.id, actor.key_id).await
    }

    /// Someone new gets an account with no grants, unless an administrator made one for their address.
    pub async fn open_session_for(&self, identity: &OpenIdUser) -> Result<String> {
        let (subject, email) = (
            format!("{} {}", identity.issuer, identity.subject),
            identity
                .verified_email
                .as_deref()
                .unwrap_or_default()
                .to_lowercase(),
        );
        let mut db = self.store.write().await?;
        let mut person = db
            .person_for(&subject, &email)
            .await?
            .map(|person| Principal {
                subject: subject.clone(),
                ..person
            });
        if person.is_none() {
            // People may choose their username, so it never takes a login that could be meant for another.
            let name = plain_login(&identity.username);
            let (login, forge_login) = (
                format!("{name}-{}", digest(&subject).split_at(6).0),
                identity.username.clone(),
            );
            person = db
                .add_principal(&Principal {
                    login,
                    email,
                    forge_login,
                    subject,
                    ..Principal::default()
                })
                .await?;
        }
        let person = person
            .filter(|person| person.is_disabled == 0)
            .ok_or(Error::Forbidden("this account is disabled".into()))?;
        db.update_principal(&person).await?;
        new_session(db, person.id, 0).await
    }

    pub async fn close_session(&self, actor: &Actor) -> Result<()> {
        let mut db = self.store.write().await?;
        db.revoke_key(actor.key_id, Some(actor.id)).await?;
        Ok(db.commit().await?)
    }

    /// Makes the administrator and the first key, which is returned if it was made up here. A `given`
    /// key that was never used before is added at any start, which is the way back in after a loss.
    pub async fn ensure_admin(&self, given: Option<&str>) -> Result<Option<String>> {
        let mut db = self.store.write().await?;
        let is_new = db
            .add_principal(&Principal {
                login: "admin".into(),
                is_admin: 1,
                ..Principal::default()
            })
            .await?
            .is_some();
        let made = if is_new && given.is_none() {
            Some(format!("aicr_{}", random_token()?))
        } else {
            None
        };
        if let Some(token) = given.or(made.as_deref())
            && let Some(admin) = db.principal("", "admin").await?
        {
            let key = NewKey {
                principal_id: admin.id,
                hash: &digest(token),
                name: "first key",
                is_session: false,
                parent_id: 0,
                created: now(),
                expires: NEVER,
            };
            if db.add_key(&key).await?.is_some() {
                db.update_principal(&Principal {
                    is_admin: 1,
                    is_disabled: 0,
                    ..admin
                })
                .await?;
            }
        }
        db.commit().await?;
        Ok(made)
    }

    /// The service account that the agent acts as in `account`.
    pub(crate) async fn agent_of(&self, account: &SpacePath) -> Result<Actor> {
        let mut db = self.store.read().await?;
        let agent = db
            .principal(&key(account), AGENT)
            .await?
            .filter(|agent| agent.is_disabled == 0);
        let agent = agent
            .ok_or_else(|| Error::Forbidden(format!("`{AGENT}` is disabled in `{account}`")))?;
        let grants = db.grants(agent.id).await?;
        Ok(Actor::of(agent, grants))
    }
}

/// The last millisecond of the year 9999.
pub(crate) const NEVER: i64 = 253_402_300_799_999;

pub(crate) async fn ensure_agent(db: &mut Db, account: &SpacePath) -> Result<()> {
    if let Some(agent) = db
        .add_principal(&Principal {
            account: key(account),
            login: AGENT.into(),
            ..Principal::default()
        })
        .await?
    {
        db.set_grants(
            agent.id,
            &agent.account,
            &Permission::OF_AGENT.map(Permission::name),
        )
        .await?;
    }
    Ok(())
}

async fn new_session(mut db: Db, principal_id: i64, key_id: i64) -> Result<String> {
    let token = random_token()?;
    db.add_key(&NewKey {
        principal_id,
        hash: &digest(&token),
        name: "",
        is_session: true,
        parent_id: key_id,
        created: now(),
        expires: now() + SESSION_LIFE,
    })
    .await?;
    db.commit().await?;
    Ok(token)
}
