//! JSON over HTTP to one host, with paging and retries.

mod client;
mod failure;

use std::sync::atomic::{AtomicUsize, Ordering};

use aicr_results::{CommitSha, Status};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

pub(crate) use self::client::Client;
use crate::{ForgeError, Result};

/// The root of a forge's API.
pub(crate) struct Api {
    http: reqwest::Client,
    root: String,
    page_size: PageSize,
    requests_left: AtomicUsize,
}

/// How to ask for the longest page of a list.
pub(crate) struct PageSize {
    pub parameter: &'static str,
    pub items: usize,
}

impl Api {
    pub fn new(root: &str, page_size: PageSize) -> Result<Self> {
        let url = Url::parse(root).map_err(|error| {
            ForgeError::Setup(format!("the forge's address is not valid: {error}"))
        })?;
        let is_safe =
            url.scheme() == "https" || (url.scheme() == "http" && aicr_http::is_loopback(&url));
        if !is_safe || !url.username().is_empty() || url.password().is_some() {
            return Err(ForgeError::Setup(
                "a forge's address needs https, except on loopback, and no credentials in it"
                    .into(),
            ));
        }
        let http =
            aicr_http::client_for(&url).map_err(|error| ForgeError::Setup(error.to_string()))?;
        Ok(Self {
            http,
            root: root.to_owned(),
            page_size,
            requests_left: AtomicUsize::new(usize::MAX),
        })
    }

    /// What was left of the rate limit when the forge last said so.
    pub fn requests_left(&self) -> usize {
        self.requests_left.load(Ordering::Relaxed)
    }
}

/// `what` names the JSON in the error.
pub(crate) fn parse<T: DeserializeOwned>(what: &str, json: Value) -> Result<T> {
    serde_json::from_value(json).map_err(|error| ForgeError::Malformed(format!("{what}: {error}")))
}

pub(crate) fn read_head(pull_number: u64, sha: &str) -> Result<CommitSha> {
    sha.parse().map_err(|_| {
        ForgeError::Malformed(format!(
            "pull request {pull_number} has no commit as its head"
        ))
    })
}

/// A check's status, or `None` while it is pending. A word that we never write is no verdict.
pub(crate) fn read_status(word: &str) -> Option<Status> {
    match word {
        "pending" | "running" => None,
        "success" => Some(Status::Success),
        "failure" => Some(Status::Failure),
        _ => Some(Status::Error),
    }
}

pub(crate) fn unix_millis(rfc_3339: &str) -> Option<i64> {
    let time: jiff::Timestamp = rfc_3339.parse().ok()?;
    Some(time.as_millisecond())
}

/// Forges take a missing field more readily than a null.
pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

pub(crate) fn url_encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// The value of the header with which git presents a token.
pub(crate) fn basic_authorization(user: &str, token: &str) -> String {
    let login = BASE64_STANDARD.encode(format!("{user}:{token}"));
    format!("Basic {login}")
}

pub(crate) fn without_last_slash(url: &Url) -> String {
    url.as_str().trim_end_matches('/').to_owned()
}
