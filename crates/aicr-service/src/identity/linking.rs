//! Tying a user whom an administrator has made to someone who signs in through OpenID Connect.

use aicr_store::{Db, Principal};

use super::login::find_user;
use crate::actor::Actor;
use crate::error::{Error, Result, invalid};

/// Only one user with an address is ever signed in by it.
pub(super) async fn refuse_email_in_use(db: &mut Db, principal: &Principal) -> Result<()> {
    let Some(email) = principal
        .email
        .as_ref()
        .filter(|_| principal.subject.is_none())
    else {
        return Ok(());
    };
    let mut others = db.people_with_email(email).await?.into_iter();
    let Some(other) = others.find(|it| it.id != principal.id) else {
        return Ok(());
    };
    let advice = match other.subject {
        Some(_) => "has signed in with this address already; give them the grants, or link them",
        None => "has this address already",
    };
    Err(Error::Conflict(format!("`{}` {advice}", other.login)))
}

/// The administrator's word ties the two, so it needs no address that the provider has verified.
pub(super) async fn take_over_sign_in(
    db: &mut Db,
    actor: &Actor,
    person: &mut Principal,
    login: &str,
) -> Result<()> {
    let mut other = find_user(db, login).await?;
    if person.account.is_some() || person.subject.is_some() || person.is_disabled {
        let message = "only an enabled person who has never used OpenID Connect can be linked";
        return Err(invalid("link", message));
    }
    if other.subject.is_none() || other.is_disabled || other.id == actor.id {
        let message =
            "must be someone else who has signed in through OpenID Connect, and is enabled";
        return Err(invalid("link", message));
    }
    person.subject = other.subject.take();
    person.is_admin |= other.is_admin;
    if person.forge_login.is_none() {
        person.forge_login.clone_from(&other.forge_login);
        person.is_forge_login_confirmed = other.is_forge_login_confirmed;
    }
    other.email = None;
    other.is_disabled = true;
    db.update_principal(&other).await?;
    Ok(db.copy_grants(other.id, person.id).await?)
}
