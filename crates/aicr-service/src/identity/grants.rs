//! Setting and reading grants.

use std::collections::BTreeSet;

use aicr_access::{Grant, Permission};
use aicr_settings::SpacePath;
use aicr_store::{Db, GrantRow, ScopeKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Identity;
use super::built_in::AGENT;
use super::login::find_user;
use super::people::{User, describe};
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::error::{Result, invalid};
use crate::names::key;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantInput {
    #[schemars(example = &"reviewer")]
    pub login: String,
    pub space_path: SpacePath,
    /// All that they hold on this space from now on. A person who may edit may also view.
    pub permissions: Vec<Permission>,
}

impl Identity {
    pub async fn set_grants(&self, actor: &Actor, input: GrantInput) -> Result<User> {
        actor.require_admin("manage grants")?;
        let space = &input.space_path;
        let mut permissions = BTreeSet::from_iter(input.permissions);
        let mut db = self.store.write().await?;
        let principal = find_user(&mut db, &input.login).await?;
        if let Some(account) = &principal.account
            && *account != key(space.account())
        {
            return Err(invalid(
                "space_path",
                "a service account holds grants in its own account only",
            ));
        }
        if principal.login == AGENT && permissions.contains(&Permission::Edit) {
            return Err(invalid("permissions", "the agent's account cannot edit"));
        }
        if !permissions.is_empty() {
            refuse_repository(&mut db, space).await?;
        }
        // Without it they could open no page.
        if principal.account.is_none() && permissions.contains(&Permission::Edit) {
            permissions.insert(Permission::View);
        }
        let names: Vec<&str> = permissions.into_iter().map(Permission::name).collect();
        db.set_grants(principal.id, &key(space), &names).await?;

        let user = describe(&mut db, principal).await?;
        let held = if names.is_empty() {
            "nothing".to_owned()
        } else {
            names.join(", ")
        };
        let deed = Deed {
            actor: &actor.login,
            action: Action::GrantsSet,
            space: Some(space),
            subject: &user.login,
            detail: &format!("{held} on `{space}`"),
        };
        audit::record(&mut db, deed).await?;
        db.commit().await?;
        Ok(user)
    }
}

/// A grant on a repository's path would be on an empty space of that name, and so give nothing.
async fn refuse_repository(db: &mut Db, space: &SpacePath) -> Result<()> {
    let path = key(space);
    let is_in_use = db.count_active_repos(&path).await? > 0
        || !db.settings(ScopeKind::Space, &path, &[]).await?.is_empty();
    if db.repo_at(&path).await?.is_some() && !is_in_use {
        let (parent, _) = path.rsplit_once('/').unwrap_or_default();
        let message = format!("`{space}` is a repository; give the grant on its space, `{parent}`");
        return Err(invalid("space_path", message));
    }
    Ok(())
}

/// A grant that cannot be read grants nothing.
pub(super) fn read_grants(rows: Vec<GrantRow>) -> Vec<Grant> {
    let read = |row: GrantRow| {
        Some(Grant {
            space_path: row.space.parse().ok()?,
            permission: Permission::named(&row.permission)?,
        })
    };
    rows.into_iter().filter_map(read).collect()
}
