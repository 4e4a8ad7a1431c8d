//! Users, service accounts and their grants.

use aicr_access::{Grant, Permission};
use aicr_settings::SpacePath;
use aicr_store::{Db, Principal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Identity;
use super::sign_in::AGENT;
use crate::actor::{Actor, read_grants};
use crate::audit::{Action, Deed};
use crate::error::{Error, Result, invalid};
use crate::names::{key, plain_login};
use crate::paging::{Page, Paging};
use crate::{audit, schema};

#[derive(Debug, Serialize, JsonSchema)]
pub struct User {
    pub id: i64,
    /// For a service account, `account/name`.
    pub login: String,
    pub email: String,
    pub forge_login: String,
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
    /// Their login on the forge, if it differs, so that they cannot bypass their own pull requests.
    pub forge_login: Option<String>,
    pub is_admin: Option<bool>,
    pub is_disabled: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserQuery {
    /// Those with a grant in this space's account. Without it, everyone, for the administrator.
    #[schemars(with = "Option<schema::Space>")]
    pub space_path: Option<SpacePath>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantInput {
    #[schemars(example = &"reviewer")]
    pub login: String,
    #[schemars(with = "schema::Space")]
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
        let (account, paging, mut db) = (
            query.space_path.map(|space| space.account()),
            Paging::new(query.page, query.limit)?,
            self.store.read().await?,
        );
        let mut users = vec![];
        for principal in db
            .principals(account.as_ref().map(key).as_deref(), paging.window())
            .await?
        {
            let mut user = describe(&mut db, principal).await?;
            user.grants.retain(|grant| {
                account
                    .as_ref()
                    .is_none_or(|account| grant.space_path.account() == *account)
            });
            users.push(user);
        }
        Ok(paging.page(users))
    }

    /// Makes a user, or changes the fields that are given.
    pub async fn save_user(&self, actor: &Actor, input: UserInput) -> Result<User> {
        actor.require_admin("manage users")?;
        let ((account, login), mut db) = (split_login(&input.login)?, self.store.write().await?);
        if input.is_admin == Some(true) && !account.is_empty() {
            return Err(invalid(
                "is_admin",
                "a service account belongs to one account, so it cannot administer the installation",
            ));
        } else if login == AGENT && db.principal(&account, AGENT).await?.is_none() {
            return Err(invalid(
                "login",
                "this name is kept for the account that onboarding makes",
            ));
        }
        db.add_principal(&Principal {
            account,
            login,
            ..Principal::default()
        })
        .await?;
        let old = find(&mut db, &input.login).await?;
        if old.id == actor.id && (input.is_admin == Some(false) || input.is_disabled == Some(true))
        {
            return Err(Error::Conflict(
                "you cannot lock yourself out; ask another administrator".into(),
            ));
        }
        let new = Principal {
            email: input
                .email
                .map_or(old.email, |email| email.trim().to_lowercase()),
            forge_login: input
                .forge_login
                .map_or(old.forge_login, |login| login.trim().to_owned()),
            is_admin: input.is_admin.map_or(old.is_admin, i64::from),
            is_disabled: input.is_disabled.map_or(old.is_disabled, i64::from),
            ..old
        };
        db.update_principal(&new).await?;
        let user = describe(&mut db, new).await?;
        let detail = format!(
            "administrator: {}, disabled: {}",
            user.is_admin, user.is_disabled
        );
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::UserSave,
                space: None,
                subject: &user.login,
                detail: &detail,
            },
        )
        .await?;
        db.commit().await?;
        Ok(user)
    }

    pub async fn set_grants(&self, actor: &Actor, input: GrantInput) -> Result<User> {
        actor.require_admin("manage grants")?;
        let mut db = self.store.write().await?;
        let principal = find(&mut db, &input.login).await?;
        if !principal.account.is_empty() && principal.account != key(input.space_path.account()) {
            return Err(invalid(
                "space_path",
                "a service account holds grants in its own account only",
            ));
        } else if principal.login == AGENT && input.permissions.contains(&Permission::Edit) {
            return Err(invalid("permissions", "the agent's account cannot edit"));
        }
        let names: Vec<&str> = input
            .permissions
            .iter()
            .map(|permission| permission.name())
            .collect();
        db.set_grants(principal.id, &key(&input.space_path), &names)
            .await?;
        let user = describe(&mut db, principal).await?;
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::GrantsSet,
                space: Some(&input.space_path),
                subject: &user.login,
                detail: &names.join(", "),
            },
        )
        .await?;
        db.commit().await?;
        Ok(user)
    }

    /// The accounts that the actor can see into, or the spaces that they were granted.
    pub async fn home_spaces(&self, actor: &Actor) -> Result<Vec<SpacePath>> {
        let granted = actor
            .grants
            .iter()
            .filter(|grant| grant.permission == Permission::View);
        let mut spaces: std::collections::BTreeSet<SpacePath> =
            granted.map(|grant| grant.space_path.clone()).collect();
        let (mut db, mut after) = (self.store.read().await?, String::new());
        while actor.is_admin && spaces.len() < 200 {
            let Some(path) = db.next_path(&after).await? else {
                break;
            };
            let account = path.split('/').next().unwrap_or_default();
            spaces.insert(account.parse()?);
            after = if path == account {
                path.clone()
            } else {
                format!("{account}/\u{10FFFF}")
            };
        }
        Ok(spaces.into_iter().collect())
    }
}

pub(crate) async fn find(db: &mut Db, login: &str) -> Result<Principal> {
    let (account, name) = split_login(login)?;
    db.principal(&account, &name)
        .await?
        .ok_or_else(|| Error::NotFound(format!("there is no user `{login}`")))
}

async fn describe(db: &mut Db, principal: Principal) -> Result<User> {
    let Principal {
        id,
        account,
        login,
        email,
        forge_login,
        is_admin,
        is_disabled,
        ..
    } = principal;
    let (is_service_account, grants) = (!account.is_empty(), read_grants(db.grants(id).await?));
    let login = if is_service_account {
        format!("{account}/{login}")
    } else {
        login
    };
    Ok(User {
        id,
        login,
        email,
        forge_login,
        is_service_account,
        is_admin: is_admin == 1,
        is_disabled: is_disabled == 1,
        grants,
    })
}

/// The account, empty for a person, and the name.
fn split_login(login: &str) -> Result<(String, String)> {
    let login = key(login.trim());
    let (account, name) = match login.split_once('/') {
        Some((account, name)) => (
            key(account
                .parse::<SpacePath>()
                .map_err(|error| invalid("login", error))?),
            name,
        ),
        None => (String::new(), login.as_str()),
    };
    if plain_login(name) == name {
        Ok((account, name.to_owned()))
    } else {
        Err(invalid("login", "is 1 to 64 letters, digits and `-_.@`"))
    }
}
