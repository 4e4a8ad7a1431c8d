//! GitHub Enterprise Server's API, as far as a reviewer uses it. It has no route that merges.

use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::world::*;
use super::{Shown, fake::Shared};

pub(super) const APP_HOOK_SECRET: &str = "app-hook-secret";

pub(super) fn answer(shared: &Shared, path: &str, request: &Request<'_>) -> Answer {
    let segments: Vec<&str> = path.trim_start_matches("/api/v3/").split('/').collect();
    match (request.method, segments.as_slice()) {
        ("POST", ["app-manifests", "good-code", "conversions"]) => {
            let page = format!("{}/github-apps/bot", shared.url);
            return Ok((
                201,
                json!({"id": 1, "html_url": page, "pem": shared.app_pem(), "webhook_secret": APP_HOOK_SECRET}),
            ));
        }
        (_, ["app-manifests", ..]) => return Err(not_found()),
        ("GET", ["app"]) => return as_app(shared, request).map(|()| (200, json!({"slug": "bot"}))),
        ("GET", [.., "installation"]) => {
            return as_app(shared, request).map(|()| (200, json!({"id": 5})));
        }
        ("POST", ["app", "installations", "5", "access_tokens"]) => {
            return as_app(shared, request).map(|()| (201, json!({"token": APP_TOKEN})));
        }
        _ => {}
    }
    let login = match request.token {
        TOKEN => "bot",
        READ_TOKEN => "reader",
        ACTIONS_TOKEN => "github-actions[bot]",
        APP_TOKEN => "bot[bot]",
        _ => return Err((401, "Bad credentials".into())),
    };
    let mut repositories = shared.repositories.lock().unwrap();
    let listing = |owner: &str| {
        let owned = repositories
            .iter()
            .filter(|(name, _)| name.starts_with(owner));
        request.page(
            owned.map(|(name, repository)| repository_json(name, 1, repository)),
            "per_page",
        )
    };
    match (request.method, segments.as_slice()) {
        ("GET", ["user"]) => require(
            !request.token.starts_with("ghs_"),
            403,
            "Resource not accessible by integration",
        )
        .map(|()| (200, user(login))),
        ("GET", ["orgs", owner, "repos"]) => Ok((200, listing(&format!("{owner}/")))),
        ("GET", ["installation", "repositories"]) => {
            Ok((200, json!({"repositories": listing("")})))
        }
        ("POST", ["", "api", "graphql"]) => {
            let query = text(&request.body["query"]);
            let strings: Vec<&str> = query.split('"').skip(1).step_by(2).collect();
            let [owner, name, commits @ ..] = strings.as_slice() else {
                return Ok((200, json!({"data": {"viewer": {"login": login}}})));
            };
            let author = |(index, commit): (usize, &&str)| {
                let address = repositories[&format!("{owner}/{name}")].git(&[
                    "log",
                    "-1",
                    "--format=%ae",
                    commit,
                ]);
                let user = USERS
                    .iter()
                    .find(|user| address == format!("{user}@example.com"))
                    .map(|login| user(login));
                (format!("c{index}"), json!({"author": {"user": user}}))
            };
            Ok((
                200,
                json!({"data": {"repository": commits.iter().enumerate().map(author).collect::<Value>()}}),
            ))
        }
        (_, ["repos", owner, name, route @ ..]) => {
            require(
                request.method == "GET" || request.token != READ_TOKEN,
                403,
                "Resource not accessible by integration",
            )?;
            let name = format!("{owner}/{name}");
            let repository = repositories.get_mut(&name).ok_or_else(not_found)?;
            if request.method == "GET" {
                read(&name, repository, route, request)
            } else {
                write(repository, route, request, login)
            }
        }
        _ => Err(not_found()),
    }
}

fn as_app(shared: &Shared, request: &Request<'_>) -> Result<(), Refusal> {
    let claims = || {
        let (message, signature) = request.token.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(
            &RSA_PKCS1_2048_8192_SHA256,
            shared.app_key.get()?.public_key().as_ref(),
        );
        key.verify(
            message.as_bytes(),
            &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?,
        )
        .ok()?;
        serde_json::from_slice::<Value>(
            &BASE64_URL_SAFE_NO_PAD
                .decode(message.split_once('.')?.1)
                .ok()?,
        )
        .ok()
    };
    let now = std::time::SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap()
        .as_secs();
    let is_current = |claims: Value| {
        claims["iss"] == 1
            && claims["iat"].as_u64() <= Some(now)
            && (now..=now + 600).contains(&claims["exp"].as_u64().unwrap_or(0))
    };
    require(
        claims().is_some_and(is_current),
        401,
        "A JSON web token could not be decoded",
    )
}

