//! What the model may look up. The built-in tools serve git objects of the reviewed commits, and
//! nothing else on the machine.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use aicr_git::{GitError, Object, Snapshot, Version};
use aicr_mcp::{McpTools, Server};
use aicr_model::{Tool, ToolCall};
use aicr_results::CriterionId;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::document::{Document, Numbers, clip, describe, push_line, quoted};
use crate::{Change, cache::digest, ledger::Ledger, mask, mask_lines};

const MAX_MATCHES: usize = 50;
const DEFAULT_LINES: usize = 200;

pub(crate) struct Tools<'a> {
    change: &'a Change,
    servers: &'a [Server],
    mcp: OnceCell<Result<McpTools, String>>,
    mcp_failed: AtomicBool,
    /// The digest of each call that was replayed.
    replayed: Mutex<HashMap<String, Option<String>>>,
}

/// All that a judgement rests on beyond its prompt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Basis {
    calls: BTreeSet<Call>,
    /// The revision, if an MCP tool was used. Those cannot be replayed, so it holds for no other.
    mcp_revision: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Call {
    name: String,
    arguments: String,
    /// `None` for an MCP tool.
    digest: Option<String>,
}

impl Basis {
    pub fn join(&mut self, other: Self) {
        self.calls.extend(other.calls);
        self.mcp_revision = self.mcp_revision.take().or(other.mcp_revision);
    }

    pub fn enter(&self, criteria: &BTreeSet<CriterionId>, ledger: &mut Ledger) {
        ledger
            .lookups
            .extend(self.calls.iter().map(|call| format!("{} {}", call.name, clip(&call.arguments, 300))));
        if self.mcp_revision.is_some() {
            ledger.confidential.extend(criteria);
        }
    }
}

struct Output {
    text: String,
    /// What the text was drawn from, without line numbers.
    source: String,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { source: text.clone(), text }
    }
}

impl<'a> Tools<'a> {
    pub fn new(change: &'a Change, servers: &'a [Server]) -> Self {
        Self { change, servers, mcp: OnceCell::new(), mcp_failed: false.into(), replayed: Mutex::default() }
    }

    pub fn had_an_outage(&self) -> bool {
        self.mcp_failed.load(Relaxed) || self.mcp.get().is_some_and(Result::is_err)
    }

    /// Starts the MCP servers, the first time that a conversation needs them.
    pub async fn offered(&self) -> Result<Vec<Tool>, String> {
        let mcp = self.mcp().await?.tools().iter();
        let mcp = mcp.map(|t| Tool {
            name: t.name.clone(),
            description: t.description.clone(),
            parameters: t.parameters.clone(),
        });
        Ok(built_in(self.change.snapshot.is_some()).into_iter().chain(mcp).collect())
    }

    async fn mcp(&self) -> Result<&McpTools, String> {
        let connect = || async { McpTools::connect(self.servers).await.map_err(|error| error.to_string()) };
        self.mcp.get_or_init(connect).await.as_ref().map_err(Clone::clone)
    }

    /// The text for the model, of at most about `max_bytes`. Fails only when an MCP server does.
    pub async fn call(&self, call: &ToolCall, max_bytes: usize) -> Result<(String, Basis), String> {
        let mut basis = Basis::default();
        let (mut text, digest) = match self.mcp().await?.call(&call.name, &call.arguments).await {
            Some(result) => {
                self.mcp_failed.fetch_or(result.is_err(), Relaxed);
                basis.mcp_revision = Some(self.revision());
                let mut text = String::from("Result:\n");
                mask_lines(result.map_err(|error| error.to_string())?.lines())
                    .for_each(|line| push_line(&mut text, "| ", &line));
                (text, None)
            }
            None => {
                let output = self.look_up(&call.name, &call.arguments).await;
                (output.text, Some(digest(&output.source)))
            }
        };
        basis.calls.insert(Call { name: call.name.clone(), arguments: call.arguments.to_string(), digest });
        if text.len() > max_bytes {
            text = format!(
                "{}\n(Cut here. Ask for a later start or a narrower search.)",
                clip(&text, max_bytes)
            );
        }
        Ok((text, basis))
    }

