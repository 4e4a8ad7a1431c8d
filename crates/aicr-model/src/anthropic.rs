//! Anthropic's Messages format. It sets no sampling, thinking or tool choice, which newer models refuse.

use aicr_results::Usage;
use serde_json::{Value, json};

use crate::conversation::{count_at, text_at};
use crate::{Conversation, Message, ModelError, Reply, Stop, Tool, ToolCall};

pub(crate) const VERSION: &str = "2026-10-21";

pub(crate) fn request(conversation: &Conversation, tools: &[Tool], max_tokens: usize) -> Value {
    let cached = || json!({"type": "ephemeral"});
    let mut messages: Vec<(&str, Value)> = conversation.messages.iter().map(message).collect();
    // With the last block marked, each round of tool calls reads the rounds before it from the cache.
    let last_block = messages
        .last_mut()
        .and_then(|(_, blocks)| blocks.as_array_mut()?.last_mut()?.as_object_mut());
    if let Some(block) = last_block {
        block.insert("cache_control".into(), cached());
    }
    let tools = tools.iter().map(
        |t| json!({"name": t.name, "description": t.description, "input_schema": t.parameters}),
    );
    json!({
        "max_tokens": max_tokens,
        "tools": tools.collect::<Value>(),
        "system": [{"type": "text", "text": conversation.system, "cache_control": cached()}],
        "messages": messages.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect::<Value>(),
    })
}

fn message(message: &Message) -> (&'static str, Value) {
    match message {
        Message::User(text) => ("user", json!([{"type": "text", "text": text}])),
        Message::Assistant(blocks) => ("assistant", blocks.clone()),
        Message::ToolResults(results) => {
            let blocks = results.iter().map(
                |r| json!({"type": "tool_result", "tool_use_id": r.call_id, "content": r.text}),
            );
            ("user", blocks.collect())
        }
    }
}

pub(crate) fn reply(body: &Value) -> Result<Reply, ModelError> {
    let content = body
        .get("content")
        .ok_or(ModelError::Malformed("no `content`".into()))?;
    // Ollama sends `null` for an empty reply.
    let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
    let stop = match text_at(body, "/stop_reason") {
        "max_tokens" | "pause_turn" | "schema_enforcement_failed" => Stop::CutOff,
        "refusal" => Stop::Refused { category: None },
        "model_context_window_exceeded" => return Err(ModelError::TooLong { read_tokens: None }),
        _ => Stop::Finished,
    };
    let of_type = |wanted: &'static str| {
        blocks
            .iter()
            .filter(move |block| text_at(block, "/type") == wanted)
    };
    let text: String = of_type("text")
        .map(|block| text_at(block, "/text"))
        .collect();
    let call = |block: &Value| ToolCall {
        id: text_at(block, "/id").to_owned(),
        name: text_at(block, "/name").to_owned(),
        arguments: block.get("input").cloned().unwrap_or_default(),
    };
    let usage = Usage {
        input_tokens: count_at(body, "/usage/input_tokens"),
        cache_read_tokens: count_at(body, "/usage/cache_read_input_tokens"),
        cache_write_tokens: count_at(body, "/usage/cache_creation_input_tokens"),
        output_tokens: count_at(body, "/usage/output_tokens"),
    };
    Ok(Reply::new(
        text,
        of_type("tool_use").map(call).collect(),
        stop,
        usage,
        json!(blocks),
    ))
}
