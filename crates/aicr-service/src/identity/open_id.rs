//! Signing in on the word of an OpenID Connect provider.

use aicr_store::NewPrincipal;

use super::Identity;
use super::hash::hash;
use super::sign_in::add_session;
use crate::error::{Error, Result};
use crate::names::{MAX_NAME_CHARS, plain_name};

/// Someone as an OpenID Connect provider vouches for them.
pub struct OpenIdUser {
    pub issuer: String,
    pub subject: String,
    /// They may have chosen it themselves, so it proves nothing.
    pub username: String,
    pub verified_email: Option<String>,
}

impl Identity {
    /// Someone new gets an account with no grants, unless an administrator made one for their
    /// address.
    pub async fn open_session_for(&self, user: &OpenIdUser) -> Result<String> {
        let subject = format!("{} {}", user.issuer, user.subject);
        let email = user.verified_email.as_deref().map(str::to_lowercase);
        let mut db = self.store.write().await?;
        let mut person = db.person_for(&subject, email.as_deref()).await?;
        if person.is_none() {
            let newcomer = NewPrincipal {
                login: &new_login(&user.username, &subject),
                email: email.as_deref(),
                subject: Some(&subject),
                ..NewPrincipal::default()
            };
            person = db.add_principal(&newcomer).await?;
        }
        let Some(mut person) = person.filter(|person| !person.is_disabled) else {
            return Err(Error::Forbidden("this account is disabled".into()));
        };
        if person.subject.is_none() {
            person.subject = Some(subject);
            db.update_principal(&person).await?;
        }
        let token = add_session(&mut db, person.id, None).await?;
        db.commit().await?;
        Ok(token)
    }
}

/// The suffix keeps a chosen username from taking a login that could be meant for someone else.
fn new_login(username: &str, subject: &str) -> String {
    let suffix = login_suffix(subject);
    let mut name = plain_name(username);
    name.truncate(MAX_NAME_CHARS - suffix.len());
    name + &suffix
}

/// How the login ends of someone whose account was made when they signed in as `subject`.
pub(crate) fn login_suffix(subject: &str) -> String {
    format!("-{:.6}", hash(subject))
}
