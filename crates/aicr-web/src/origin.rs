//! Telling our own pages from those of another site.

use aicr_service::{Error, Service};
use axum::http::HeaderMap;

/// For a form that has no token of a session, the browser's word decides.
pub(crate) fn is_from_our_own_page(service: &Service, headers: &HeaderMap) -> bool {
    let Some(origin) = aicr_http::header(headers, "origin") else {
        return true;
    };
    let origin_host = origin.split_once("://").map(|(_, host)| host);
    origin == service.config.base_url || origin_host == aicr_http::header(headers, "host")
}

pub(crate) fn from_another_site() -> Error {
    Error::Forbidden("this form was sent from another site".into())
}

/// Browsers take `//host` and `/\host` for another site.
pub(crate) fn is_our_own_path(path: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'\\';
    path.starts_with('/') && !path.starts_with("//") && path.bytes().all(is_plain)
}
