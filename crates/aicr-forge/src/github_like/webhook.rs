//! The webhooks and events that GitHub and Gitea have in common.

use serde_json::{Value, json};

use crate::Result;
use crate::api::Client;
use crate::webhook::{Event, Payload, branch_moved};

pub(crate) fn read_event(payload: Payload<'_>) -> Option<Event> {
    let Some(action) = payload.text("/action") else {
        return read_push(payload);
    };
    if payload.has("/comment") {
        return read_comment(payload, action);
    }
    let number = payload.number("/pull_request/number")?;
    match action {
        // GitHub says `synchronize`, and Gitea `synchronized`.
        "opened" | "reopened" | "synchronize" | "synchronized" => Some(Event::Changed { number }),
        "edited" | "closed" => Some(Event::Touched { number }),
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

fn read_comment(payload: Payload<'_>, action: &str) -> Option<Event> {
    if action != "created" || !payload.has("/issue/pull_request") {
        return None;
    }
    Some(Event::Comment {
        number: payload.number("/issue/number")?,
        id: payload.number("/comment/id")?,
        author: payload.text("/comment/user/login")?.to_owned(),
        text: payload.text("/comment/body")?.to_owned(),
    })
}

/// Removes each webhook that calls `url`. A secret cannot be read back, so an old webhook is
/// replaced rather than compared.
pub(crate) async fn remove(client: &Client<'_>, url: &str) -> Result<()> {
    for hook in client.list::<Value>("hooks").await? {
        if hook.pointer("/config/url").and_then(Value::as_str) == Some(url)
            && let Some(id) = hook.get("id")
        {
            client.delete(&format!("hooks/{id}")).await?;
        }
    }
    Ok(())
}

/// The `config` of a new webhook.
pub(crate) fn config(url: &str, secret: &str) -> Value {
    json!({"url": url, "content_type": "json", "secret": secret})
}
