//! Our cookies. Their values need no quoting.

use aicr_service::Service;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName};

#[derive(Clone, Copy)]
pub(crate) enum Cookie {
    Session,
    /// Held while the visitor is at the OpenID Connect provider.
    SignInAttempt,
    /// Held from a form to the page that confirms it.
    Done,
}

impl Cookie {
    pub fn read<'a>(self, service: &Service, headers: &'a HeaderMap) -> Option<&'a str> {
        let prefix = format!("{}=", self.name(service));
        headers
            .get_all(COOKIE)
            .iter()
            .flat_map(|line| line.to_str().unwrap_or_default().split(';'))
            .find_map(|pair| pair.trim().strip_prefix(&prefix))
    }

    /// The header that sets it.
    pub fn set(self, service: &Service, value: &str) -> (HeaderName, String) {
        let name = self.name(service);
        let secure = if is_https(service) { "; Secure" } else { "" };
        let line = format!("{name}={value}; Path=/; HttpOnly; SameSite=Lax{secure}");
        (SET_COOKIE, line)
    }

    /// The header that deletes it.
    pub fn delete(self, service: &Service) -> (HeaderName, String) {
        let (header, line) = self.set(service, "");
        (header, format!("{line}; Max-Age=0"))
    }

    /// Over https the name has the prefix that keeps other hosts of the domain from setting it.
    fn name(self, service: &Service) -> String {
        let prefix = if is_https(service) { "__Host-" } else { "" };
        match self {
            Self::Session => format!("{prefix}aicr_session"),
            Self::SignInAttempt => format!("{prefix}aicr_sign_in"),
            Self::Done => format!("{prefix}aicr_done"),
        }
    }
}

fn is_https(service: &Service) -> bool {
    service.config.base_url.starts_with("https:")
}
