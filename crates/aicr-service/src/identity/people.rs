//! Users, service accounts and their grants.

use aicr_access::{Grant, Permission};
use aicr_settings::SpacePath;
use aicr_store::{Db, NewPrincipal, Principal, PrincipalId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Identity;
use super::built_in::AGENT;
use super::grants::read_grants;
use super::login::{Login, find_user};
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::error::{Error, Result, invalid};
use crate::names::key;
use crate::paging::{Page, Paging};

#[derive(Debug, Serialize, JsonSchema)]
pub struct User {
    #[schemars(with = "i64")]
    pub id: PrincipalId,
    /// For a service account, `account/name`.
    pub login: String,
    pub email: String,
    pub forge_login: String,
    /// Set where they chose `forge_login` themselves. It counts once an administrator saves it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_forge_login_unconfirmed: bool,
    pub is_service_account: bool,
    pub is_admin: bool,
    pub is_disabled: bool,
    pub grants: Vec<Grant>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserInput {
    /// A person's login, or `account/name` for a service account.
    #[schemars(example = &"reviewer")]
    pub login: String,
    /// Lets its verified owner sign in as this user through OpenID Connect.
    pub email: Option<String>,
    /// Their login on the forge. Without it they cannot bypass a check, since it might be their
    /// own.
    pub forge_login: Option<String>,
    pub is_admin: Option<bool>,
    pub is_disabled: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserQuery {
    /// Those with a grant in this space's account. Without it, everyone, for the administrator.
    pub space_path: Option<SpacePath>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantInput {
    #[schemars(example = &"reviewer")]
    pub login: String,
    pub space_path: SpacePath,
    /// All that they hold on this space from now on.
    pub permissions: Vec<Permission>,
}

impl Identity {
    pub async fn users(&self, actor: &Actor, query: UserQuery) -> Result<Page<User>> {
        match &query.space_path {
            Some(space) => actor.require(Permission::ViewUsers, space)?,
            None => actor.require_admin("list everyone")?,
        }
        let paging = Paging::new(query.page, query.limit)?;
        let account = query.space_path.map(|space| key(space.account()));
        let mut db = self.store.read().await?;
        let mut users = vec![];
        for principal in db.principals(account.as_deref(), paging.window()).await? {
            let mut user = describe(&mut db, principal).await?;
            if let Some(account) = &account {
                user.grants
                    .retain(|grant| key(grant.space_path.account()) == *account);
            }
            users.push(user);
        }
        Ok(paging.page(users))
    }

    /// Makes a user, or changes the fields that are given.
    pub async fn save_user(&self, actor: &Actor, input: UserInput) -> Result<User> {
        actor.require_admin("manage users")?;
        let mut db = self.store.write().await?;
        let mut principal = find_or_add(&mut db, &input).await?;
        let locks_out = input.is_admin == Some(false) || input.is_disabled == Some(true);
        if locks_out && principal.id == actor.id {
            return Err(Error::Conflict(
                "you cannot lock yourself out; ask another administrator".into(),
            ));
        }
        input.apply_to(&mut principal);
        db.update_principal(&principal).await?;

        let user = describe(&mut db, principal).await?;
        let mut detail = format!(
            "administrator: {}, disabled: {}",
            user.is_admin, user.is_disabled
        );
        if input.forge_login.is_some() {
            detail += &format!(", forge login: `{}`", user.forge_login);
        }
        let deed = Deed {
            actor: &actor.login,
            action: Action::UserSave,
            space: None,
            subject: &user.login,
            detail: &detail,
        };
        audit::record(&mut db, deed).await?;
        db.commit().await?;
        Ok(user)
    }

    pub async fn set_grants(&self, actor: &Actor, input: GrantInput) -> Result<User> {
        actor.require_admin("manage grants")?;
        let space = &input.space_path;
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
        if principal.login == AGENT && input.permissions.contains(&Permission::Edit) {
            return Err(invalid("permissions", "the agent's account cannot edit"));
        }
        let names: Vec<&str> = input
            .permissions
            .into_iter()
            .map(Permission::name)
            .collect();
        db.set_grants(principal.id, &key(space), &names).await?;

        let user = describe(&mut db, principal).await?;
        let deed = Deed {
            actor: &actor.login,
            action: Action::GrantsSet,
            space: Some(space),
            subject: &user.login,
            detail: &names.join(", "),
        };
        audit::record(&mut db, deed).await?;
        db.commit().await?;
        Ok(user)
    }
}

impl UserInput {
    /// A text that is blank clears its field.
    fn apply_to(&self, principal: &mut Principal) {
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        if let Some(email) = &self.email {
            principal.email = filled(&email.to_lowercase());
        }
        if let Some(forge_login) = &self.forge_login {
            principal.forge_login = filled(forge_login);
            principal.is_forge_login_confirmed = principal.forge_login.is_some();
        }
        if let Some(is_admin) = self.is_admin {
            principal.is_admin = is_admin;
        }
        if let Some(is_disabled) = self.is_disabled {
            principal.is_disabled = is_disabled;
        }
    }
}

async fn find_or_add(db: &mut Db, input: &UserInput) -> Result<Principal> {
    let login = Login::parse(&input.login)?;
    if input.is_admin == Some(true) && login.account.is_some() {
        return Err(invalid(
            "is_admin",
            "a service account belongs to one account, so it cannot administer the installation",
        ));
    }
    if login.name == AGENT && login.look_up(db).await?.is_none() {
        return Err(invalid(
            "login",
            "this name is kept for the account that onboarding makes",
        ));
    }
    let new = NewPrincipal {
        account: login.account.as_deref(),
        login: &login.name,
        ..NewPrincipal::default()
    };
    db.add_principal(&new).await?;
    find_user(db, &input.login).await
}

async fn describe(db: &mut Db, principal: Principal) -> Result<User> {
    let login = match &principal.account {
        Some(account) => format!("{account}/{}", principal.login),
        None => principal.login,
    };
    let is_forge_login_unconfirmed =
        principal.forge_login.is_some() && !principal.is_forge_login_confirmed;
    Ok(User {
        id: principal.id,
        login,
        email: principal.email.unwrap_or_default(),
        forge_login: principal.forge_login.unwrap_or_default(),
        is_forge_login_unconfirmed,
        is_service_account: principal.account.is_some(),
        is_admin: principal.is_admin,
        is_disabled: principal.is_disabled,
        grants: read_grants(db.grants(principal.id).await?),
    })
}