fn read(name: &str, repository: &mut Repository, route: &[&str], request: &Request<'_>) -> Answer {
    let page = |items: Vec<Value>| request.page(items, "per_page");
    let json = match route {
        ["pulls"] => page(
            repository
                .pulls
                .iter()
                .filter(|(_, pull)| pull.is_open)
                .map(|(number, _)| pull_json(name, repository, *number))
                .collect(),
        ),
        ["pulls", number] => repository
            .pull(number)
            .map(drop)
            .map(|()| pull_json(name, repository, number.parse().unwrap()))?,
        ["labels"] => page(labels(LABELS)),
        ["hooks"] => page(
            repository
                .hooks
                .iter()
                .map(|(id, hook)| json!({"id": id, "config": {"url": hook["config"]["url"]}}))
                .collect(),
        ),
        ["collaborators", login, "permission"] => {
            json!({"permission": if *login == "visitor" { "read" } else { "write" }})
        }
        ["commits", commit, "status"] => {
            let status = |check: Check| json!({"context": check.name, "state": check.state, "description": check.summary});
            json!({"statuses": page(repository.latest_checks(commit).into_iter().map(status).collect())})
        }
        ["commits", commit, "check-runs"] => {
            let run = |check: Check| {
                let conclusion = Some(check.state).filter(|state| state != "pending");
                json!({"id": check.id, "name": check.name, "conclusion": conclusion, "external_id": check.external_id, "output": {"title": check.summary}})
            };
            json!({"check_runs": page(repository.latest_checks(commit).into_iter().map(run).collect())})
        }
        [kind @ ("issues" | "pulls"), number, "comments"] => {
            let comments = repository
                .pull(number)?
                .comments
                .iter()
                .filter(|(_, comment)| comment.place.is_some() == (*kind == "pulls"));
            page(comments.map(|(id, comment)| json!({"id": id, "user": user(&comment.author), "body": comment.body})).collect())
        }
        _ => return Err(not_found()),
    };
    Ok((200, json))
}

fn write(
    repository: &mut Repository,
    route: &[&str],
    request: &Request<'_>,
    login: &str,
) -> Answer {
    let body = &request.body;
    match (request.method, route) {
        ("POST", ["statuses", commit]) => {
            request.only_keys("state context description target_url", 422)?;
            let (state, description) = (text(&body["state"]), text(&body["description"]));
            require(
                ["pending", "success", "failure", "error"].contains(&state),
                422,
                "state is not included in the list",
            )?;
            require(
                description.chars().count() <= 140 && description.chars().all(|c| c <= '\u{FFFF}'),
                422,
                "description is not valid",
            )?;
            repository.add_check(
                commit,
                &body["context"],
                state,
                &body["description"],
                &Value::Null,
            )
        }
        ("POST", ["check-runs"]) => repository.add_check(
            text(&body["head_sha"]),
            &body["name"],
            run_state(request)?,
            &body["output"]["title"],
            &body["external_id"],
        ),
        ("PATCH", ["check-runs", id]) => {
            let state = run_state(request)?;
            let run = repository
                .checks
                .values_mut()
                .flatten()
                .find(|check| check.id.to_string() == *id)
                .ok_or_else(not_found)?;
            require(
                state != "pending" || run.state == "pending",
                422,
                "a completed run cannot be reopened",
            )?;
            (run.state, run.summary, run.external_id) = (
                state.into(),
                text(&body["output"]["title"]).into(),
                body["external_id"].clone(),
            );
            Ok((200, json!({})))
        }
        ("POST", ["issues", number, "comments"]) => {
            repository.add_comment(number, comment(login, body, None)?)
        }
        (method, [kind, "comments", id]) => {
            let (comments, id) = repository.own_comment(id, login)?;
            require(
                comments[&id].place.is_some() == (*kind == "pulls"),
                404,
                "Not Found",
            )?;
            match method {
                "PATCH" => comments.insert(id, comment(login, body, comments[&id].place.clone())?),
                _ => comments.remove(&id),
            };
            Ok((204, Value::Null))
        }
        ("POST", ["pulls", number, "reviews"]) => review(repository, number, body, login),
        ("POST", ["issues", number, "labels"]) => {
            // A label that does not exist is made.
            let pull = repository.pull(number)?;
            body["labels"]
                .as_array()
                .unwrap()
                .iter()
                .for_each(|label| add_once(&mut pull.labels, text(label)));
            Ok((200, json!([])))
        }
        ("POST", ["pulls", number, "requested_reviewers"]) => {
            let (pull, asked) = (repository.pull(number)?, text(&body["reviewers"][0]));
            require(
                asked != pull.author && asked != "visitor",
                422,
                "Reviews may only be requested from collaborators",
            )?;
            add_once(&mut pull.reviewers, asked);
            Ok((201, json!({})))
        }
        ("POST", ["hooks"]) => {
            require(
                !repository
                    .hooks
                    .values()
                    .any(|hook| hook["config"]["url"] == body["config"]["url"]),
                422,
                "Hook already exists",
            )?;
            let id = repository.next_id();
            repository.hooks.insert(id, body.clone());
            Ok((201, json!({"id": id})))
        }
        ("DELETE", ["hooks", id]) => repository
            .hooks
            .remove(&id.parse().unwrap())
            .map(|_| (204, Value::Null))
            .ok_or_else(not_found),
        _ => Err(not_found()),
    }
}

