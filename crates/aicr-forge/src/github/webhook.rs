//! GitHub's webhooks and events.

use serde_json::{Value, json};

use super::comments::LINE_ID_PREFIX;
use crate::api::Client;
use crate::webhook::{Event, HeaderMap, Payload, command, has_hmac};
use crate::{CommentId, PullRequest, Result, github_like};

pub(super) const EVENTS: &[&str] = &[
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "push",
];
/// These tell of the re-run button, which only an App's checks have.
pub(super) const APP_ONLY_EVENTS: &[&str] = &["check_run", "check_suite"];

pub(super) async fn add(client: &Client<'_>, url: &str, secret: &str) -> Result<()> {
    let hook = json!({
        "name": "web",
        "active": true,
        "events": EVENTS,
        "config": github_like::webhook::config(url, secret),
    });
    client.post("hooks", &hook).await
}

pub(super) fn is_signed(headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    has_hmac(&["x-hub-signature-256"], headers, body, secret)
}

/// The `owner/repo` that a delivery to a GitHub App's one webhook is about.
pub fn repository_of_delivery(payload: &Value) -> Option<&str> {
    payload.pointer("/repository/full_name")?.as_str()
}

pub(super) fn read_event(payload: Payload<'_>) -> Option<Event> {
    match payload.text("/action") {
        Some("rerequested") => read_rerun(payload),
        Some("checks_requested") => read_merge_group(payload),
        Some("submitted") => read_review(payload),
        Some(_) if payload.has("/comment") && payload.has("/pull_request") => {
            let number = payload.number("/pull_request/number")?;
            github_like::webhook::read_comment(payload, number, LINE_ID_PREFIX)
        }
        _ => github_like::webhook::read_event(payload),
    }
}

fn read_review(payload: Payload<'_>) -> Option<Event> {
    let number = payload.number("/pull_request/number")?;
    let id = CommentId::of_review(payload.number("/review/id")?);
    let author = payload.text("/review/user/login")?;
    command(number, id, author, payload.text("/review/body")?, false)
}

fn read_rerun(payload: Payload<'_>) -> Option<Event> {
    let head = payload
        .commit("/check_run/head_sha")
        .or_else(|| payload.commit("/check_suite/head_sha"))?;
    let by = payload.text("/sender/login")?.to_owned();
    Some(Event::Rerun { head, by })
}

fn read_merge_group(payload: Payload<'_>) -> Option<Event> {
    let number = number_in_queue_branch(payload.text("/merge_group/head_ref")?);
    let commit = PullRequest::queued(
        number.unwrap_or(0),
        payload.commit("/merge_group/head_sha")?,
        payload.text("/merge_group/base_ref")?,
        payload.commit("/merge_group/base_sha"),
    );
    Some(Event::Queued(Box::new(commit)))
}

/// The queue's branch is named `…/pr-NUMBER-BASE`.
fn number_in_queue_branch(branch: &str) -> Option<u64> {
    let (_, number_and_base) = branch.rsplit_once("/pr-")?;
    number_and_base.split('-').next()?.parse().ok()
}
