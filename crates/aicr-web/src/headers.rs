//! The headers that tell a browser how little a page may do.

use axum::http::HeaderValue;
use axum::response::Response;

/// `form-action` comes last, so that a page can add a site to it.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'";

/// Lets the browser show a page again on going back, and only then.
pub(crate) const KEEP_IN_HISTORY: (&str, &str) = ("cache-control", "private, no-cache");

/// Adds those that the response has not set itself.
pub(crate) async fn harden(mut response: Response) -> Response {
    let defaults = [
        ("content-security-policy", POLICY),
        ("cache-control", "no-store"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ];
    for (name, value) in defaults {
        let header = response.headers_mut().entry(name);
        header.or_insert(HeaderValue::from_static(value));
    }
    response
}

/// The header of a page whose form goes to another site.
pub(crate) fn allow_forms_to(origin: &str) -> (&'static str, String) {
    ("content-security-policy", format!("{POLICY} {origin}"))
}
