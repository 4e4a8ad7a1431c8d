//! What can be read of a repository.

use serde_json::{Value, json};

use super::principal_json;
use crate::forge::request::{Refusal, Request};
use crate::forge::world::{Check, LABELS, id_in_path};
use crate::forge::{Pull, Repository, Shown};

pub(super) fn answer(
    repository: &Repository,
    route: &[&str],
    request: &Request<'_>,
) -> Result<Value, Refusal> {
    Ok(match route {
        ["pullreq"] if request.has("state", "merged") => {
            let merged = repository.closed_pulls();
            let mut pulls: Vec<_> = merged.filter(|(_, it)| it.merged_at.is_some()).collect();
            if !request.has("sort", "merged") || !request.has("order", "desc") {
                pulls.reverse();
            }
            let pulls = pulls.into_iter();
            request.page(pulls.map(|(number, pull)| pull_json(*number, pull)))
        }
        ["pullreq"] => {
            let pulls = repository.open_pulls();
            request.page(pulls.map(|(number, pull)| pull_json(*number, pull)))
        }
        ["pullreq", number] => pull_json(id_in_path(number)?, repository.pull(number)?),
        ["pullreq", _, "labels"] => json!({"label_data": request.page(labels_json(&LABELS))}),
        ["pullreq", number, "activities"] => {
            let comments = repository.pull(number)?.comments.iter();
            comments
                .map(|(id, comment)| activity_json(*id, comment))
                .collect()
        }
        ["checks", "commits", commit] => {
            request.page(repository.latest_checks(commit).map(check_json))
        }
        ["mergequeue", branch] => {
            let pulls = repository.open_pulls();
            let queued =
                pulls.filter(|(_, pull)| pull.target == *branch && pull.queued_as.is_some());
            queued
                .map(|(number, pull)| queue_entry_json(*number, pull))
                .collect()
        }
        ["webhooks"] => request.page(repository.hooks.values().map(hook_json)),
        _ => return Err(Refusal::not_found()),
    })
}

fn pull_json(number: u64, pull: &Pull) -> Value {
    json!({
        "number": number,
        "state": if pull.merged_at.is_some() { "merged" } else { pull.state() },
        "merged": pull.merged_at,
        "is_draft": pull.is_draft,
        "title": pull.title,
        "description": pull.description,
        "author": principal_json(&pull.author),
        "source_sha": pull.head,
        "merge_base_sha": pull.merge_base,
        "source_branch": pull.source,
        "target_branch": pull.target,
        "source_repo_id": pull.source_repository_id(),
        "target_repo_id": 1,
        "labels": labels_json(&pull.labels),
    })
}

fn queue_entry_json(number: u64, pull: &Pull) -> Value {
    json!({
        "merge_queue_info": {"merge_commit_sha": pull.queued_as},
        "pull_request": pull_json(number, pull),
    })
}

fn labels_json(names: &[impl AsRef<str>]) -> Vec<Value> {
    (1..)
        .zip(names)
        .map(|(id, name)| json!({"id": id, "key": name.as_ref()}))
        .collect()
}

fn activity_json(id: u64, comment: &Shown) -> Value {
    json!({
        "id": id,
        "parent_id": comment.parent,
        "created": comment.created,
        "edited": comment.created + i64::from(comment.is_edited),
        "text": comment.body,
        "author": principal_json(&comment.author),
        "resolved": if comment.is_unresolved { None } else { Some(1) },
        "code_comment": if comment.is_on_line() { json!({}) } else { Value::Null },
    })
}

fn check_json(check: &Check) -> Value {
    json!({"identifier": check.name, "status": check.state, "summary": check.summary})
}

/// Its secret is not given back.
fn hook_json(hook: &Value) -> Value {
    json!({"identifier": hook["identifier"], "url": hook["url"]})
}
