//! Harness Code's webhooks and events.

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::wire::comment_id;
use crate::api::{Client, url_encoded};
use crate::webhook::{Event, HeaderMap, Payload, branch_moved, command, has_hmac};
use crate::{PullRequest, Result};

/// Those that [`read_event`] reads.
const TRIGGERS: &[&str] = &[
    "branch_created",
    "branch_updated",
    "pullreq_created",
    "pullreq_reopened",
    "pullreq_branch_updated",
    "pullreq_updated",
    "pullreq_target_branch_changed",
    "pullreq_closed",
    "pullreq_merged",
    "pullreq_comment_created",
    "pullreq_comment_updated",
    "merge_queue_checks_requested",
];

pub(super) async fn add(client: &Client<'_>, url: &str, secret: &str) -> Result<()> {
    let hook = json!({
        "identifier": identifier_for(url),
        "display_name": "aicr",
        "url": url,
        "secret": secret,
        "enabled": true,
        "triggers": TRIGGERS,
    });
    client.post("webhooks", &hook).await
}

/// Removes each webhook that calls `url`.
pub(super) async fn remove(client: &Client<'_>, url: &str) -> Result<()> {
    for identifier in calling(client, url).await? {
        client
            .delete(&format!("webhooks/{}", url_encoded(&identifier)))
            .await?;
    }
    Ok(())
}

/// The identifiers of the webhooks that call `url`.
pub(super) async fn calling(client: &Client<'_>, url: &str) -> Result<Vec<String>> {
    let mut hooks: Vec<Value> = client.list("webhooks").await?;
    hooks.retain(|hook| hook.get("url").and_then(Value::as_str) == Some(url));
    let identifiers = hooks.iter().filter_map(|it| it.get("identifier")?.as_str());
    Ok(identifiers.map(str::to_owned).collect())
}

/// Two services may watch one repository, and their webhooks need different identifiers.
fn identifier_for(url: &str) -> String {
    let mut hash = hex::encode(digest(&SHA256, url.as_bytes()));
    hash.truncate(8);
    format!("aicr_{hash}")
}

pub(super) fn is_signed(headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    let names = ["x-gitness-signature", "x-harness-signature"];
    has_hmac(&names, headers, body, secret)
}

pub(super) fn read_event(payload: Payload<'_>) -> Option<Event> {
    let number = payload.number("/pull_req/number");
    match payload.text("/trigger")? {
        "branch_created" | "branch_updated" => branch_moved(payload.text("/ref/name")?),
        "pullreq_created" | "pullreq_reopened" | "pullreq_branch_updated" | "pullreq_merged" => {
            Some(Event::Changed { number: number? })
        }
        "pullreq_updated" | "pullreq_target_branch_changed" | "pullreq_closed" => {
            Some(Event::Touched { number: number? })
        }
        trigger @ ("pullreq_comment_created" | "pullreq_comment_updated") => command(
            number?,
            comment_id(payload.number("/comment/id")?),
            payload.text("/principal/uid")?,
            payload.text("/comment/text")?,
            trigger == "pullreq_comment_updated",
        ),
        "merge_queue_checks_requested" => {
            // The payload names neither the pull request nor the base.
            let head = payload.commit("/commit_sha")?;
            let commit = PullRequest::queued(0, head, payload.text("/branch")?, None);
            Some(Event::Queued(Box::new(commit)))
        }
        _ => None,
    }
}
