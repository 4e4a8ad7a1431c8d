//! Anthropic's Messages API and its form on Bedrock, as the newest models take them.

use serde_json::{Value, json};

use super::request::{Checked, items, reject, require, require_known_keys, text};
use super::said::{Ending, Events, Said, pieces, written};
use super::{Request, Turn, Wire};

const SIGNATURE: &str = "signed-thinking";
const THINKING: &str = "First, what does this change do?";

const KEYS: &str =
    "max_tokens messages system tools tool_choice thinking output_config metadata stop_sequences";

pub(super) fn read(body: &Value, request: &mut Request) -> Checked {
    let has_header = |name| request.headers.contains_key(name);
    if !has_header("authorization") && !has_header("x-api-key") {
        return reject(401, "an API key is required");
    }
    if request.wire == Wire::Bedrock {
        require_known_keys(body, &format!("{KEYS} anthropic_version"))?;
        require(
            body["anthropic_version"].is_string(),
            "anthropic_version: Field required",
        )?;
    } else {
        require_known_keys(body, &format!("{KEYS} model stream"))?;
        require(
            has_header("anthropic-version"),
            "anthropic-version: header is required",
        )?;
    }
    read_options(body, request)?;

    request.system = text(&body["system"]);
    request.tools = items(&body["tools"]).to_vec();
    if items(&body["system"]).iter().any(is_marked) {
        request.cache_marks.push(0);
    }
    let messages = items(&body["messages"]);
    let is_users = |message: &Value| message["role"] == "user";
    require(
        messages.first().is_some_and(is_users),
        "messages: the first must be the user's",
    )?;
    // Only a paused turn may be continued, and that comes back with its thinking.
    let can_be_last = |last: &Value| is_users(last) || has_its_thinking(items(&last["content"]));
    require(
        messages.last().is_some_and(can_be_last),
        "messages: prefill is not supported",
    )?;
    for message in messages {
        read_message(message, request)?;
    }
    require(
        request.cache_marks.len() <= 4,
        "at most 4 blocks may have cache_control",
    )
}

fn read_options(body: &Value, request: &mut Request) -> Checked {
    request.max_tokens = body["max_tokens"].as_u64();
    require(request.max_tokens.is_some(), "max_tokens: Field required")?;
    require(
        !matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool")),
        "tool_choice: forced tool use is not supported",
    )?;
    let thinking = body["thinking"]["type"].as_str().unwrap_or("adaptive");
    let is_older = text(&body["model"]).contains("-4-");
    if is_older && thinking == "enabled" {
        let budget = body["thinking"]["budget_tokens"].as_u64();
        let fits = budget >= Some(1_024) && budget < request.max_tokens;
        require(
            fits,
            "thinking.budget_tokens: must be at least 1024 and below the limit",
        )?;
    } else {
        let is_refused = thinking != "adaptive" || (is_older && body.get("thinking").is_some());
        require(
            !is_refused,
            &format!("{thinking} thinking is not supported on this model"),
        )?;
    }

    let config = &body["output_config"];
    require_known_keys(config, "effort format")?;
    request.effort = config["effort"].as_str().map(str::to_owned);
    if let Some(effort) = request.effort.as_deref() {
        require(
            !is_older,
            "This model does not support the effort parameter",
        )?;
        let is_known = ["low", "medium", "high", "xhigh", "max"].contains(&effort);
        require(is_known, "output_config.effort: not a level")?;
    }
    if let Some(format) = config.get("format") {
        require_known_keys(format, "type schema")?;
        require(
            format["type"] == "json_schema",
            "output_config.format: not a format",
        )?;
        request.answer_schema = Some(format["schema"].clone());
    }
    Ok(())
}

fn is_marked(block: &Value) -> bool {
    block.get("cache_control").is_some()
}

fn has_its_thinking(blocks: &[Value]) -> bool {
    blocks.first() == Some(&thinking_block())
}

fn thinking_block() -> Value {
    json!({"type": "thinking", "thinking": THINKING, "signature": SIGNATURE})
}

