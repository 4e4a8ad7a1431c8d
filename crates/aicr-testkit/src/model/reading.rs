//! Reads a request in its wire format, and holds it to the rules that all providers share.

use std::collections::BTreeSet;

use axum::http::HeaderMap;
use serde_json::Value;

use super::request::{Checked, items, reject, require, text};
use super::{Request, Turn, Wire, anthropic, chat, responses};

const BEDROCK_STREAM: &str = "/invoke-with-response-stream";

pub(super) fn read(path: &str, headers: HeaderMap, bytes: &[u8]) -> Checked<Request> {
    let wire = wire_at(path)?;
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

    let mut request = Request {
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
    check_tools(&request.tools)?;
    check_tool_results(&request.turns)?;
    if let Some(schema) = &request.answer_schema {
        require(
            schema["type"] == "object",
            "Invalid schema: the root must be an object",
        )?;
        check_schema(schema, wire)?;
    }
    Ok(request)
}

fn wire_at(path: &str) -> Checked<Wire> {
    let is_invocation = path.ends_with(BEDROCK_STREAM) || path.ends_with("/invoke");
    match path {
        "/v1/messages" => Ok(Wire::Anthropic),
        "/v1/responses" => Ok(Wire::Responses),
        "/v1/chat/completions" => Ok(Wire::Chat),
        _ if path.starts_with("/model/") && is_invocation => Ok(Wire::Bedrock),
        _ => reject(404, &format!("no route {path}")),
    }
}

fn check_tools(tools: &[Value]) -> Checked {
    let mut names = BTreeSet::new();
    for tool in tools {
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

fn check_tool_results(turns: &[Turn]) -> Checked {
    let unanswered = "a tool call has no result right after it";
    let mut open = BTreeSet::new();
    for turn in turns {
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