fn run_state<'a>(request: &'a Request<'_>) -> Result<&'a str, Refusal> {
    let (body, output) = (&request.body, &request.body["output"]);
    require(
        request.token == APP_TOKEN,
        403,
        "You must authenticate via a GitHub App",
    )?;
    require(
        output["title"].is_string() && (1..=65_535).contains(&text(&output["summary"]).len()),
        422,
        "output is not valid",
    )?;
    require(
        (body["status"] == "completed") == body["conclusion"].is_string(),
        422,
        "a completed run needs a conclusion",
    )?;
    Ok(body["conclusion"].as_str().unwrap_or("pending"))
}

/// One bad comment sinks the whole review.
fn review(repository: &mut Repository, number: &str, body: &Value, login: &str) -> Answer {
    require(
        body["event"] == "COMMENT" && !text(&body["body"]).is_empty(),
        422,
        "this fake takes only comments",
    )?;
    let (merge_base, mut comments) = (repository.pull(number)?.merge_base.clone(), vec![]);
    for each in body["comments"].as_array().unwrap() {
        let (path, is_old, line) = (
            text(&each["path"]),
            each["side"] == "LEFT",
            each["line"].as_u64().unwrap_or(0),
        );
        let start = each["start_line"].as_u64();
        require(
            (is_old || each["side"] == "RIGHT")
                && start.is_none_or(|start| start < line && each["start_side"] == each["side"]),
            422,
            "bad range",
        )?;
        let hunks = repository.hunks(&merge_base, text(&body["commit_id"]), path, is_old);
        require(
            hunks
                .iter()
                .any(|hunk| hunk.contains(&line) && hunk.contains(&start.unwrap_or(line))),
            422,
            "Line could not be resolved",
        )?;
        comments.push(comment(
            login,
            each,
            Some(format!("{path}:{}{line}", if is_old { "-" } else { "" })),
        )?);
    }
    comments
        .into_iter()
        .try_fold((200, json!({})), |_, comment| {
            repository.add_comment(number, comment)
        })
}

fn comment(login: &str, json: &Value, place: Option<String>) -> Result<Shown, Refusal> {
    require(
        (1..=65_536).contains(&text(&json["body"]).chars().count()),
        422,
        "Body is too long",
    )?;
    Ok(Shown {
        author: login.into(),
        body: text(&json["body"]).into(),
        is_unresolved: place.is_some(),
        place,
    })
}

fn user(login: &str) -> Value {
    json!({"id": user_id(login), "login": login})
}

fn labels(names: impl IntoIterator<Item: serde::Serialize>) -> Vec<Value> {
    (1..)
        .zip(names)
        .map(|(id, name)| json!({"id": id, "name": name}))
        .collect()
}

fn repository_json(name: &str, id: u64, repository: &Repository) -> Value {
    json!({"id": id, "full_name": name, "private": !repository.is_public})
}

fn pull_json(name: &str, repository: &Repository, number: u64) -> Value {
    let pull = &repository.pulls[&number];
    let on_lines = pull
        .comments
        .values()
        .filter(|comment| comment.place.is_some())
        .count();
    json!({
        "number": number, "state": if pull.is_open { "open" } else { "closed" }, "merged_at": null, "title": pull.title, "body": null,
        "user": user(&pull.author), "html_url": format!("https://github.example.com/{name}/pull/{number}"),
        "head": {"ref": pull.source, "sha": pull.head, "repo": repository_json(name, 1 + u64::from(pull.is_from_fork), repository)},
        "base": {"ref": pull.target, "sha": pull.base, "repo": repository_json(name, 1, repository)},
        "labels": labels(&pull.labels), "requested_reviewers": pull.reviewers.iter().map(|login| user(login)).collect::<Value>(),
        "comments": pull.comments.len() - on_lines, "review_comments": on_lines,
    })
}
