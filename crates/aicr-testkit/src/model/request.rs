//! A request in any wire format, and the rules that all providers share.

use std::collections::BTreeSet;

use axum::http::HeaderMap;
use serde_json::Value;

use super::{anthropic, chat, responses};

const BEDROCK_STREAM: &str = "/invoke-with-response-stream";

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

impl Wire {
    fn at(path: &str) -> Checked<Self> {
        let is_invocation = path.ends_with(BEDROCK_STREAM) || path.ends_with("/invoke");
        match path {
            "/v1/messages" => Ok(Self::Anthropic),
            "/v1/responses" => Ok(Self::Responses),
            "/v1/chat/completions" => Ok(Self::Chat),
            _ if path.starts_with("/model/") && is_invocation => Ok(Self::Bedrock),
            _ => reject(404, &format!("no route {path}")),
        }
    }
}

impl Request {
    pub(super) fn read(path: &str, headers: HeaderMap, bytes: &[u8]) -> Checked<Self> {
        let wire = Wire::at(path)?;
        let content_type = headers.get("content-type").map(|kind| kind.as_bytes());
        require(
            content_type.is_some_and(|kind| kind.starts_with(b"application/json")),
            "not JSON",
        )?;
        let body: Value =
            serde_json::from_slice(bytes).or_else(|error| reject(400, &error.to_string()))?;
        require(
            wire == Wire::Bedrock || body["model"].is_string(),
            "model: Field required",
        )?;

        let mut request = Self {
            wire,
            path: path.into(),
            headers,
            body: Value::Null,
            bytes: bytes.len(),
            system: String::new(),
            tools: vec![],
            turns: vec![],
            answer_schema: None,
            max_tokens: None,
            effort: None,
            is_streamed: path.ends_with(BEDROCK_STREAM) || body["stream"] == true,
            cache_marks: vec![],
        };
        match wire {
            Wire::Anthropic | Wire::Bedrock => anthropic::read(&body, &mut request)?,
            Wire::Responses => responses::read(&body, &mut request)?,
            Wire::Chat => chat::read(&body, &mut request)?,
        }
        request.body = body;
        request.check_tools()?;
        request.check_tool_results()?;
        if let Some(schema) = &request.answer_schema {
            require(
                schema["type"] == "object",
                "Invalid schema: the root must be an object",
            )?;
            check_schema(schema, wire)?;
        }
        Ok(request)
    }

    fn check_tools(&self) -> Checked {
        let mut names = BTreeSet::new();
        for tool in &self.tools {
            let name = text(&tool["name"]);
            let is_plain = (1..=64).contains(&name.len())
                && name
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
            require(
                is_plain && names.insert(name),
                "tools: names must be unique and match ^[a-zA-Z0-9_-]{1,64}$",
            )?;
            let schema = tool.get("input_schema").unwrap_or(&tool["parameters"]);
            require(
                schema["type"] == "object",
                "tools: the schema must be an object's",
            )?;
        }
        Ok(())
    }

    fn check_tool_results(&self) -> Checked {
        let unanswered = "a tool call has no result right after it";
        let mut open = BTreeSet::new();
        for turn in &self.turns {
            match turn {
                Turn::ToolCall { id, arguments, .. } => {
                    require(!id.is_empty(), "a tool call needs an id")?;
                    require(open.insert(id), "tool call ids must be unique")?;
                    let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
                    require(
                        arguments.is_object(),
                        "a tool call's arguments must be an object",
                    )?;
                }
                Turn::ToolResult { id, .. } => {
                    require(open.remove(id), "a tool result answers no call")?;
                }
                Turn::User(_) | Turn::Assistant(_) => require(open.is_empty(), unanswered)?,
            }
        }
        require(open.is_empty(), unanswered)
    }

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

/// Structured output takes only a part of JSON Schema.
fn check_schema(schema: &Value, wire: Wire) -> Checked {
    let is_anthropics = matches!(wire, Wire::Anthropic | Wire::Bedrock);
    for bound in ["minimum", "maximum", "minLength", "maxLength", "maxItems"] {
        let is_refused = is_anthropics && schema.get(bound).is_some();
        require(
            !is_refused,
            &format!("Invalid schema: `{bound}` is not supported"),
        )?;
    }
    if schema["type"] == "object" || items(&schema["type"]).contains(&"object".into()) {
        require(
            schema["additionalProperties"] == false,
            "Invalid schema: `additionalProperties` must be false",
        )?;
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = items(&schema["required"]).contains(&name.as_str().into());
        require(
            is_anthropics || is_required,
            &format!("Invalid schema: `{name}` must be required"),
        )?;
        check_schema(property, wire)?;
    }
    for inner in items(&schema["anyOf"]).iter().chain(schema.get("items")) {
        check_schema(inner, wire)?;
    }
    Ok(())
}

impl Turn {
    pub fn text(&self) -> &str {
        match self {
            Self::User(text) | Self::Assistant(text) | Self::ToolResult { text, .. } => text,
            Self::ToolCall { arguments, .. } => arguments,
        }
    }
}
