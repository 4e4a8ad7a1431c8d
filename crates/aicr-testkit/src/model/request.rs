//! A request in any wire format, and what each format needs to read or reject one.

use axum::http::HeaderMap;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    Anthropic,
    Bedrock,
    Responses,
    Chat,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub wire: Wire,
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
    /// The size of the body on the wire.
    pub bytes: usize,
    pub system: String,
    /// Each with its `name`, `description` and schema.
    pub tools: Vec<Value>,
    pub turns: Vec<Turn>,
    pub answer_schema: Option<Value>,
    pub max_tokens: Option<u64>,
    pub effort: Option<String>,
    pub is_streamed: bool,
    /// Where the prompt is marked for the cache, each as the number of turns before the mark.
    pub cache_marks: Vec<usize>,
}

/// One message, tool call or tool result of the conversation so far.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Turn {
    User(String),
    Assistant(String),
    ToolCall {
        id: String,
        name: String,
        arguments: String,
    },
    ToolResult {
        id: String,
        text: String,
    },
}

pub(super) struct Rejection {
    pub status: u16,
    pub message: String,
}

pub(super) type Checked<T = ()> = Result<T, Rejection>;

pub(super) fn reject<T>(status: u16, message: &str) -> Checked<T> {
    Err(Rejection {
        status,
        message: message.to_owned(),
    })
}

pub(super) fn require(holds: bool, message: &str) -> Checked {
    if holds { Ok(()) } else { reject(400, message) }
}

/// `known` is split at spaces.
pub(super) fn require_known_keys(object: &Value, known: &str) -> Checked {
    for (key, _) in object.as_object().into_iter().flatten() {
        let is_known = known.split_whitespace().any(|name| name == key);
        require(is_known, &format!("{key}: Extra inputs are not permitted"))?;
    }
    Ok(())
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A text, or the texts of a list of parts.
pub(super) fn text(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => items(value)
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect(),
    }
}

impl Request {
    /// The first thing that the user said.
    pub fn question(&self) -> &str {
        self.turns.first().map_or("", Turn::text)
    }

    pub fn tool_results(&self) -> Vec<&str> {
        self.turns
            .iter()
            .filter(|turn| matches!(turn, Turn::ToolResult { .. }))
            .map(Turn::text)
            .collect()
    }
}

impl Turn {
    pub fn text(&self) -> &str {
        match self {
            Self::User(text) | Self::Assistant(text) | Self::ToolResult { text, .. } => text,
            Self::ToolCall { arguments, .. } => arguments,
        }
    }
}
