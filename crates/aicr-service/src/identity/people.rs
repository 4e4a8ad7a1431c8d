//! Users and service accounts.

use aicr_access::{Grant, Permission};
use aicr_settings::SpacePath;
use aicr_store::{Db, NewPrincipal, Principal, PrincipalId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Identity;
use super::built_in::AGENT;
use super::grants::read_grants;
use super::linking::{refuse_email_in_use, take_over_sign_in};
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
    /// Whether they have signed in through OpenID Connect.
    pub has_open_id: bool,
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
    /// The login that this person got when they signed in through OpenID Connect. From now on they
    /// sign in as `login`, with the rights of both, and the other user is disabled.
    pub link: Option<String>,
    pub is_admin: Option<bool>,
    pub is_disabled: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserQuery {
    /// Those with a grant in this space's account. Without it, everyone, for the administrator.
    pub space_path: Option<SpacePath>,
    /// Part of a login, an e-mail address or a login on the forge, in any case.
    pub query: Option<String>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

impl User {
    /// Whether it is an agent that cannot review everywhere in its account.
    pub fn stops_reviews(&self) -> bool {
        let holds = |permission: &Permission| {
            let mut held = self.grants.iter().filter(|it| it.permission == *permission);
            held.any(|it| it.space_path == it.space_path.account())
        };
        self.is_agent() && (self.is_disabled || !Permission::OF_AGENT.iter().all(holds))
    }

    /// Whether it is the service account that an account's reviews are made as.
    pub fn is_agent(&self) -> bool {
        self.login
            .split_once('/')
            .is_some_and(|(_, name)| name == AGENT)
    }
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
        let part = query.query.as_deref().map(str::trim);
        for principal in db
            .principals(account.as_deref(), part, paging.window())
            .await?
        {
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
        let before = principal.clone();
        input.apply_to(&mut principal);
        let mut changes = changes_between(&before, &principal);
        if let Some(other) = &input.link {
            take_over_sign_in(&mut db, actor, &mut principal, other).await?;
            changes.push(format!(
                "signs in as `{}` did, with their rights",
                other.trim()
            ));
        }
        if principal.email != before.email {
            refuse_email_in_use(&mut db, &principal).await?;
        }
        db.update_principal(&principal).await?;

        let user = describe(&mut db, principal).await?;
        let state = format!(
            "administrator: {}, disabled: {}",
            user.is_admin, user.is_disabled
        );
        let detail = [vec![state], changes].concat().join(", ");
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

fn changes_between(before: &Principal, after: &Principal) -> Vec<String> {
    let fields = [
        ("e-mail address", &before.email, &after.email),
        ("forge login", &before.forge_login, &after.forge_login),
    ];
    let shown = |text: &Option<String>| text.as_ref().map_or("none".into(), |it| format!("`{it}`"));
    let mut changes = vec![];
    for (name, old, new) in fields {
        if old != new {
            changes.push(format!("{name}: {} (was {})", shown(new), shown(old)));
        }
    }
    if after.is_forge_login_confirmed
        && !before.is_forge_login_confirmed
        && before.forge_login == after.forge_login
    {
        changes.push(format!(
            "forge login: {} (confirmed)",
            shown(&after.forge_login)
        ));
    }
    changes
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

pub(super) async fn describe(db: &mut Db, principal: Principal) -> Result<User> {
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
        has_open_id: principal.subject.is_some(),
        is_service_account: principal.account.is_some(),
        is_admin: principal.is_admin,
        is_disabled: principal.is_disabled,
        grants: read_grants(db.grants(principal.id).await?),
    })
}
