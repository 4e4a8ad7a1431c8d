//! The webhooks and events that GitHub and Gitea have in common.

use serde_json::{Value, json};

use crate::api::Client;
use crate::webhook::{Event, Payload, branch_moved, command};
use crate::{CommentId, Result};

pub(crate) fn read_event(payload: Payload<'_>) -> Option<Event> {
    let Some(action) = payload.text("/action") else {
        return read_push(payload);
    };
    if payload.has("/comment") {
        let number = payload.number("/issue/number");
        let number = number.filter(|_| payload.has("/issue/pull_request"))?;
        return read_comment(payload, number, "");
    }
    let number = payload.number("/pull_request/number")?;
    match action {
        // GitHub says `synchronize`, and Gitea `synchronized`.
        "opened" | "reopened" | "synchronize" | "synchronized" | "ready_for_review" | "closed" => {
            Some(Event::Changed { number })
        }
        "reviewed" => Some(Event::Reviewed { number }),
        "edited" | "converted_to_draft" => Some(Event::Touched { number }),
        _ => None,
    }
}

fn read_push(payload: Payload<'_>) -> Option<Event> {
    let is_deletion = payload.text("/after")?.bytes().all(|digit| digit == b'0');
    if is_deletion {
        return None;
    }
    branch_moved(payload.text("/ref")?)
}

/// The comment's id is its number after `id_prefix`.
pub(crate) fn read_comment(payload: Payload<'_>, number: u64, id_prefix: &str) -> Option<Event> {
    let is_edited = match payload.text("/action")? {
        "created" => false,
        "edited" => true,
        _ => return None,
    };
    let id = CommentId(format!("{id_prefix}{}", payload.number("/comment/id")?));
    let author = payload.text("/comment/user/login")?;
    command(
        number,
        id,
        author,
        payload.text("/comment/body")?,
        is_edited,
    )
}

/// Removes each webhook that calls `url`. A secret cannot be read back, so an old webhook is
/// replaced rather than compared.
pub(crate) async fn remove(client: &Client<'_>, url: &str) -> Result<()> {
    for id in calling(client, url).await? {
        client.delete(&format!("hooks/{id}")).await?;
    }
    Ok(())
}

/// The ids of the webhooks that call `url`.
pub(crate) async fn calling(client: &Client<'_>, url: &str) -> Result<Vec<Value>> {
    let mut hooks: Vec<Value> = client.list("hooks").await?;
    hooks.retain(|hook| hook.pointer("/config/url").and_then(Value::as_str) == Some(url));
    Ok(hooks
        .iter()
        .filter_map(|it| it.get("id").cloned())
        .collect())
}

/// The `config` of a new webhook.
pub(crate) fn config(url: &str, secret: &str) -> Value {
    json!({"url": url, "content_type": "json", "secret": secret})
}
