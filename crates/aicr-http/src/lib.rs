//! The HTTP client that the model, MCP and forge connectors share.

mod error;
mod redaction;
mod trust;

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

pub use error::{HttpError, root_cause};
pub use redaction::Redaction;
pub use reqwest::{Client, RequestBuilder};
use reqwest::{Response, header::HeaderMap, redirect::Policy};
pub use trust::authorities_as_pem;
use url::{Host, Url};

const MAX_BODY_BYTES: usize = 32 << 20;

/// A client for one server. It follows no redirect, so credentials reach that server alone.
pub fn client_for(url: &Url) -> Result<Client, HttpError> {
    let mut builder = Client::builder()
        .redirect(Policy::none())
        .connect_timeout(Duration::from_secs(10));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // A machine that only speaks plain HTTP need not have a trust store.
        builder = builder.tls_certs_only([]);
    } else if let Some(authorities) = trust::authorities()? {
        for authority in authorities {
            builder = builder.tls_certs_merge([reqwest::Certificate::from_der(&authority)?]);
        }
    }
    Ok(builder
        .user_agent(concat!("aicr/", env!("CARGO_PKG_VERSION")))
        .build()?)
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The body, up to a limit that no honest reply reaches.
pub async fn body(mut response: Response) -> Result<Vec<u8>, HttpError> {
    let mut body = vec![];
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY_BYTES {
            return Err(HttpError::TooLarge);
        }
    }
    Ok(body)
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// How long the server asks us to wait.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    Duration::try_from_secs_f64(header(headers, "retry-after")?.parse().ok()?).ok()
}

/// The wait before retry number `attempt`, counted from 0: from a quarter of a second to half a
/// minute, spread so that parallel calls do not return together.
pub fn backoff(attempt: u32) -> Duration {
    let millis = 250 << attempt.min(7);
    // Each `RandomState` has keys of its own, which is random enough for this.
    let random = RandomState::new().hash_one(attempt);
    let per_thousand = 750 + random % 500;
    Duration::from_micros(millis * per_thousand)
}
