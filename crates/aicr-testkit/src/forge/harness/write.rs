//! What `bot` can write to a repository.

use serde_json::{Value, json};

use crate::forge::git::Git;
use crate::forge::request::{Answer, Refusal, Request, Success, require, text};
use crate::forge::state::State;
use crate::forge::view::Line;
use crate::forge::world::{Check, LABELS, USERS, add_once, id_in_path, user_id};
use crate::forge::{Pull, Repository, Shown};

pub(super) fn answer(state: &State, name: &str, route: &[&str], request: &Request<'_>) -> Answer {
    if let ("POST", ["pullreq", number, "comments"]) = (request.method, route) {
        let comment = new_comment(&state.git(name)?, request.body)?;
        let id = state.with_repository(name, |repository| {
            match request.body["parent_id"].as_u64() {
                Some(parent) => repository.add_reply(number, parent, "bot", &comment.body),
                None => repository.add_comment(number, comment),
            }
        })?;
        return Ok(Success::Created(json!({"id": id})));
    }
    state.with_repository(name, |repository| change(repository, route, request))?;
    Ok(Success::Ok(json!({})))
}

/// The writes that need no look at the diff.
fn change(
    repository: &mut Repository,
    route: &[&str],
    request: &Request<'_>,
) -> Result<(), Refusal> {
    let body = request.body;
    match (request.method, route) {
        ("PUT", ["checks", "commits", commit]) => set_check(repository, commit, request)?,
        ("PATCH", ["pullreq", _, "comments", id]) => {
            let comment = repository.own_comment(id_in_path(id)?, "bot")?;
            comment.edit(comment_text(body)?);
        }
        ("PUT", ["pullreq", _, "comments", id, "status"]) => {
            let comment = repository.own_comment(id_in_path(id)?, "bot")?;
            comment.is_unresolved = body["status"] != "resolved";
        }
        ("DELETE", ["pullreq", _, "comments", id]) => {
            let id = id_in_path(id)?;
            repository.own_comment(id, "bot")?;
            repository.remove_comment(id);
        }
        ("PUT", ["pullreq", number, "labels"]) => add_label(repository.pull_mut(number)?, body)?,
        ("PUT", ["pullreq", number, "reviewers"]) => {
            add_reviewer(repository.pull_mut(number)?, body)?;
        }
        ("POST", ["webhooks"]) => add_hook(repository, request)?,
        ("DELETE", ["webhooks", identifier]) => {
            let hooks = &mut repository.hooks;
            hooks.retain(|_, hook| hook["identifier"] != *identifier);
        }
        _ => return Err(Refusal::not_found()),
    }
    Ok(())
}

/// Every thread starts unresolved. A line comment may be on any line of a changed file.
fn new_comment(git: &Git, body: &Value) -> Result<Shown, Refusal> {
    let words = comment_text(body)?;
    let source = text(&body["source_commit_sha"]);
    let target = text(&body["target_commit_sha"]);
    if source.is_empty() && target.is_empty() {
        return Ok(Shown {
            is_unresolved: true,
            ..Shown::in_conversation("bot", words)
        });
    }
    require(
        !source.is_empty() && !target.is_empty(),
        400,
        "both commits are needed",
    )?;
    require(
        body["line_start"].as_u64() > Some(0) && body["line_start_new"] == body["line_end_new"],
        400,
        "bad lines",
    )?;
    let line = Line {
        commit: source,
        path: text(&body["path"]),
        number: body["line_end"].as_u64().unwrap_or(0),
        is_removed: body["line_end_new"] != true,
    };
    let is_changed = !git.hunks(target, source, line.path).is_empty();
    require(is_changed, 400, "the file is not in the diff")?;
    Ok(Shown::on_line("bot", words, &line))
}

fn comment_text(body: &Value) -> Result<&str, Refusal> {
    let words = text(&body["text"]);
    let fits = (1..=16_384).contains(&words.len());
    require(fits, 400, "bad comment length")?;
    Ok(words)
}

fn set_check(
    repository: &mut Repository,
    commit: &str,
    request: &Request<'_>,
) -> Result<(), Refusal> {
    request.allow_only_keys("identifier status summary link payload started ended", 400)?;
    let body = request.body;
    let name = text(&body["identifier"]);
    require(is_identifier(name), 400, "bad identifier")?;
    let status = text(&body["status"]);
    let is_known = matches!(
        status,
        "pending" | "running" | "success" | "failure" | "error" | "failure_ignored"
    );
    require(is_known, 400, "bad status")?;
    let summary = text(&body["summary"]);
    require(summary.len() <= 2_048, 400, "summary too long")?;
    require(text(&body["link"]).len() <= 2_048, 400, "link too long")?;
    require(has_details_or_link(body), 400, "bad payload")?;

    let check = Check {
        id: repository.next_id(),
        name: name.to_owned(),
        state: status.to_owned(),
        summary: summary.to_owned(),
        external_id: None,
    };
    repository.add_check(commit, check);
    Ok(())
}

fn is_identifier(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.$".contains(&byte);
    (1..=127).contains(&name.len()) && name.bytes().all(is_allowed)
}

fn has_details_or_link(check: &Value) -> bool {
    let payload = &check["payload"];
    if payload.is_null() {
        return check["link"].is_string();
    }
    let details_alone = json!({"details": text(&payload["data"]["details"])});
    payload["kind"] == "markdown"
        && payload["version"].is_null()
        && payload["data"] == details_alone
}

fn add_label(pull: &mut Pull, body: &Value) -> Result<(), Refusal> {
    let mut labels = (1..).zip(LABELS);
    let label = labels.find(|(id, _)| body["label_id"] == *id);
    let (_, name) = label.ok_or_else(Refusal::not_found)?;
    add_once(&mut pull.labels, name);
    Ok(())
}

fn add_reviewer(pull: &mut Pull, body: &Value) -> Result<(), Refusal> {
    let login = USERS
        .into_iter()
        .find(|user| body["reviewer_id"] == user_id(user))
        .ok_or_else(Refusal::not_found)?;
    require(login != pull.author, 400, "the author cannot be a reviewer")?;
    add_once(&mut pull.reviewers, login);
    Ok(())
}

fn add_hook(repository: &mut Repository, request: &Request<'_>) -> Result<(), Refusal> {
    let keys = "identifier display_name description url secret enabled insecure triggers";
    request.allow_only_keys(keys, 400)?;
    let mut others = repository.hooks.values();
    let is_new = others.all(|other| other["identifier"] != request.body["identifier"]);
    require(is_new, 409, "duplicate identifier")?;
    repository.add_hook(request.body);
    Ok(())
}
