//! Gitea's webhooks. Its events are those of [`github_like`].

use serde_json::json;

use crate::api::Client;
use crate::webhook::{HeaderMap, has_hmac};
use crate::{Result, github_like};

const EVENTS: &[&str] = &[
    "pull_request",
    "pull_request_comment",
    "pull_request_review",
    "pull_request_sync",
    "push",
];

pub(super) async fn add(client: &Client<'_>, url: &str, secret: &str) -> Result<()> {
    let hook = json!({
        "type": "gitea",
        "active": true,
        "events": EVENTS,
        "config": github_like::webhook::config(url, secret),
    });
    client.post("hooks", &hook).await
}

pub(super) fn is_signed(headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    let names = ["x-gitea-signature", "x-forgejo-signature"];
    has_hmac(&names, headers, body, secret)
}
