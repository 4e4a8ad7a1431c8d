//! GitLab's webhooks and events.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use serde::Deserialize;
use serde_json::json;

use super::notes::comment_id;
use crate::Result;
use crate::api::Client;
use crate::webhook::{Event, HeaderMap, Payload, branch_moved, command};

#[derive(Deserialize)]
struct Hook {
    id: u64,
    url: String,
}

pub(super) async fn add(client: &Client<'_>, url: &str, secret: &str) -> Result<()> {
    let hook = json!({
        "url": url,
        "token": secret,
        "enable_ssl_verification": true,
        "merge_requests_events": true,
        "note_events": true,
        "pipeline_events": true,
        "push_events": true,
    });
    client.post("hooks", &hook).await
}

/// Removes each webhook that calls `url`.
pub(super) async fn remove(client: &Client<'_>, url: &str) -> Result<()> {
    for id in calling(client, url).await? {
        client.delete(&format!("hooks/{id}")).await?;
    }
    Ok(())
}

/// The ids of the webhooks that call `url`.
pub(super) async fn calling(client: &Client<'_>, url: &str) -> Result<Vec<u64>> {
    let hooks = client.list::<Hook>("hooks").await?.into_iter();
    Ok(hooks.filter(|it| it.url == url).map(|it| it.id).collect())
}

/// Every version of GitLab sends the secret itself, and only the newest can also sign.
pub(super) fn is_signed(headers: &HeaderMap, _body: &[u8], secret: &str) -> bool {
    let token = aicr_http::header(headers, "x-gitlab-token");
    token.is_some_and(|it| verify_slices_are_equal(it.as_bytes(), secret.as_bytes()).is_ok())
}

pub(super) fn read_event(payload: Payload<'_>) -> Option<Event> {
    let action = payload.text("/object_attributes/action");
    match payload.text("/object_kind")? {
        "merge_request" => {
            let number = payload.number("/object_attributes/iid")?;
            let is_news = payload.has("/object_attributes/oldrev") || payload.has("/changes/draft");
            match action? {
                "open" | "reopen" | "merge" => Some(Event::Changed { number }),
                "update" if is_news => Some(Event::Changed { number }),
                "update" | "close" => Some(Event::Touched { number }),
                _ => None,
            }
        }
        "note" => command(
            payload.number("/merge_request/iid")?,
            comment_id(
                payload.text("/object_attributes/discussion_id")?,
                payload.number("/object_attributes/id")?,
            ),
            payload.text("/user/username")?,
            payload.text("/object_attributes/note")?,
            action == Some("update"),
        ),
        "pipeline" => match payload.number("/merge_request/iid") {
            Some(number) => Some(Event::Touched { number }),
            None => Some(Event::PipelineRan {
                head: payload.commit("/object_attributes/sha")?,
            }),
        },
        // A deleted branch has no commit to check out.
        "push" if payload.has("/checkout_sha") => branch_moved(payload.text("/ref")?),
        _ => None,
    }
}
