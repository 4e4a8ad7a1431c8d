//! GitLab's API, as far as a reviewer uses it, after the handlers and services of its source.

pub(super) mod events;
mod merge_requests;
mod notes;
pub(super) mod pipelines;

use serde_json::{Value, json};

use super::Repository;
use super::request::{Answer, Refusal, Request, Success, require};
use super::state::State;
use super::world::{LABELS, READ_TOKEN, TOKEN, USERS, email, id_in_path, user_id};

pub(super) fn answer(state: &State, request: &Request<'_>) -> Answer {
    let login = match request.token {
        TOKEN => "bot",
        READ_TOKEN => "reader",
        _ => return Err(Refusal::new(401, "401 Unauthorized")),
    };
    let path = request.path.strip_prefix("/api/v4/");
    let route: Vec<&str> = path.ok_or_else(Refusal::not_found)?.split('/').collect();
    let is_allowed = request.method == "GET" || login == "bot";
    require(is_allowed, 403, "403 Forbidden")?;
    Ok(Success::Ok(match route.as_slice() {
        ["user"] => user_json(login),
        ["users"] => {
            let is_found =
                |user: &&str| request.has("username", user) || request.has("search", &email(user));
            USERS.into_iter().filter(is_found).map(user_json).collect()
        }
        ["groups", group, "projects"] => projects_of(state, &decoded(group), request),
        ["projects", name, route @ ..] => return in_project(state, &decoded(name), route, request),
        _ => return Err(Refusal::not_found()),
    }))
}

/// A path is one segment of the address.
fn decoded(segment: &str) -> String {
    segment.replace("%2F", "/")
}

fn projects_of(state: &State, group: &str, request: &Request<'_>) -> Value {
    let is_wanted = |name: &&String| {
        let rest = name.strip_prefix(&format!("{group}/"));
        rest.is_some_and(|rest| !rest.contains('/') || request.has("include_subgroups", "true"))
    };
    let repositories = state.repositories();
    let names = repositories.keys().filter(is_wanted);
    request.page(names.map(|name| json!({"path_with_namespace": name})))
}

fn in_project(state: &State, name: &str, route: &[&str], request: &Request<'_>) -> Answer {
    state.with_repository(name, |repository| {
        repository.start_pipelines();
        Ok(())
    })?;
    match route {
        ["merge_requests", number, "diffs"] => merge_requests::diffs(state, name, number, request),
        ["merge_requests", number, rest @ ..] if !rest.is_empty() => {
            notes::answer(state, name, number, rest, request)
        }
        _ => state.with_repository(name, |repository| {
            let page = format!("{}/{name}", state.url);
            answer_at_once(repository, &page, route, request)
        }),
    }
}

/// What needs no look at the diff.
fn answer_at_once(
    repository: &mut Repository,
    page: &str,
    route: &[&str],
    request: &Request<'_>,
) -> Answer {
    Ok(Success::Ok(match (request.method, route) {
        ("GET", []) => json!({
            "visibility": if repository.is_public { "public" } else { "private" },
        }),
        ("GET", ["labels"]) => {
            let labels = (1..).zip(LABELS);
            request.page(labels.map(|(id, name)| json!({"id": id, "name": name})))
        }
        ("GET", ["members", "all"]) => {
            let is_found = |user: &&str| user.contains(&request.query["query"]);
            request.page(USERS.into_iter().filter(is_found).map(member_json))
        }
        ("GET", ["merge_requests"]) => merge_requests::list(repository, page, request)?,
        ("GET", ["merge_requests", number]) => merge_requests::one(repository, page, number)?,
        ("PUT", ["merge_requests", number]) => {
            merge_requests::update(repository.pull_mut(number)?, request)?;
            merge_requests::one(repository, page, number)?
        }
        ("GET", ["repository", "commits", sha]) => pipelines::merge_commit(repository, sha)?,
        ("GET", ["repository", "commits", sha, "merge_requests"]) => {
            merge_requests::with_commit(repository, page, sha, request)
        }
        ("GET", ["repository", "commits", sha, "statuses"]) => {
            pipelines::statuses(repository, sha, request)
        }
        ("POST", ["statuses", sha]) => return pipelines::add_status(repository, sha, request),
        ("GET", ["pipelines"]) => {
            request.page(repository.own_pipelines().rev().map(|it| it.json()))
        }
        ("GET", ["hooks"]) => {
            let hooks = repository.hooks.iter();
            request.page(hooks.map(|(id, hook)| json!({"id": id, "url": hook["url"]})))
        }
        ("POST", ["hooks"]) => {
            let events = "merge_requests_events note_events pipeline_events push_events";
            request.allow_only_keys(&format!("url token enable_ssl_verification {events}"), 400)?;
            require(request.body["url"].is_string(), 400, "url is missing")?;
            let id = repository.add_hook(request.body);
            let hook = json!({"id": id, "url": request.body["url"]});
            return Ok(Success::Created(hook));
        }
        ("DELETE", ["hooks", id]) => {
            let hook = repository.hooks.remove(&id_in_path(id)?);
            return hook
                .map(|_| Success::NoContent)
                .ok_or_else(Refusal::not_found);
        }
        _ => return Err(Refusal::not_found()),
    }))
}

fn user_json(login: &str) -> Value {
    json!({"id": user_id(login), "username": login})
}

fn member_json(login: &str) -> Value {
    let mut member = user_json(login);
    member["access_level"] = json!(match login {
        "visitor" | "reader" => 20,
        _ => 30,
    });
    member["state"] = json!("active");
    member
}

fn time_json(unix_millis: i64) -> Value {
    let time = jiff::Timestamp::from_millisecond(unix_millis).unwrap();
    json!(format!("{time:.3}"))
}
