//! GitHub Enterprise Server's API, as far as a reviewer uses it. It has no route that merges.

mod app;
mod read;
mod review;
mod write;

use serde_json::{Map, Value, json};

pub(super) use self::app::APP_HOOK_SECRET;
use super::Repository;
use super::request::{Answer, Refusal, Request, Success, require, text};
use super::state::State;
use super::world::{ACTIONS_TOKEN, APP_TOKEN, READ_TOKEN, TOKEN, USERS, email, user_id};

const NO_RIGHT: &str = "Resource not accessible by integration";

pub(super) fn answer(state: &State, request: &Request<'_>) -> Answer {
    let path = request.path.trim_start_matches("/api/v3/");
    let route: Vec<&str> = path.split('/').collect();
    if let Some(answer) = app::answer(state, &route, request) {
        return answer;
    }
    let login = match request.token {
        TOKEN => "bot",
        READ_TOKEN => "reader",
        ACTIONS_TOKEN => "github-actions[bot]",
        APP_TOKEN => "bot[bot]",
        _ => return Err(Refusal::new(401, "Bad credentials")),
    };
    let json = match (request.method, route.as_slice()) {
        ("GET", ["user"]) => {
            require(!request.token.starts_with("ghs_"), 403, NO_RIGHT)?;
            user_json(login)
        }
        ("GET", ["user", "repos"]) => repositories(state, "", request),
        ("GET", ["orgs", owner, "repos"]) => repositories(state, &format!("{owner}/"), request),
        ("GET", ["installation", "repositories"]) => {
            json!({"repositories": repositories(state, "", request)})
        }
        ("POST", ["", "api", "graphql"]) => graphql(state, text(&request.body["query"]), login)?,
        (_, ["repos", owner, name, route @ ..]) => {
            return in_repository(state, &format!("{owner}/{name}"), route, request, login);
        }
        _ => return Err(Refusal::not_found()),
    };
    Ok(Success::Ok(json))
}

fn in_repository(
    state: &State,
    name: &str,
    route: &[&str],
    request: &Request<'_>,
    login: &str,
) -> Answer {
    if request.method == "GET" {
        return state.with_repository(name, |repository| {
            read::answer(name, repository, route, request)
        });
    }
    require(request.token != READ_TOKEN, 403, NO_RIGHT)?;
    match (request.method, route) {
        ("POST", ["pulls", number, "reviews"]) => {
            review::post(state, name, number, request.body, login)
        }
        _ => state.with_repository(name, |repository| {
            write::answer(repository, route, request, login)
        }),
    }
}

/// A page of those whose full name starts with `prefix`.
fn repositories(state: &State, prefix: &str, request: &Request<'_>) -> Value {
    let repositories = state.repositories();
    let listed = repositories
        .iter()
        .filter(|(name, _)| name.starts_with(prefix))
        .map(|(name, repository)| repository_json(name, 1, repository));
    request.page(listed)
}

/// It knows two queries: who the viewer is, and who wrote some commits of a repository. Only the
/// second has strings in it.
fn graphql(state: &State, query: &str, login: &str) -> Result<Value, Refusal> {
    let strings: Vec<&str> = query.split('"').skip(1).step_by(2).collect();
    let [owner, name, commits @ ..] = strings.as_slice() else {
        return Ok(json!({"data": {"viewer": {"login": login}}}));
    };
    let git = state.git(&format!("{owner}/{name}"))?;
    let mut fields = Map::new();
    for (index, commit) in commits.iter().enumerate() {
        let address = git.run(&["log", "-1", "--format=%ae", commit]);
        let author = USERS.into_iter().find(|user| email(user) == address);
        let field = json!({"author": {"user": author.map(user_json)}});
        fields.insert(format!("c{index}"), field);
    }
    Ok(json!({"data": {"repository": fields}}))
}

fn user_json(login: &str) -> Value {
    json!({"id": user_id(login), "login": login})
}

fn repository_json(name: &str, id: u64, repository: &Repository) -> Value {
    json!({"id": id, "full_name": name, "private": !repository.is_public})
}

/// The `body` of a comment in a request.
fn comment_body(comment: &Value) -> Result<&str, Refusal> {
    let body = text(&comment["body"]);
    let length = body.chars().count();
    require((1..=65_536).contains(&length), 422, "Body is too long")?;
    Ok(body)
}