    /// Whether every call gives what it gave.
    pub async fn still_holds(&self, basis: &Basis) -> bool {
        let replayed = || self.replayed.lock().unwrap_or_else(PoisonError::into_inner);
        for call in basis.calls.iter().filter(|call| call.digest.is_some()) {
            let key = format!("{} {}", call.name, call.arguments);
            if !replayed().contains_key(&key) {
                let output = self
                    .look_up(&call.name, &serde_json::from_str(&call.arguments).unwrap_or_default())
                    .await;
                replayed().insert(key.clone(), Some(digest(&output.source)));
            }
            if replayed().get(&key) != Some(&call.digest) {
                return false;
            }
        }
        basis.mcp_revision.as_ref().is_none_or(|revision| *revision == self.revision())
    }

    fn revision(&self) -> String {
        let of_patch = || digest(&format!("{:?}", self.change.files));
        self.change.snapshot.as_ref().map_or_else(of_patch, |snapshot| snapshot.head_id().to_owned())
    }

    async fn look_up(&self, name: &str, arguments: &Value) -> Output {
        let text = |key| arguments.get(key).and_then(Value::as_str).unwrap_or_default();
        let number =
            |key| arguments.get(key).and_then(Value::as_u64).and_then(|number| usize::try_from(number).ok());
        let start = number("start").unwrap_or(1).max(1);
        let result = match (name, &self.change.snapshot) {
            _ if !arguments.is_object() => Ok("The arguments must be a JSON object.".to_owned().into()),
            ("diff", _) => Ok(diff(self.change, text("path"), start)),
            ("read_file", Some(snapshot)) => {
                let version =
                    if arguments.get("before") == Some(&json!(true)) { Version::Base } else { Version::Head };
                let end = number("end").unwrap_or(start.saturating_add(DEFAULT_LINES - 1));
                snapshot.read(version, text("path")).await.map(|object| file(object, start, end))
            }
            ("search", Some(snapshot)) => search(snapshot, text("regex"), text("path")).await,
            ("history", Some(snapshot)) => {
                snapshot.history(text("path"), 10).await.map(|log| list("Commits", log).into())
            }
            _ => Ok(format!("There is no tool {}.", quoted(name)).into()),
        };
        result.unwrap_or_else(|error| format!("The tool failed: {}", quoted(&error.to_string())).into())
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
        tool("history", "The last commits that touched a path before the change.", json!({"path": text})),
    ];
    tools.truncate(if has_repository { tools.len() } else { 1 });
    tools
}

fn diff(change: &Change, path: &str, start: usize) -> Output {
    let Some(file) = change.files.iter().find(|file| file.path == path) else {
        let files = change
            .files
            .iter()
            .skip(start - 1)
            .map(|file| format!("{} ({})", quoted(&file.path), describe(file)));
        return list(
            if path.is_empty() { "Changed files" } else { "That file is not among the changed files" },
            files,
        )
        .into();
    };
    let document = Document::new(Cow::Borrowed(file), vec![]);
    let lines = file.lines.partition_point(|line| (line.new as usize) < start)..file.lines.len();
    let [text, source] = [Numbers::Shown, Numbers::Hidden].map(|numbers| {
        let mut text = String::new();
        document.render(lines.clone(), numbers, &mut text);
        text
    });
    Output { text, source }
}

fn file(object: Object, start: usize, end: usize) -> Output {
    let source = match object {
        Object::File(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Object::Folder(entries) => return list("Entries", entries).into(),
        Object::TooLarge => return "That file is too large to read.".to_owned().into(),
        Object::Missing => return "The repository has no such file.".to_owned().into(),
    };
    let mut text = format!("The file has {} lines.\n", source.lines().count());
    for (number, line) in (1..).zip(mask_lines(source.lines())).take(end).skip(start - 1) {
        push_line(&mut text, &format!("{number} "), clip(&line, 1_000));
    }
    if source.lines().nth(end).is_some() {
        text += &format!("(It goes on at line {}.)\n", end + 1);
    }
    Output { text, source }
}

async fn search(snapshot: &Snapshot, regex: &str, within: &str) -> Result<Output, GitError> {
    let matches = snapshot.search(regex, within, MAX_MATCHES).await?;
    let heading =
        if matches.len() == MAX_MATCHES { "The first matches (there may be more)" } else { "Matches" };
    let lines = matches
        .iter()
        .map(|found| format!("{}:{} {}", found.path, found.line, clip(mask(&found.text).trim(), 200)));
    let source = matches.iter().flat_map(|found| [&found.path, "\0", &found.text, "\0"]).collect();
    Ok(Output { text: list(heading, lines), source })
}

fn list(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    items.into_iter().for_each(|item| push_line(&mut text, "- ", &mask(&item)));
    format!("{heading}:\n{}", if text.is_empty() { "none" } else { &text })
}
