//! Notes, and the discussions that they form.

use serde_json::{Value, json};

use super::merge_requests::{FileDiff, file_diffs};
use super::{time_json, user_json};
use crate::forge::git::read_hunk_header;
use crate::forge::request::{Answer, Refusal, Request, Success, require, text};
use crate::forge::state::State;
use crate::forge::view::Line;
use crate::forge::world::id_in_path;
use crate::forge::{Pull, Repository, Shown};

/// Longer than GitLab's own writes to a new note take.
const TIME_TO_EDIT: i64 = 5_000;

pub(super) fn answer(
    state: &State,
    name: &str,
    number: &str,
    route: &[&str],
    request: &Request<'_>,
) -> Answer {
    let mut note = None;
    if (request.method, route) == ("POST", &["discussions"]) {
        note = Some(on_line(state, name, number, request)?);
    }
    state.with_repository(name, |repository| {
        let id = match note {
            Some(note) => repository.add_comment(number, note)?,
            None if request.method == "POST" => add(repository, number, route, request)?,
            None => return read_or_change(repository, number, route, request),
        };
        let note = &repository.pull(number)?.comments[&id];
        Ok(Success::Created(note_json(id, note, true)))
    })
}

fn add(
    repository: &mut Repository,
    number: &str,
    route: &[&str],
    request: &Request<'_>,
) -> Result<u64, Refusal> {
    request.allow_only_keys("body", 400)?;
    let body = body_of(request);
    match route {
        ["notes"] => repository.add_comment(number, Shown::in_conversation("bot", &body?)),
        ["discussions", id, "notes"] => {
            repository.add_reply(number, first_note(id)?, "bot", &body?)
        }
        _ => Err(Refusal::not_found()),
    }
}

fn read_or_change(
    repository: &mut Repository,
    number: &str,
    route: &[&str],
    request: &Request<'_>,
) -> Answer {
    Ok(Success::Ok(match (request.method, route) {
        ("GET", ["discussions"]) => request.page(discussions(repository.pull(number)?)),
        ("PUT", ["notes", id]) => {
            request.allow_only_keys("body", 400)?;
            let id = id_in_path(id)?;
            let note = repository.own_comment(id, "bot")?;
            note.edit(&body_of(request)?);
            note_json(id, note, true)
        }
        ("PUT", ["discussions", id]) => {
            request.allow_only_keys("resolved", 400)?;
            let note = repository.own_comment(first_note(id)?, "bot")?;
            require(note.is_on_line(), 403, "403 Forbidden")?;
            note.is_unresolved = request.body["resolved"] != true;
            json!({"id": id})
        }
        ("DELETE", ["notes", id]) => {
            let id = id_in_path(id)?;
            repository.own_comment(id, "bot")?;
            repository.remove_comment(id);
            return Ok(Success::NoContent);
        }
        _ => return Err(Refusal::not_found()),
    }))
}

/// As GitLab stores it. This fake takes any line that starts with a slash for a quick action, even
/// in a block of code, and no test may outlive one.
fn body_of(request: &Request<'_>) -> Result<String, Refusal> {
    let body = text(&request.body["body"]).replace('\r', "");
    let is_action = |line: &&str| {
        let name = line.strip_prefix('/');
        name.is_some_and(|name| name.starts_with(char::is_alphabetic))
    };
    let action = body.lines().find(is_action);
    assert_eq!(action, None, "a note runs a quick action");
    let fits = (1..=1_000_000).contains(&body.trim().chars().count());
    require(fits, 400, "bad note length")?;
    Ok(body.trim_end().to_owned())
}

fn on_line(
    state: &State,
    name: &str,
    number: &str,
    request: &Request<'_>,
) -> Result<Shown, Refusal> {
    request.allow_only_keys("body position", 400)?;
    state.with_repository(name, |repository| repository.pull(number).map(drop))?;
    let position = &request.body["position"];
    let [base, start, head] = ["base_sha", "start_sha", "head_sha"].map(|key| text(&position[key]));
    let is_whole = position["position_type"] == "text" && ![base, start, head].contains(&"");
    require(is_whole, 400, "position is incomplete")?;

    let numbers = (position["old_line"].as_u64(), position["new_line"].as_u64());
    let is_there = |file: &FileDiff| {
        position["old_path"] == file.old_path
            && position["new_path"] == file.new_path
            && lines_of(&file.hunks).contains(&numbers)
    };
    let files = file_diffs(&state.git(name)?, base, head);
    let invalid = "line_code must be a valid line code";
    require(files.iter().any(is_there), 400, invalid)?;
    let line = Line {
        commit: head,
        path: text(&position["new_path"]),
        number: numbers.1.or(numbers.0).unwrap(),
        is_removed: numbers.1.is_none(),
    };
    Ok(Shown::on_line("bot", &body_of(request)?, &line))
}

/// The old and the new number of each line. An added or a removed line has only one.
fn lines_of(hunks: &str) -> Vec<(Option<u64>, Option<u64>)> {
    let mut lines = vec![];
    let mut left = None;
    for line in hunks.lines() {
        if let Some(hunk) = read_hunk_header(line) {
            left = Some(hunk);
        } else if let Some(hunk) = &mut left {
            let old = line.starts_with([' ', '-']).then(|| hunk.old.next());
            let new = line.starts_with([' ', '+']).then(|| hunk.new.next());
            lines.push((old.flatten(), new.flatten()));
        }
    }
    lines.retain(|numbers| *numbers != (None, None));
    lines
}

/// GitLab's own is a hash of 40 digits.
pub(super) fn discussion_id(first_note: u64) -> String {
    format!("{first_note:040x}")
}

fn first_note(discussion_id: &str) -> Result<u64, Refusal> {
    u64::from_str_radix(discussion_id, 16).map_err(|_| Refusal::not_found())
}

fn discussions(pull: &Pull) -> Vec<Value> {
    let mut threads = std::collections::BTreeMap::<u64, Vec<(u64, &Shown)>>::new();
    for (id, note) in &pull.comments {
        let thread = threads.entry(note.parent.unwrap_or(*id)).or_default();
        thread.push((*id, note));
    }
    let discussion = |(first, notes): (u64, Vec<(u64, &Shown)>)| {
        let is_alone = matches!(notes[..], [(_, only)] if !only.is_on_line());
        let notes = notes.iter().map(|(id, it)| note_json(*id, it, is_alone));
        let notes: Value = notes.collect();
        json!({"id": discussion_id(first), "individual_note": is_alone, "notes": notes})
    };
    threads.into_iter().map(discussion).collect()
}

fn note_json(id: u64, note: &Shown, is_alone: bool) -> Value {
    let updated = note.created + TIME_TO_EDIT * i64::from(note.is_edited);
    let mut json = json!({
        "id": id,
        "type": null,
        "body": note.body,
        "author": user_json(&note.author),
        "system": false,
        "internal": false,
        "created_at": time_json(note.created),
        "updated_at": time_json(updated),
        "resolvable": note.is_on_line() || !is_alone,
    });
    if note.is_on_line() {
        json["type"] = json!("DiffNote");
        json["resolved"] = json!(!note.is_unresolved && note.parent.is_none());
    } else if !is_alone {
        json["type"] = json!("DiscussionNote");
        json["resolved"] = json!(false);
    }
    json
}
