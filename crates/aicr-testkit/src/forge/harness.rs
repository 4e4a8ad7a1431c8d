//! Harness Code's API, as far as a reviewer uses it, after the handlers of its open-source server.

use serde_json::{Value, json};

use super::world::*;
use super::{Dialect, Shown, fake::Shared};

pub(super) fn answer(shared: &Shared, path: &str, request: &Request<'_>) -> Answer {
    let login = match request.token {
        TOKEN => "bot",
        READ_TOKEN => "reader",
        _ => return Err((401, "Unauthorized".into())),
    };
    let is_hosted = shared.dialect == Dialect::HostedHarness;
    let path = path
        .strip_prefix(if is_hosted {
            "/gateway/code/api/v1/"
        } else {
            "/api/v1/"
        })
        .ok_or_else(not_found)?;
    let space = ["account", "org", "project"]
        .iter()
        .filter_map(|level| request.query.get(&format!("{level}Identifier")).cloned());
    let space = space.collect::<Vec<_>>().join("/");
    require(
        !is_hosted || !space.is_empty(),
        400,
        "accountIdentifier is required",
    )?;
    let mut repositories = shared.repositories.lock().unwrap();
    let (kind, rest) = path.split_once('/').unwrap_or((path, ""));
    let (name, route) = match is_hosted {
        true => rest
            .split_once('/')
            .map_or((format!("{space}/{rest}"), ""), |(name, route)| {
                (format!("{space}/{name}"), route)
            }),
        false => rest
            .split_once("/+")
            .map(|(name, route)| (name.to_owned(), route.trim_start_matches('/')))
            .unwrap_or_default(),
    };
    let describe = |name: &str, repository: &Repository| json!({"path": name, "git_url": format!("{}/git/{name}.git", shared.url), "is_public": repository.is_public});
    let json = match (kind, route) {
        ("user", _) => principal(login),
        ("principals", _) => USERS
            .iter()
            .filter(|user| format!("{user}@example.com").contains(&request.query["query"]))
            .map(|user| principal(user))
            .collect(),
        ("spaces", "members") => {
            let member = |user: &&str| json!({"principal": principal(user), "role": if *user == "visitor" { "reader" } else { "contributor" }});
            USERS.iter().map(member).collect()
        }
        ("spaces", "repos") => request.page(
            repositories
                .iter()
                .map(|(name, repository)| describe(name, repository)),
            "limit",
        ),
        ("repos", "") => describe(&name, repositories.get(&name).ok_or_else(not_found)?),
        ("repos", _) => {
            require(request.method == "GET" || login == "bot", 403, "Forbidden")?;
            let (repository, route) = (
                repositories.get_mut(&name).ok_or_else(not_found)?,
                route.split('/').collect::<Vec<_>>(),
            );
            return if request.method == "GET" {
                read(repository, &route, request)
            } else {
                write(repository, &route, request)
            };
        }
        _ => return Err(not_found()),
    };
    Ok((200, json))
}

fn read(repository: &mut Repository, route: &[&str], request: &Request<'_>) -> Answer {
    let json = match route {
        ["pullreq"] => request.page(
            repository
                .pulls
                .iter()
                .filter(|(_, pull)| pull.is_open)
                .map(|(number, pull)| pull_json(*number, pull)),
            "limit",
        ),
        ["pullreq", number] => pull_json(number.parse().unwrap_or(0), repository.pull(number)?),
        ["pullreq", _, "labels"] => json!({"label_data": request.page(labels(LABELS), "limit")}),
        ["pullreq", number, "activities"] => {
            let activity = |(id, comment): (&u64, &Shown)| {
                json!({"id": id, "parent_id": null, "text": comment.body, "author": principal(&comment.author),
                       "resolved": (!comment.is_unresolved).then_some(1), "code_comment": comment.place.as_ref().map(|_| json!({}))})
            };
            repository
                .pull(number)?
                .comments
                .iter()
                .map(activity)
                .collect()
        }
        ["checks", "commits", commit] => {
            let checks = repository.latest_checks(commit).into_iter();
            request.page(checks.map(|check| json!({"identifier": check.name, "status": check.state, "summary": check.summary})), "limit")
        }
        ["webhooks"] => request.page(
            repository
                .hooks
                .values()
                .map(|hook| json!({"identifier": hook["identifier"], "url": hook["url"]})),
            "limit",
        ),
        _ => return Err(not_found()),
    };
    Ok((200, json))
}

