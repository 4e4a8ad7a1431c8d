//! Reads a request in either wire format, as strictly as the real servers do.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use axum::http::HeaderMap;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    Anthropic,
    OpenAi,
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
}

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

pub(super) const SIGNATURE: &str = "signed-thinking";

type Refusal = (u16, String);

const ANTHROPIC_KEYS: &str = "model max_tokens messages system tools tool_choice output_config metadata stop_sequences cache_control";
const OPENAI_KEYS: &str = "model messages tools tool_choice max_tokens max_completion_tokens reasoning_effort response_format \
                           temperature top_p seed stream parallel_tool_calls user prompt_cache_key";

fn require(holds: bool, message: &str) -> Result<(), Refusal> {
    if holds {
        Ok(())
    } else {
        Err((400, message.to_owned()))
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(
        || {
            items(value)
                .iter()
                .filter_map(|block| block["text"].as_str())
                .collect()
        },
        str::to_owned,
    )
}

impl Request {
    pub(super) fn read(path: &str, headers: HeaderMap, bytes: &[u8]) -> Result<Self, Refusal> {
        let is_bedrock = path.starts_with("/model/") && path.ends_with("/invoke");
        let wire = match path {
            "/v1/chat/completions" => Wire::OpenAi,
            _ if is_bedrock || path == "/v1/messages" => Wire::Anthropic,
            _ => return Err((404, format!("no route {path}"))),
        };
        require(
            headers
                .get("content-type")
                .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json")),
            "not JSON",
        )?;
        let body: Value =
            serde_json::from_slice(bytes).map_err(|error| (400, error.to_string()))?;
        let allowed = match wire {
            Wire::Anthropic if is_bedrock => ANTHROPIC_KEYS.replace("model ", "anthropic_version "),
            Wire::Anthropic => ANTHROPIC_KEYS.to_owned(),
            Wire::OpenAi => OPENAI_KEYS.to_owned(),
        };
        for key in body
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
        {
            require(
                allowed.split_whitespace().any(|known| known == key),
                &format!("{key}: extra inputs are not permitted"),
            )?;
        }
        require(
            body[if is_bedrock {
                "anthropic_version"
            } else {
                "model"
            }]
            .is_string(),
            "the model or version is missing",
        )?;
        let mut request = Self {
            wire,
            path: path.into(),
            headers,
            body,
            bytes: bytes.len(),
            system: String::new(),
            tools: vec![],
            turns: vec![],
        };
        match wire {
            Wire::Anthropic => request.read_anthropic(is_bedrock)?,
            Wire::OpenAi => request.read_openai()?,
        }
        request.check_tools()?;
        Ok(request)
    }

    fn read_anthropic(&mut self, is_bedrock: bool) -> Result<(), Refusal> {
        let body = &self.body;
        if !["authorization", "x-api-key"]
            .iter()
            .any(|name| self.headers.contains_key(*name))
        {
            return Err((401, "an API key is required".into()));
        }
        require(
            is_bedrock || self.headers.contains_key("anthropic-version"),
            "anthropic-version: header is required",
        )?;
        require(body["max_tokens"].is_u64(), "max_tokens: field required")?;
        require(
            !matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool")),
            "tool_choice: forced tool use is not supported",
        )?;
        let messages = items(&body["messages"]);
        require(
            messages
                .first()
                .is_some_and(|first| first["role"] == "user"),
            "messages: the first must be the user's",
        )?;
        require(
            messages.last().is_some_and(|last| last["role"] == "user"),
            "messages: assistant prefill is not supported",
        )?;
        let blocks = messages
            .iter()
            .flat_map(|message| items(&message["content"]))
            .chain(items(&body["system"]))
            .chain(items(&body["tools"]));
        require(
            blocks
                .filter(|block| block.get("cache_control").is_some())
                .count()
                <= 4,
            "at most 4 blocks may have cache_control",
        )?;
        self.system = text(&body["system"]);
        self.tools = items(&body["tools"]).to_vec();
        for message in messages {
            let is_user = message["role"] == "user";
            require(
                is_user || message["role"] == "assistant",
                "messages: unexpected role",
            )?;
            let content = &message["content"];
            let blocks = content
                .as_array()
                .cloned()
                .unwrap_or_else(|| vec![serde_json::json!({"type": "text", "text": content})]);
            require(!blocks.is_empty(), "messages: content must not be empty")?;
            let calls_tools = blocks.iter().any(|block| block["type"] == "tool_use");
            require(
                !calls_tools || blocks[0]["signature"] == SIGNATURE,
                "messages: thinking blocks must be sent back unchanged",
            )?;
            for block in blocks {
                let turn = match (block["type"].as_str(), is_user) {
                    (Some("thinking"), false) => continue,
                    (Some("text"), _) if text(&block["text"]).trim().is_empty() => {
                        return require(false, "text blocks must not be empty");
                    }
                    (Some("text"), true) => Turn::User(text(&block["text"])),
                    (Some("text"), false) => Turn::Assistant(text(&block["text"])),
                    (Some("tool_use"), false) => Turn::ToolCall {
                        id: text(&block["id"]),
                        name: text(&block["name"]),
                        arguments: block["input"].to_string(),
                    },
                    (Some("tool_result"), true) => Turn::ToolResult {
                        id: text(&block["tool_use_id"]),
                        text: text(&block["content"]),
                    },
                    _ => return require(false, "messages: unexpected content block"),
                };
                self.turns.push(turn);
            }
        }
        Ok(())
    }

    fn read_openai(&mut self) -> Result<(), Refusal> {
        let body = &self.body;
        require(body["stream"] != true, "this server does not stream")?;
        require(
            body["max_tokens"].is_null() || body["max_completion_tokens"].is_null(),
            "set only one limit on tokens",
        )?;
        require(
            body.get("tools")
                .is_none_or(|tools| !items(tools).is_empty()),
            "tools: the array is empty",
        )?;
        require(
            !items(&body["messages"]).is_empty(),
            "messages: the array is empty",
        )?;
        self.tools = items(&body["tools"])
            .iter()
            .map(|tool| tool["function"].clone())
            .collect();
        for message in items(&body["messages"]) {
            let content = text(&message["content"]);
            match message["role"].as_str() {
                Some("system" | "developer") => self.system += &content,
                Some("user") => self.turns.push(Turn::User(content)),
                Some("tool") => self.turns.push(Turn::ToolResult {
                    id: text(&message["tool_call_id"]),
                    text: content,
                }),
                Some("assistant") => {
                    let calls = items(&message["tool_calls"]);
                    require(
                        message.get("tool_calls").is_none() || !calls.is_empty(),
                        "tool_calls: the array is empty",
                    )?;
                    require(
                        !calls.is_empty() || message["content"].is_string(),
                        "an assistant message needs content",
                    )?;
                    self.turns
                        .extend((!content.is_empty()).then_some(Turn::Assistant(content)));
                    for call in calls {
                        let function = &call["function"];
                        require(
                            function["arguments"].is_string(),
                            "arguments must be a string",
                        )?;
                        self.turns.push(Turn::ToolCall {
                            id: text(&call["id"]),
                            name: text(&function["name"]),
                            arguments: text(&function["arguments"]),
                        });
                    }
                }
                _ => return require(false, "messages: unexpected role"),
            }
        }
        Ok(())
    }

    fn check_tools(&self) -> Result<(), Refusal> {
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
            require(
                tool.get("input_schema").unwrap_or(&tool["parameters"])["type"] == "object",
                "tools: the schema must be an object's",
            )?;
        }
        let mut open = BTreeSet::new();
        for turn in &self.turns {
            match turn {
                Turn::ToolCall { id, .. } => {
                    require(open.insert(id), "tool call ids must be unique")?
                }
                Turn::ToolResult { id, .. } => {
                    require(open.remove(id), "a tool result answers no call")?
                }
                Turn::User(_) | Turn::Assistant(_) => {
                    require(open.is_empty(), "a tool call has no result right after it")?
                }
            }
        }
        require(open.is_empty(), "a tool call has no result right after it")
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

    /// A hash and a count of tokens for the prompt up to the end of the system message, and of each turn.
    pub(super) fn prefixes(&self) -> impl Iterator<Item = (u64, u64)> {
        let head = format!("{}{}", Value::from(self.tools.clone()), self.system);
        let texts = [head]
            .into_iter()
            .chain(self.turns.iter().map(|turn| turn.text().to_owned()));
        texts.scan((DefaultHasher::new(), 0), |(hasher, total), text| {
            text.hash(hasher);
            *total += tokens(&text);
            Some((hasher.finish(), *total))
        })
    }
}

/// An estimate: 3.5 bytes to a token, and never fewer than there are words.
pub(super) fn tokens(text: &str) -> u64 {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .count();
    (text.len() * 2 / 7).max(words) as u64 + 3
}

impl Turn {
    pub fn text(&self) -> &str {
        match self {
            Self::User(text)
            | Self::Assistant(text)
            | Self::ToolResult { text, .. }
            | Self::ToolCall {
                arguments: text, ..
            } => text,
        }
    }
}
