//! The built-in tools. They serve git objects of the reviewed commits, and nothing else on the
//! machine.

use aicr_diff::{Content, FileChange};
use aicr_git::{FileText, GitError, Match, Snapshot, Version};
use aicr_model::Tool;
use aicr_secrets::{mask, mask_lines_in};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::change::Change;
use crate::change::document::{Numbers, describe};
use crate::plan::Plan;
use crate::text::{clip, push_line, quoted};

const MAX_MATCHES: usize = 50;
const MAX_COMMITS: usize = 10;
const DEFAULT_LINES: usize = 200;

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
            "The diff of a changed file from line `start`; without a path, the list of all \
             changed files.",
            json!({"path": text, "start": number}),
        ),
        tool(
            "read_file",
            "Lines `start` to `end` of a file after the change, or `before` it. Lists a folder.",
            json!({"path": text, "start": number, "end": number, "before": {"type": "boolean"}}),
        ),
        tool(
            "search",
            "Lines after the change that match a POSIX extended `regex`, within an optional \
             folder or glob.",
            json!({"regex": text, "path": text}),
        ),
        tool(
            "history",
            "The last commits that touched a path before the change.",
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
            let end = number("end").unwrap_or(start.saturating_add(DEFAULT_LINES - 1));
            let content = snapshot.read_text(version, path).await;
            content.map(|content| file(path, content, start, end))
        }
        ("search", Some(snapshot)) => search(snapshot, text("regex"), path).await,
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

fn file(path: &str, content: FileText, start: usize, end: usize) -> Output {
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

fn lines(path: &str, source: String, start: usize, end: usize) -> Output {
    let count = source.lines().count();
    let mut text = format!("The file has {count} lines.\n");
    let numbered = (1..).zip(mask_lines_in(path, source.lines()));
    for (number, line) in numbered.take(end).skip(start - 1) {
        push_line(&mut text, &format!("{number} "), clip(&line, 1_000));
    }
    if count > end {
        text += &format!("(It goes on at line {}.)\n", end + 1);
    }
    Output { text, source }
}

async fn search(snapshot: &Snapshot, regex: &str, within: &str) -> Result<Output, GitError> {
    let matches = snapshot.search(regex, within, MAX_MATCHES).await?;
    let mut entries = vec![];
    for in_one_file in matches.chunk_by(|a, b| a.path == b.path) {
        entries.extend(masked_matches(snapshot, in_one_file).await?);
    }
    let mut source = String::new();
    for found in &matches {
        source.extend([&found.path, "\0", &found.text, "\0"]);
    }
    let heading = if matches.len() == MAX_MATCHES {
        "The first matches (there may be more)"
    } else {
        "Matches"
    };
    Ok(Output {
        text: list(heading, entries),
        source,
    })
}

/// A line such as `value: hunter2` is known for a secret only by the lines before it, so the
/// matches are masked within their file.
async fn masked_matches(snapshot: &Snapshot, matches: &[Match]) -> Result<Vec<String>, GitError> {
    let Some(Match {
        path, line: last, ..
    }) = matches.last()
    else {
        return Ok(vec![]);
    };
    let source = match snapshot.read_text(Version::Head, path).await? {
        FileText::Text(source) => source,
        _ => String::new(),
    };
    let masked: Vec<_> = mask_lines_in(path, source.lines().take(*last as usize)).collect();
    let entry = |found: &Match| {
        let line = masked.get((found.line as usize).saturating_sub(1));
        let text = line.map_or("(not readable as text)", |line| clip(line.trim(), 200));
        format!("{path}:{} {text}", found.line)
    };
    Ok(matches.iter().map(entry).collect())
}

fn masked_list(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    list(
        heading,
        items.into_iter().map(|item| mask(&item).into_owned()),
    )
}

fn list(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for item in items {
        push_line(&mut text, "- ", &item);
    }
    if text.is_empty() {
        text.push_str("none");
    }
    format!("{heading}:\n{text}")
}