fn write(repository: &mut Repository, route: &[&str], request: &Request<'_>) -> Answer {
    let body = &request.body;
    let comment_text = || {
        require(
            (1..=16_384).contains(&text(&body["text"]).len()),
            400,
            "bad comment length",
        )
        .map(|()| text(&body["text"]).to_owned())
    };
    match (request.method, route) {
        ("PUT", ["checks", "commits", commit]) => {
            request.only_keys("identifier status summary link payload started ended", 400)?;
            let (name, status, payload) = (
                text(&body["identifier"]),
                text(&body["status"]),
                &body["payload"],
            );
            require(
                (1..=127).contains(&name.len())
                    && name
                        .bytes()
                        .all(|b| b.is_ascii_alphanumeric() || b"-_.$".contains(&b)),
                400,
                "bad identifier",
            )?;
            require(
                [
                    "pending",
                    "running",
                    "success",
                    "failure",
                    "error",
                    "failure_ignored",
                ]
                .contains(&status),
                400,
                "bad status",
            )?;
            require(
                text(&body["summary"]).len() <= 2_048 && text(&body["link"]).len() <= 2_048,
                400,
                "summary or link too long",
            )?;
            let has_details = payload["kind"] == "markdown"
                && payload["data"] == json!({"details": text(&payload["data"]["details"])});
            require(
                payload["version"].is_null()
                    && (has_details || (payload.is_null() && body["link"].is_string())),
                400,
                "bad payload",
            )?;
            return repository.add_check(
                commit,
                &body["identifier"],
                status,
                &body["summary"],
                &Value::Null,
            );
        }
        ("POST", ["pullreq", number, "comments"]) => {
            let comment = Shown {
                author: "bot".into(),
                body: comment_text()?,
                place: place(repository, body)?,
                is_unresolved: true,
            };
            return repository.add_comment(number, comment);
        }
        (method, ["pullreq", _, "comments", id, status @ ..]) => {
            let (comments, id) = repository.own_comment(id, "bot")?;
            match (method, status) {
                ("PATCH", []) => comments.get_mut(&id).unwrap().body = comment_text()?,
                ("PUT", ["status"]) => {
                    comments.get_mut(&id).unwrap().is_unresolved = body["status"] != "resolved"
                }
                ("DELETE", []) => _ = comments.remove(&id),
                _ => return Err(not_found()),
            }
        }
        ("PUT", ["pullreq", number, "labels"]) => {
            let label = body["label_id"]
                .as_u64()
                .and_then(|id| LABELS.get(id as usize - 1))
                .ok_or_else(not_found)?;
            add_once(&mut repository.pull(number)?.labels, label);
        }
        ("PUT", ["pullreq", number, "reviewers"]) => {
            let (pull, asked) = (
                repository.pull(number)?,
                USERS
                    .iter()
                    .find(|user| body["reviewer_id"] == user_id(user))
                    .ok_or_else(not_found)?,
            );
            require(
                *asked != pull.author,
                400,
                "the author cannot be a reviewer",
            )?;
            add_once(&mut pull.reviewers, asked);
        }
        ("POST", ["webhooks"]) => {
            request.only_keys(
                "identifier display_name description url secret enabled insecure triggers",
                400,
            )?;
            require(
                !repository
                    .hooks
                    .values()
                    .any(|hook| hook["identifier"] == body["identifier"]),
                409,
                "duplicate identifier",
            )?;
            let id = repository.next_id();
            repository.hooks.insert(id, body.clone());
        }
        ("DELETE", ["webhooks", identifier]) => repository
            .hooks
            .retain(|_, hook| hook["identifier"] != *identifier),
        _ => return Err(not_found()),
    }
    Ok((200, json!({})))
}

/// Any line of a changed file will do.
fn place(repository: &Repository, body: &Value) -> Result<Option<String>, Refusal> {
    let (source, target, path) = (
        text(&body["source_commit_sha"]),
        text(&body["target_commit_sha"]),
        text(&body["path"]),
    );
    if source.is_empty() && target.is_empty() {
        return Ok(None);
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
    require(
        !repository.hunks(target, source, path, false).is_empty(),
        400,
        "the file is not in the diff",
    )?;
    Ok(Some(format!(
        "{path}:{}{}",
        if body["line_end_new"] == true {
            ""
        } else {
            "-"
        },
        body["line_end"]
    )))
}

fn principal(login: &str) -> Value {
    json!({"id": user_id(login), "uid": login, "email": format!("{login}@example.com")})
}

fn labels(names: impl IntoIterator<Item: serde::Serialize>) -> Vec<Value> {
    (1..)
        .zip(names)
        .map(|(id, name)| json!({"id": id, "key": name}))
        .collect()
}

fn pull_json(number: u64, pull: &Pull) -> Value {
    json!({
        "number": number, "state": if pull.is_open { "open" } else { "closed" }, "title": pull.title, "description": "",
        "author": principal(&pull.author), "source_sha": pull.head, "merge_base_sha": pull.merge_base, "source_branch": pull.source,
        "target_branch": pull.target, "source_repo_id": 1 + u64::from(pull.is_from_fork), "target_repo_id": 1, "labels": labels(&pull.labels),
    })
}
