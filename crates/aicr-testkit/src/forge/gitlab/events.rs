//! What GitLab sends to a webhook.

use serde_json::{Value, json};

use super::notes::discussion_id;
use crate::forge::{Pull, Shown};

/// `action` is in GitHub's words.
pub(in crate::forge) fn of_merge_request(number: u64, pull: &Pull, action: &str) -> Value {
    let mut attributes = json!({"iid": number, "action": "update"});
    let mut changes = json!({});
    match action {
        "opened" => attributes["action"] = json!("open"),
        "reopened" => attributes["action"] = json!("reopen"),
        "closed" if pull.merged_at.is_some() => attributes["action"] = json!("merge"),
        "closed" => attributes["action"] = json!("close"),
        "synchronize" => attributes["oldrev"] = json!(pull.merge_base),
        "converted_to_draft" | "ready_for_review" => {
            changes["draft"] = json!({"previous": !pull.is_draft, "current": pull.is_draft});
        }
        _ => {}
    }
    json!({"object_kind": "merge_request", "object_attributes": attributes, "changes": changes})
}

pub(in crate::forge) fn of_push(reference: &str, tip: &str) -> Value {
    json!({"object_kind": "push", "ref": reference, "after": tip, "checkout_sha": tip})
}

pub(in crate::forge) fn of_note(number: u64, id: u64, note: &Shown) -> Value {
    json!({
        "object_kind": "note",
        "user": {"username": note.author},
        "merge_request": {"iid": number},
        "object_attributes": {
            "id": id,
            "discussion_id": discussion_id(note.parent.unwrap_or(id)),
            "note": note.body,
            "action": if note.is_edited { "update" } else { "create" },
        },
    })
}

/// The field with which a webhook subscribes to `payload`.
pub(in crate::forge) fn subscription(payload: &Value) -> Option<String> {
    Some(match payload["object_kind"].as_str()? {
        "merge_request" => "merge_requests_events".to_owned(),
        kind => format!("{kind}_events"),
    })
}
