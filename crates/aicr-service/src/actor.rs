//! Who is asking, and whether they may.

use aicr_access::{Grant, Permission};
use aicr_settings::Scope;
use aicr_store::{KeyId, Principal, PrincipalId};

use crate::error::{Error, Result};

/// A signed-in person or service account.
#[derive(Debug, Clone)]
pub struct Actor {
    pub id: PrincipalId,
    pub login: String,
    /// The installation's administrator, who may do everything.
    pub is_admin: bool,
    pub grants: Vec<Grant>,
    known_forge_login: Option<String>,
    pub(crate) credential: Credential,
}

/// How an actor proved who they are.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Credential {
    Key(KeyId),
    Session {
        id: KeyId,
        /// `None` after OpenID Connect.
        opened_with: Option<KeyId>,
    },
    /// The worker acts as the agent's service account, and has nothing to prove.
    Worker,
}

impl Actor {
    pub(crate) fn new(principal: Principal, grants: Vec<Grant>, credential: Credential) -> Self {
        let known_forge_login = if principal.is_forge_login_confirmed {
            principal.forge_login
        } else {
            None
        };
        Self {
            id: principal.id,
            login: principal.login,
            is_admin: principal.is_admin,
            grants,
            known_forge_login,
            credential,
        }
    }

    /// Their login on the forge, if an administrator has stated it. Their login here says nothing
    /// about who they are there.
    pub fn known_forge_login(&self) -> Option<&str> {
        self.known_forge_login.as_deref()
    }

    pub fn may(&self, permission: Permission, scope: &Scope) -> bool {
        self.is_admin || aicr_access::allows(&self.grants, permission, scope)
    }

    pub(crate) fn require(
        &self,
        permission: Permission,
        scope: &(impl Clone + Into<Scope>),
    ) -> Result<()> {
        let scope = scope.clone().into();
        if self.may(permission, &scope) {
            return Ok(());
        }
        let space = scope.space();
        Err(Error::Forbidden(format!(
            "this takes `{permission}` on `{space}`"
        )))
    }

    pub(crate) fn require_admin(&self, deed: &str) -> Result<()> {
        if self.is_admin {
            return Ok(());
        }
        Err(Error::Forbidden(format!(
            "only the installation's administrator may {deed}"
        )))
    }

    pub(crate) fn session(&self) -> Option<KeyId> {
        match self.credential {
            Credential::Session { id, .. } => Some(id),
            Credential::Key(_) | Credential::Worker => None,
        }
    }

    /// The key that they presented, now or to open their session.
    pub(crate) fn presented_key(&self) -> Option<KeyId> {
        match self.credential {
            Credential::Key(id) => Some(id),
            Credential::Session { opened_with, .. } => opened_with,
            Credential::Worker => None,
        }
    }
}
