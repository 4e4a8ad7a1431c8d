//! The built-in tools. They serve git objects of the reviewed commits, and nothing else on the
//! machine.

mod excerpts;
mod search;

use aicr_diff::{Content, FileChange};
use aicr_git::{FileText, GitError, Version};
use aicr_model::Tool;
use aicr_secrets::{mask, mask_lines_in};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::change::Change;
use crate::change::document::{Numbers, describe};
use crate::outline::function_around;
use crate::plan::Plan;
use crate::text::{clip, push_line, quoted};

const MAX_COMMITS: usize = 10;
/// How many lines are read when no end is given.
const DEFAULT_LINES: usize = 120;

/// One tool call, and enough of its result to tell whether it still gives the same.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Lookup {
    pub tool: String,
    /// As JSON.
    pub arguments: String,
    pub result: LookupResult,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum LookupResult {
    BuiltIn {
        digest: String,
    },
    /// It cannot be replayed.
    Mcp,
}

#[derive(Default)]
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
    let text = json!({"type": "string"});
    let number = json!({"type": "integer"});
    let mut tools = vec![
        tool(
            "diff",
            "A changed file's diff from line `start`; with no path, the list of changed files.",
            json!({"path": text, "start": number}),
        ),
        tool(
            "symbol",
            "The definition (up to 70 lines) of a function, type or constant, and its uses, within an \
             optional folder or glob. Prefer it to a search.",
            json!({"name": text, "path": text}),
        ),
        tool(
            "read_file",
            "Lines `start` to `end` of a file after the change, or `before` it. With no `end`, \
             the function around `start`. Lists a folder.",
            json!({"path": text, "start": number, "end": number, "before": {"type": "boolean"}}),
        ),
        tool(
            "search",
            "Lines that match a POSIX extended `regex`, with context if they are few.",
            json!({"regex": text, "path": text}),
        ),
        tool(
            "history",
            "The last commits to a path before the change.",
            json!({"path": text}),
        ),
    ];
    if !has_repository {
        // Only `diff` works without one.
        tools.truncate(1);
    }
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
    let result = match (tool, &plan.change.snapshot) {
        ("diff", _) => Ok(diff(plan, path, start)),
        ("read_file", Some(snapshot)) => {
            let version = match arguments.get("before") {
                Some(Value::Bool(true)) => Version::Base,
                _ => Version::Head,
            };
            let content = snapshot.read_text(version, path).await;
            content.map(|content| file(path, content, start, number("end")))
        }
        ("symbol", Some(snapshot)) => search::symbol(snapshot, text("name"), path).await,
        ("search", Some(snapshot)) => search::matches(snapshot, text("regex"), path).await,
        ("history", Some(snapshot)) => {
            let commits = snapshot.history(path, MAX_COMMITS).await;
            commits.map(|commits| masked_list("Commits", commits).into())
        }
        _ => Ok(format!("There is no tool {}.", quoted(tool)).into()),
    };
    match result {
        Err(GitError::BadQuery(fault)) => Ok(format!("Mend the call: {}", quoted(&fault)).into()),
        result => result,
    }
}

fn diff(plan: &Plan<'_>, path: &str, start: usize) -> Output {
    let Some(document) = plan.documents.of_path(path).next() else {
        return changed_files(plan.change, path, start).into();
    };
    if let Content::Unreadable(cause) = &document.file.content {
        return format!("Its diff cannot be read: {cause}.").into();
    }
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
    masked_list(heading, files.map(entry))
}

fn file(path: &str, content: FileText, start: usize, end: Option<usize>) -> Output {
    let explanation = match content {
        FileText::Text(source) => return lines(path, source, start, end),
        FileText::Folder(entries) => return masked_list("Entries", entries).into(),
        FileText::Binary => "That file is binary.",
        FileText::Undecodable(_) => "That file's text could not be decoded.",
        FileText::LfsPointer => "That file is kept in Git LFS, and its content is not at hand.",
        FileText::TooLarge => "That file is too large to read.",
        FileText::Missing => "The repository has no such file.",
    };
    explanation.to_owned().into()
}

fn lines(path: &str, source: String, start: usize, end: Option<usize>) -> Output {
    let lines: Vec<&str> = source.lines().collect();
    let first = start - 1;
    let function =
        || function_around(&lines, first).filter(|it| first > 0 && it.len() <= DEFAULT_LINES);
    let shown = match end {
        Some(end) => first..end,
        None => function().unwrap_or(first..first.saturating_add(DEFAULT_LINES)),
    };
    let mut text = format!("The file has {} lines.\n", lines.len());
    let numbered = (1..).zip(mask_lines_in(path, source.lines()));
    for (number, line) in numbered.take(shown.end).skip(shown.start) {
        push_line(&mut text, &format!("{number} "), clip(&line, 1_000));
    }
    if lines.len() > shown.end {
        text += &format!("(It goes on at line {}.)\n", shown.end + 1);
    }
    Output { text, source }
}

fn masked_list(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for item in items {
        push_line(&mut text, "- ", &mask(&item));
    }
    if text.is_empty() {
        text.push_str("none");
    }
    format!("{heading}:\n{text}")
}
