//! Up to format 2, signing in through OpenID Connect filled `forge_login` with a username that
//! people may choose themselves. Every other value came from an administrator.

use aicr_store::{Db, Principal};

use crate::error::Result;
use crate::identity::login_suffix;
use crate::names::plain_name;

pub(super) async fn confirm_stated(db: &mut Db) -> Result<()> {
    for mut principal in db.principals_with_forge_login().await? {
        if !was_filled_at_sign_in(&principal) {
            principal.is_forge_login_confirmed = true;
            db.update_principal(&principal).await?;
        }
    }
    Ok(())
}

/// The login was made from the same username.
fn was_filled_at_sign_in(principal: &Principal) -> bool {
    match (&principal.forge_login, &principal.subject) {
        (Some(username), Some(subject)) => {
            principal.login == plain_name(username) + &login_suffix(subject)
        }
        _ => false,
    }
}
