//! How a user is named in a request.

use aicr_settings::SpacePath;
use aicr_store::{Db, Principal};

use crate::error::{Error, Result, invalid};
use crate::names::{checked_name, key};

/// `name` for a person, or `account/name` for a service account.
pub(super) struct Login {
    pub account: Option<String>,
    pub name: String,
}

impl Login {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let Some((account, name)) = text.split_once('/') else {
            return Ok(Self {
                account: None,
                name: checked_name(text, "login")?,
            });
        };
        let account: SpacePath = account.parse().map_err(|error| invalid("login", error))?;
        Ok(Self {
            account: Some(key(account)),
            name: checked_name(name, "login")?,
        })
    }

    pub async fn look_up(&self, db: &mut Db) -> Result<Option<Principal>> {
        Ok(db.principal(self.account.as_deref(), &self.name).await?)
    }
}

pub(super) async fn find_user(db: &mut Db, login: &str) -> Result<Principal> {
    let user = Login::parse(login)?.look_up(db).await?;
    user.ok_or_else(|| Error::NotFound(format!("there is no user `{login}`")))
}
