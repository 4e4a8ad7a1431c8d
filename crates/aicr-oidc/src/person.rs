//! Who signed in, from the claims of the ID token or of the user info.

use openidconnect::core::{CoreIdTokenClaims, CoreUserInfoClaims};
use openidconnect::{EndUserEmail, IssuerUrl};

/// Someone as the provider vouches for them.
pub struct Person {
    /// As the provider spells it. With the subject it names the person for good.
    pub issuer: String,
    pub subject: String,
    pub preferred_username: Option<String>,
    pub verified_email: Option<String>,
}

impl Person {
    pub fn username(&self) -> &str {
        self.preferred_username
            .as_ref()
            .or(self.verified_email.as_ref())
            .unwrap_or(&self.subject)
    }

    pub(crate) fn from_id_token(claims: &CoreIdTokenClaims) -> Self {
        Self {
            issuer: claims.issuer().to_string(),
            subject: claims.subject().to_string(),
            preferred_username: claims.preferred_username().map(|name| name.to_string()),
            verified_email: if_verified(claims.email(), claims.email_verified()),
        }
    }

    pub(crate) fn from_user_info(issuer: &IssuerUrl, claims: &CoreUserInfoClaims) -> Self {
        Self {
            issuer: issuer.to_string(),
            subject: claims.subject().to_string(),
            preferred_username: claims.preferred_username().map(|name| name.to_string()),
            verified_email: if_verified(claims.email(), claims.email_verified()),
        }
    }
}

fn if_verified(email: Option<&EndUserEmail>, is_verified: Option<bool>) -> Option<String> {
    match (email, is_verified) {
        (Some(email), Some(true)) => Some(email.to_string()),
        _ => None,
    }
}
