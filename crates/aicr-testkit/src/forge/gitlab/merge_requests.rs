//! Merge requests, and their diffs.

use serde_json::{Value, json};

use super::{time_json, user_json};
use crate::forge::git::Git;
use crate::forge::request::{Answer, Refusal, Request, Success, items, require, text};
use crate::forge::state::State;
use crate::forge::world::{LABELS, USERS, add_once, id_in_path, user_id};
use crate::forge::{Pull, Repository};

pub(super) struct FileDiff {
    pub old_path: String,
    pub new_path: String,
    pub hunks: String,
}

pub(super) fn list(
    repository: &Repository,
    page: &str,
    request: &Request<'_>,
) -> Result<Value, Refusal> {
    let since = match request.query.get("updated_after") {
        Some(time) => time.parse::<jiff::Timestamp>(),
        None => Ok(jiff::Timestamp::UNIX_EPOCH),
    };
    let since = since.map_err(|_| Refusal::new(400, "updated_after is invalid"))?;
    let pulls = repository.pulls.iter().filter(|(_, pull)| {
        request.has("state", state_of(pull)) && updated_at(pull) >= since.as_millisecond()
    });
    Ok(request.page(pulls.map(|(number, pull)| listed_json(page, *number, pull))))
}

/// GitLab also lists those that have the commit below their head.
pub(super) fn with_commit(
    repository: &Repository,
    page: &str,
    sha: &str,
    request: &Request<'_>,
) -> Value {
    let pulls = repository.pulls.iter().filter(|(_, pull)| pull.head == sha);
    request.page(pulls.map(|(number, pull)| listed_json(page, *number, pull)))
}

pub(super) fn one(repository: &Repository, page: &str, number: &str) -> Result<Value, Refusal> {
    let pull = repository.pull(number)?;
    let number = id_in_path(number)?;
    let mut json = listed_json(page, number, pull);
    json["head_pipeline"] = json!(repository.head_pipeline(number).map(|it| it.json()));
    json["diff_refs"] = json!({
        "base_sha": pull.merge_base,
        "start_sha": pull.base,
        "head_sha": pull.head,
    });
    Ok(json)
}

fn listed_json(page: &str, number: u64, pull: &Pull) -> Value {
    let reviewers: Value = pull.reviewers.iter().map(|it| user_json(it)).collect();
    json!({
        "iid": number,
        "state": state_of(pull),
        "title": pull.title,
        "description": Some(&pull.description).filter(|text| !text.is_empty()),
        "author": user_json(&pull.author),
        "sha": Some(&pull.head).filter(|sha| !sha.is_empty()),
        "source_branch": pull.source,
        "target_branch": pull.target,
        "source_project_id": pull.source_repository_id(),
        "target_project_id": 1,
        "web_url": format!("{page}/-/merge_requests/{number}"),
        "draft": pull.is_draft,
        "merged_at": pull.merged_at.map(time_json),
        "updated_at": time_json(updated_at(pull)),
        "labels": pull.labels,
        "reviewers": reviewers,
    })
}

fn state_of(pull: &Pull) -> &'static str {
    match (pull.merged_at, pull.is_open) {
        (Some(_), _) => "merged",
        (None, true) => "opened",
        (None, false) => "closed",
    }
}

fn updated_at(pull: &Pull) -> i64 {
    pull.merged_at.unwrap_or_default()
}

/// The same route can also close or retarget it, which no reviewer may do.
pub(super) fn update(pull: &mut Pull, request: &Request<'_>) -> Result<(), Refusal> {
    request.allow_only_keys("add_labels reviewer_ids", 400)?;
    for label in items(&request.body["add_labels"]) {
        require(LABELS.contains(&text(label)), 400, "it would make a label")?;
        add_once(&mut pull.labels, text(label));
    }
    if let Some(ids) = request.body["reviewer_ids"].as_array() {
        let logins = USERS.into_iter();
        let named = logins.filter(|login| ids.contains(&json!(user_id(login))));
        pull.reviewers = named.map(str::to_owned).collect();
    }
    Ok(())
}

pub(super) fn diffs(state: &State, name: &str, number: &str, request: &Request<'_>) -> Answer {
    let size = request.query["per_page"].parse::<usize>().unwrap();
    require(size <= 30, 500, "older versions fail on a longer page")?;
    let (base, head) = state.with_repository(name, |repository| {
        let pull = repository.pull(number)?;
        Ok((pull.merge_base.clone(), pull.head.clone()))
    })?;
    let files = file_diffs(&state.git(name)?, &base, &head).into_iter();
    Ok(Success::Ok(request.page(files.map(
        |file| json!({"old_path": file.old_path, "new_path": file.new_path, "diff": file.hunks}),
    ))))
}

pub(super) fn file_diffs(git: &Git, base: &str, head: &str) -> Vec<FileDiff> {
    let names = git.run(&["diff", "-M", "-z", "--name-status", base, head]);
    let mut fields = names.split_terminator('\0');
    let mut files = vec![];
    while let (Some(status), Some(old_path)) = (fields.next(), fields.next()) {
        let mut new_path = old_path;
        if status.starts_with('R') {
            new_path = fields.next().unwrap();
        }
        let diff = git.run(&["diff", "-M", base, head, "--", old_path, new_path]);
        let start = diff.find("\n@@").map_or(diff.len(), |end| end + 1);
        files.push(FileDiff {
            old_path: old_path.to_owned(),
            new_path: new_path.to_owned(),
            hunks: diff.split_at(start).1.to_owned(),
        });
    }
    files
}