fn read_message(message: &Value, request: &mut Request) -> Checked {
    let role = text(&message["role"]);
    let blocks = match &message["content"] {
        Value::Array(blocks) => blocks.clone(),
        content => vec![json!({"type": "text", "text": content})],
    };
    require(!blocks.is_empty(), "messages: content must not be empty")?;
    if blocks.iter().any(|block| block["type"] == "tool_use") {
        require(
            has_its_thinking(&blocks),
            "messages: thinking blocks must be sent back unchanged",
        )?;
    }
    for block in blocks {
        let kind = text(&block["type"]);
        let said = text(&block["text"]);
        require(
            kind != "text" || !said.trim().is_empty(),
            "text blocks must not be empty",
        )?;
        request.turns.push(match (role.as_str(), kind.as_str()) {
            ("assistant", "thinking") => continue,
            ("assistant", "text") => Turn::Assistant(said),
            ("assistant", "tool_use") => Turn::ToolCall {
                id: text(&block["id"]),
                name: text(&block["name"]),
                arguments: block["input"].to_string(),
            },
            ("user", "text") => Turn::User(said),
            ("user", "tool_result") => Turn::ToolResult {
                id: text(&block["tool_use_id"]),
                text: text(&block["content"]),
            },
            _ => return reject(400, "messages: unexpected role or content block"),
        });
        if is_marked(&block) {
            request.cache_marks.push(request.turns.len());
        }
    }
    Ok(())
}

pub(super) fn body(request: &Request, said: &Said) -> Value {
    let mut content = vec![thinking_block()];
    if !said.text.is_empty() {
        content.push(json!({"type": "text", "text": said.text}));
    }
    for call in &said.calls {
        content.push(
            json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}),
        );
    }
    let mut stop_details = Value::Null;
    let stop_reason = match said.ending {
        Ending::Finished if said.calls.is_empty() => "end_turn",
        Ending::Finished => "tool_use",
        Ending::CutOff => "max_tokens",
        Ending::Refused { category } => {
            stop_details = json!({"type": "refusal", "category": category, "explanation": null});
            "refusal"
        }
    };
    json!({
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": stop_reason,
        "stop_details": stop_details,
        "usage": {
            "input_tokens": said.billed.input,
            "cache_read_input_tokens": said.billed.cache_read,
            "cache_creation_input_tokens": said.billed.cache_write,
            "output_tokens": said.billed.output,
        },
    })
}

pub(super) fn events(request: &Request, said: &Said) -> Events {
    let mut message = body(request, said);
    let blocks = std::mem::replace(&mut message["content"], json!([]));
    let stop = json!({
        "stop_reason": message["stop_reason"].take(),
        "stop_details": message["stop_details"].take(),
    });
    message["usage"]["output_tokens"] = json!(1);

    let mut content = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "ping"}),
    ];
    for (index, block) in items(&blocks).iter().enumerate() {
        content.extend(block_events(index, block));
    }
    let usage = json!({"input_tokens": null, "output_tokens": said.billed.output});
    Events {
        content,
        closing: vec![
            json!({"type": "message_delta", "delta": stop, "usage": usage}),
            json!({"type": "message_stop"}),
        ],
        overloaded: json!({
            "type": "error",
            "error": {"type": "overloaded_error", "message": "Overloaded"},
        }),
    }
}

fn block_events(index: usize, block: &Value) -> Vec<Value> {
    let mut start = block.clone();
    let mut deltas = vec![];
    for field in ["text", "thinking"] {
        if let Some(whole) = block[field].as_str() {
            start[field] = json!("");
            for piece in pieces(whole) {
                deltas.push(json!({"type": format!("{field}_delta"), field: piece}));
            }
        }
    }
    if let Some(signature) = block.get("signature") {
        start["signature"] = json!("");
        deltas.push(json!({"type": "signature_delta", "signature": signature}));
    }
    if let Some(input) = block.get("input") {
        start["input"] = json!({});
        for piece in pieces(&written(input)) {
            deltas.push(json!({"type": "input_json_delta", "partial_json": piece}));
        }
    }

    let mut events =
        vec![json!({"type": "content_block_start", "index": index, "content_block": start})];
    for delta in deltas {
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
    }
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}
