//! The built-in tools. They serve git objects of the reviewed commits, and nothing else on the machine.

use aicr_diff::FileChange;
use aicr_git::{GitError, Object, Snapshot, Version};
use aicr_model::Tool;
use serde_json::{Value, json};

use crate::document::{Numbers, clip, describe, push_line, quoted};
use crate::{Change, mask, mask_lines, plan::Plan};

const MAX_MATCHES: usize = 50;
const MAX_COMMITS: usize = 10;
const DEFAULT_LINES: usize = 200;

pub(crate) struct Output {
    pub text: String,
    /// What the text was drawn from, without line numbers.
    pub source: String,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self {
            source: text.clone(),
            text,
        }
    }
}

pub(crate) fn built_in(has_repository: bool) -> Vec<Tool> {
    let tool = |name: &str, description: &str, properties: Value| Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: json!({"type": "object", "properties": properties}),
    };
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let mut tools = vec![
        tool(
            "diff",
            "The diff of a changed file from line `start`; without a path, the list of all changed files.",
            json!({"path": text, "start": number}),
        ),
        tool(
            "read_file",
            "Lines `start` to `end` of a file after the change, or `before` it. Lists a folder.",
            json!({"path": text, "start": number, "end": number, "before": {"type": "boolean"}}),
        ),
        tool(
            "search",
            "Lines after the change that match a POSIX extended `regex`, within an optional folder or glob.",
            json!({"regex": text, "path": text}),
        ),
        tool(
            "history",
            "The last commits that touched a path before the change.",
            json!({"path": text}),
        ),
    ];
    tools.truncate(if has_repository { tools.len() } else { 1 });
    tools
}

/// A mistake in the call is explained to the model. Fails only if the repository does.
pub(crate) async fn look_up(
    plan: &Plan<'_>,
    tool: &str,
    arguments: &Value,
) -> Result<Output, GitError> {
    if !arguments.is_object() {
        return Ok("The arguments must be a JSON object.".to_owned().into());
    }
    let text = |key| arguments.get(key).and_then(Value::as_str).unwrap_or("");
    let number = |key| usize::try_from(arguments.get(key)?.as_u64()?).ok();
    let path = text("path");
    let start = number("start").unwrap_or(1).max(1);
    match (tool, &plan.change.snapshot) {
        ("diff", _) => Ok(diff(plan, path, start)),
        ("read_file", Some(snapshot)) => {
            let version = match arguments.get("before") {
                Some(Value::Bool(true)) => Version::Base,
                _ => Version::Head,
            };
            let end = number("end").unwrap_or(start.saturating_add(DEFAULT_LINES - 1));
            Ok(file(snapshot.read(version, path).await?, start, end))
        }
        ("search", Some(snapshot)) => search(snapshot, text("regex"), path).await,
        ("history", Some(snapshot)) => {
            let commits = snapshot.history(path, MAX_COMMITS).await?;
            Ok(list("Commits", commits).into())
        }
        _ => Ok(format!("There is no tool {}.", quoted(tool)).into()),
    }
}

fn diff(plan: &Plan<'_>, path: &str, start: usize) -> Output {
    let Some(document) = plan.documents.of_path(path).next() else {
        return changed_files(plan.change, path, start).into();
    };
    let lines = &document.file.lines;
    let first = lines.partition_point(|line| (line.new as usize) < start);
    let mut text = String::new();
    document.render(first..lines.len(), Numbers::Shown, &mut text);
    Output {
        text,
        source: format!("{first} {}", document.digest()),
    }
}

fn changed_files(change: &Change, asked_for: &str, start: usize) -> String {
    let heading = if asked_for.is_empty() {
        "Changed files"
    } else {
        "That file is not among the changed files"
    };
    let files = change.files.iter().skip(start - 1);
    let entry = |file: &FileChange| format!("{} ({})", quoted(&file.path), describe(file));
    list(heading, files.map(entry))
}

fn file(object: Object, start: usize, end: usize) -> Output {
    let source = match object {
        Object::File(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Object::Folder(entries) => return list("Entries", entries).into(),
        Object::TooLarge => return "That file is too large to read.".to_owned().into(),
        Object::Missing => return "The repository has no such file.".to_owned().into(),
    };
    let mut text = format!("The file has {} lines.\n", source.lines().count());
    for (number, line) in (1..)
        .zip(mask_lines(source.lines()))
        .take(end)
        .skip(start - 1)
    {
        push_line(&mut text, &format!("{number} "), clip(&line, 1_000));
    }
    if source.lines().nth(end).is_some() {
        text += &format!("(It goes on at line {}.)\n", end + 1);
    }
    Output { text, source }
}

async fn search(snapshot: &Snapshot, regex: &str, within: &str) -> Result<Output, GitError> {
    let matches = snapshot.search(regex, within, MAX_MATCHES).await?;
    let heading = if matches.len() == MAX_MATCHES {
        "The first matches (there may be more)"
    } else {
        "Matches"
    };
    let lines = matches.iter().map(|found| {
        format!(
            "{}:{} {}",
            found.path,
            found.line,
            clip(mask(&found.text).trim(), 200)
        )
    });
    let source = matches
        .iter()
        .flat_map(|found| [&found.path, "\0", &found.text, "\0"])
        .collect();
    Ok(Output {
        text: list(heading, lines),
        source,
    })
}

fn list(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    items
        .into_iter()
        .for_each(|item| push_line(&mut text, "- ", &mask(&item)));
    format!(
        "{heading}:\n{}",
        if text.is_empty() { "none" } else { &text }
    )
}
