//! Who is asking, and whether they may.

use aicr_access::{Grant, Permission};
use aicr_settings::{RepoPath, Scope};
use aicr_store::Principal;

use crate::error::{Error, Result};

/// A signed-in person or service account.
#[derive(Debug, Clone)]
pub struct Actor {
    pub id: i64,
    pub login: String,
    /// The installation's administrator, who may do everything.
    pub is_admin: bool,
    pub grants: Vec<Grant>,
    pub(crate) forge_login: String,
    pub(crate) key_id: i64,
    pub(crate) parent_id: i64,
    pub(crate) is_session: bool,
}

impl Actor {
    pub fn may(&self, permission: Permission, scope: &Scope) -> bool {
        self.is_admin || aicr_access::allows(&self.grants, permission, scope)
    }

    pub(crate) fn require(
        &self,
        permission: Permission,
        scope: &(impl Clone + Into<Scope>),
    ) -> Result<()> {
        let scope = scope.clone().into();
        self.may(permission, &scope).then_some(()).ok_or_else(|| {
            Error::Forbidden(format!("this takes `{permission}` on `{}`", scope.space()))
        })
    }

    pub(crate) fn require_admin(&self, what: &str) -> Result<()> {
        self.is_admin.then_some(()).ok_or_else(|| {
            Error::Forbidden(format!("only the installation's administrator may {what}"))
        })
    }

    /// Whoever may write results is shown what they wrote.
    pub(crate) fn who_may_view(&self, repo: &RepoPath) -> Self {
        let mut actor = self.clone();
        actor.grants.push(Grant {
            space_path: repo.parent(),
            permission: Permission::View,
        });
        actor
    }

    /// The key that they presented, now or to open their session; 0 after OpenID Connect.
    pub(crate) fn presented_key(&self) -> i64 {
        if self.is_session {
            self.parent_id
        } else {
            self.key_id
        }
    }

    pub(crate) fn of(principal: Principal, grants: Vec<(String, String)>) -> Self {
        let Principal {
            id,
            login,
            forge_login,
            is_admin,
            ..
        } = principal;
        Self {
            id,
            login,
            forge_login,
            is_admin: is_admin == 1,
            grants: read_grants(grants),
            key_id: 0,
            parent_id: 0,
            is_session: false,
        }
    }
}

pub(crate) fn read_grants(rows: Vec<(String, String)>) -> Vec<Grant> {
    let grant = |(space, permission): (String, String)| {
        Some(Grant {
            space_path: space.parse().ok()?,
            permission: Permission::named(&permission)?,
        })
    };
    rows.into_iter().filter_map(grant).collect()
}
