//! Harness Code's API, as far as a reviewer uses it, after the handlers of its open-source server.

mod read;
mod write;

use serde_json::{Value, json};

use super::request::{Answer, Refusal, Request, Success, require};
use super::state::State;
use super::world::{READ_TOKEN, TOKEN, USERS, email, user_id};
use super::{Dialect, Repository};

/// What a request is about, which the two editions say in different ways.
struct Target<'a> {
    /// The first segment, such as `repos`.
    collection: &'a str,
    /// The full path of a repository or space.
    name: String,
    /// What follows the name.
    route: &'a str,
}

pub(super) fn answer(state: &State, request: &Request<'_>) -> Answer {
    let login = match request.token {
        TOKEN => "bot",
        READ_TOKEN => "reader",
        _ => return Err(Refusal::new(401, "Unauthorized")),
    };
    let target = if state.dialect == Dialect::HostedHarness {
        hosted_target(request)?
    } else {
        open_source_target(request)?
    };
    let name = &target.name;
    let json = match (target.collection, target.route) {
        ("user", _) => principal_json(login),
        ("principals", _) => {
            let users = USERS.into_iter();
            let found = users.filter(|user| email(user).contains(&request.query["query"]));
            found.map(principal_json).collect()
        }
        ("spaces", "members") => USERS.into_iter().map(member_json).collect(),
        ("spaces", "repos") => {
            let repositories = state.repositories();
            let all = repositories.iter();
            request.page(all.map(|(name, repository)| repository_json(state, name, repository)))
        }
        ("repos", "") => state.with_repository(name, |repository| {
            Ok(repository_json(state, name, repository))
        })?,
        ("repos", route) => {
            let route: Vec<&str> = route.split('/').collect();
            if request.method != "GET" {
                require(login == "bot", 403, "Forbidden")?;
                return write::answer(state, name, &route, request);
            }
            state.with_repository(name, |repository| read::answer(repository, &route, request))?
        }
        _ => return Err(Refusal::not_found()),
    };
    Ok(Success::Ok(json))
}

/// The path is `COLLECTION/NAME/ROUTE`, and the query gives the space.
fn hosted_target<'a>(request: &Request<'a>) -> Result<Target<'a>, Refusal> {
    let path = request.path.strip_prefix("/gateway/code/api/v1/");
    let mut parts = path.ok_or_else(Refusal::not_found)?.splitn(3, '/');
    let collection = parts.next().unwrap_or_default();
    let own_name = parts.next().unwrap_or_default();

    let levels: Vec<&str> = ["accountIdentifier", "orgIdentifier", "projectIdentifier"]
        .into_iter()
        .filter_map(|key| request.query.get(key).map(String::as_str))
        .collect();
    let space = levels.join("/");
    require(!space.is_empty(), 400, "accountIdentifier is required")?;
    Ok(Target {
        collection,
        name: format!("{space}/{own_name}"),
        route: parts.next().unwrap_or_default(),
    })
}

/// The path is `COLLECTION/FULL/NAME/+/ROUTE`.
fn open_source_target<'a>(request: &Request<'a>) -> Result<Target<'a>, Refusal> {
    let path = request.path.strip_prefix("/api/v1/");
    let path = path.ok_or_else(Refusal::not_found)?;
    let (collection, rest) = path.split_once('/').unwrap_or((path, ""));
    let (name, route) = rest.split_once("/+").unwrap_or_default();
    Ok(Target {
        collection,
        name: name.to_owned(),
        route: route.trim_start_matches('/'),
    })
}

fn principal_json(login: &str) -> Value {
    json!({"id": user_id(login), "uid": login, "email": email(login)})
}

fn member_json(login: &str) -> Value {
    let role = match login {
        "visitor" => "reader",
        _ => "contributor",
    };
    json!({"principal": principal_json(login), "role": role})
}

fn repository_json(state: &State, name: &str, repository: &Repository) -> Value {
    json!({
        "path": name,
        "git_url": format!("{}/git/{name}.git", state.url),
        "is_public": repository.is_public,
    })
}
