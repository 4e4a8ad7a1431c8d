//! What can be written to a repository, reviews aside.

use serde_json::{Value, json};

use super::comment_body;
use crate::forge::request::{Answer, Refusal, Request, Success, require, text};
use crate::forge::world::{APP_TOKEN, Check, add_once, id_in_path};
use crate::forge::{Pull, Repository, Shown};

pub(super) fn answer(
    repository: &mut Repository,
    route: &[&str],
    request: &Request<'_>,
    login: &str,
) -> Answer {
    let body = request.body;
    match (request.method, route) {
        ("POST", ["statuses", commit]) => add_status(repository, commit, request),
        ("POST", ["check-runs"]) => {
            let id = repository.next_id();
            repository.add_check(text(&body["head_sha"]), check_run(id, request)?);
            Ok(created(id))
        }
        ("PATCH", ["check-runs", id]) => update_check_run(repository, id_in_path(id)?, request),
        ("POST", ["issues", number, "comments"]) => {
            let comment = Shown::in_conversation(login, comment_body(body)?);
            repository.add_comment(number, comment).map(created)
        }
        ("POST", ["pulls", number, "comments", parent, "replies"]) => {
            let parent = id_in_path(parent)?;
            let reply = repository.add_reply(number, parent, login, comment_body(body)?);
            reply.map(created)
        }
        (method @ ("PATCH" | "DELETE"), [kind @ ("issues" | "pulls"), "comments", id]) => {
            let id = id_in_path(id)?;
            let comment = repository.own_comment(id, login)?;
            require(comment.is_on_line() == (*kind == "pulls"), 404, "Not Found")?;
            if method == "PATCH" {
                comment.edit(comment_body(body)?);
            } else {
                repository.remove_comment(id);
            }
            Ok(Success::NoContent)
        }
        ("POST", ["issues", number, "labels"]) => add_labels(repository.pull_mut(number)?, body),
        ("POST", ["pulls", number, "requested_reviewers"]) => {
            request_review(repository.pull_mut(number)?, text(&body["reviewers"][0]))
        }
        ("POST", ["hooks"]) => add_hook(repository, body),
        ("DELETE", ["hooks", id]) => match repository.hooks.remove(&id_in_path(id)?) {
            Some(_) => Ok(Success::NoContent),
            None => Err(Refusal::not_found()),
        },
        _ => Err(Refusal::not_found()),
    }
}

fn add_status(repository: &mut Repository, commit: &str, request: &Request<'_>) -> Answer {
    request.allow_only_keys("state context description target_url", 422)?;
    let state = text(&request.body["state"]);
    require(
        matches!(state, "pending" | "success" | "failure" | "error"),
        422,
        "state is not included in the list",
    )?;
    let description = text(&request.body["description"]);
    require(
        description.chars().count() <= 140 && description.chars().all(|c| c <= '\u{FFFF}'),
        422,
        "description is not valid",
    )?;
    let id = repository.next_id();
    let status = Check {
        id,
        name: text(&request.body["context"]).to_owned(),
        state: state.to_owned(),
        summary: description.to_owned(),
        external_id: None,
    };
    repository.add_check(commit, status);
    Ok(created(id))
}

/// The check run that a request describes.
fn check_run(id: u64, request: &Request<'_>) -> Result<Check, Refusal> {
    require(
        request.token == APP_TOKEN,
        403,
        "You must authenticate via a GitHub App",
    )?;
    let body = request.body;
    let output = &body["output"];
    require(
        output["title"].is_string() && (1..=65_535).contains(&text(&output["summary"]).len()),
        422,
        "output is not valid",
    )?;
    let conclusion = body["conclusion"].as_str();
    require(
        (body["status"] == "completed") == conclusion.is_some(),
        422,
        "a completed run needs a conclusion",
    )?;
    Ok(Check {
        id,
        name: text(&body["name"]).to_owned(),
        state: conclusion.unwrap_or("pending").to_owned(),
        summary: text(&output["title"]).to_owned(),
        external_id: body["external_id"].as_str().map(str::to_owned),
    })
}

fn update_check_run(repository: &mut Repository, id: u64, request: &Request<'_>) -> Answer {
    let update = check_run(id, request)?;
    let mut runs = repository.checks.values_mut().flatten();
    let run = runs
        .find(|run| run.id == id)
        .ok_or_else(Refusal::not_found)?;
    require(
        update.state != "pending" || run.state == "pending",
        422,
        "a completed run cannot be reopened",
    )?;
    run.state = update.state;
    run.summary = update.summary;
    run.external_id = update.external_id;
    Ok(Success::Ok(json!({})))
}

/// A label that does not exist is made.
fn add_labels(pull: &mut Pull, body: &Value) -> Answer {
    for label in body["labels"].as_array().unwrap() {
        add_once(&mut pull.labels, text(label));
    }
    Ok(Success::Ok(json!([])))
}

fn request_review(pull: &mut Pull, login: &str) -> Answer {
    require(
        login != pull.author && login != "visitor",
        422,
        "Reviews may only be requested from collaborators",
    )?;
    add_once(&mut pull.reviewers, login);
    Ok(Success::Created(json!({})))
}

fn add_hook(repository: &mut Repository, hook: &Value) -> Answer {
    require(
        hook["config"]["url"].is_string(),
        422,
        "Config must contain URL",
    )?;
    let mut others = repository.hooks.values();
    let is_new = others.all(|other| other["config"]["url"] != hook["config"]["url"]);
    require(is_new, 422, "Hook already exists")?;
    Ok(created(repository.add_hook(hook)))
}

fn created(id: u64) -> Success {
    Success::Created(json!({"id": id}))
}
