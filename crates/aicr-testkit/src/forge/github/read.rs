//! What can be read of a repository.

use serde_json::{Value, json};

use super::{repository_json, user_json};
use crate::forge::request::{Answer, Refusal, Request, Success};
use crate::forge::world::{Check, LABELS, id_in_path};
use crate::forge::{Pull, Repository};

pub(super) fn answer(
    name: &str,
    repository: &Repository,
    route: &[&str],
    request: &Request<'_>,
) -> Answer {
    let json = match route {
        ["pulls"] if request.has("state", "closed") => {
            let mut pulls: Vec<_> = repository.closed_pulls().collect();
            if !request.has("sort", "updated") || !request.has("direction", "desc") {
                pulls.reverse();
            }
            let pulls = pulls.into_iter();
            request.page(pulls.map(|(number, pull)| pull_json(name, repository, *number, pull)))
        }
        ["pulls"] => {
            let pulls = repository.open_pulls();
            request.page(pulls.map(|(number, pull)| pull_json(name, repository, *number, pull)))
        }
        ["pulls", number] => {
            let pull = repository.pull(number)?;
            pull_json(name, repository, id_in_path(number)?, pull)
        }
        ["labels"] => request.page(labels_json(&LABELS)),
        ["hooks"] => {
            let hooks = repository.hooks.iter();
            request.page(hooks.map(|(id, hook)| hook_json(*id, hook)))
        }
        ["collaborators", "visitor", "permission"] => json!({"permission": "read"}),
        ["collaborators", _, "permission"] => json!({"permission": "write"}),
        ["commits", commit, "status"] => {
            let statuses = repository.latest_checks(commit).map(status_json);
            json!({"statuses": request.page(statuses)})
        }
        ["commits", commit, "check-runs"] => {
            let runs = repository.latest_checks(commit).map(check_run_json);
            json!({"check_runs": request.page(runs)})
        }
        [kind @ ("issues" | "pulls"), number, "comments"] => {
            let on_lines = *kind == "pulls";
            request.page(comments_json(repository.pull(number)?, on_lines))
        }
        _ => return Err(Refusal::not_found()),
    };
    Ok(Success::Ok(json))
}

fn pull_json(name: &str, repository: &Repository, number: u64, pull: &Pull) -> Value {
    let comments = pull.comments.values();
    let on_lines = comments.filter(|comment| comment.is_on_line()).count();
    let source = repository_json(name, pull.source_repository_id(), repository);
    let target = repository_json(name, 1, repository);
    let reviewers: Value = pull
        .reviewers
        .iter()
        .map(|login| user_json(login))
        .collect();
    json!({
        "number": number,
        "state": pull.state(),
        "merged_at": pull.merged_at.map(in_seconds),
        "updated_at": in_seconds(pull.merged_at.unwrap_or_default()),
        "draft": pull.is_draft,
        "title": pull.title,
        "body": if pull.description.is_empty() { None } else { Some(&pull.description) },
        "user": user_json(&pull.author),
        "html_url": format!("https://github.example.com/{name}/pull/{number}"),
        "head": {"ref": pull.source, "sha": pull.head, "repo": source},
        "base": {"ref": pull.target, "sha": pull.base, "repo": target},
        "labels": labels_json(&pull.labels),
        "requested_reviewers": reviewers,
        "comments": pull.comments.len() - on_lines,
        "review_comments": on_lines,
    })
}

fn labels_json(names: &[impl AsRef<str>]) -> Vec<Value> {
    (1..)
        .zip(names)
        .map(|(id, name)| json!({"id": id, "name": name.as_ref()}))
        .collect()
}

/// Its secret is not given back.
fn hook_json(id: u64, hook: &Value) -> Value {
    json!({"id": id, "config": {"url": hook["config"]["url"]}})
}

fn status_json(check: &Check) -> Value {
    json!({"context": check.name, "state": check.state, "description": check.summary})
}

fn check_run_json(check: &Check) -> Value {
    json!({
        "id": check.id,
        "name": check.name,
        "conclusion": if check.state == "pending" { None } else { Some(&check.state) },
        "external_id": check.external_id,
        "output": {"title": check.summary},
    })
}

fn in_seconds(unix_millis: i64) -> String {
    let time = jiff::Timestamp::from_second(unix_millis / 1_000);
    time.unwrap().to_string()
}

fn comments_json(pull: &Pull, on_lines: bool) -> Vec<Value> {
    let mut list = vec![];
    for (id, comment) in &pull.comments {
        if comment.is_on_line() == on_lines {
            let mut json = json!({
                "id": id,
                "user": user_json(&comment.author),
                "body": comment.body,
                "created_at": in_seconds(comment.created),
                "updated_at": in_seconds(comment.created + 1_000 * i64::from(comment.is_edited)),
            });
            if let Some(parent) = comment.parent {
                json["in_reply_to_id"] = json!(parent);
            }
            list.push(json);
        }
    }
    list
}
