//! OpenAI's chat completions format, which Ollama and most local servers speak too.

use aicr_results::Usage;
use serde_json::{Value, json};

use crate::conversation::{count_at, text_at};
use crate::{Conversation, Message, ModelError, Reply, Stop, Tool, ToolCall};

pub(crate) fn request(conversation: &Conversation, tools: &[Tool]) -> Value {
    let mut messages = vec![json!({"role": "system", "content": conversation.system})];
    for message in &conversation.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => messages.push(reply.clone()),
            Message::ToolResults(results) => {
                messages.extend(results.iter().map(
                    |r| json!({"role": "tool", "tool_call_id": r.call_id, "content": r.text}),
                ));
            }
        }
    }
    let function = |t: &Tool| json!({"name": t.name, "description": t.description, "parameters": t.parameters});
    let tools = tools
        .iter()
        .map(|tool| json!({"type": "function", "function": function(tool)}));
    Value::from_iter([
        ("messages", Value::Array(messages)),
        ("tools", tools.collect()),
    ])
}

pub(crate) fn reply(body: &Value) -> Result<Reply, ModelError> {
    let message = body
        .pointer("/choices/0/message")
        .ok_or(ModelError::Malformed("no `choices`".into()))?;
    let stop = match text_at(body, "/choices/0/finish_reason") {
        "length" => Stop::CutOff,
        "content_filter" => Stop::Refused { category: None },
        _ if !text_at(message, "/refusal").is_empty() => Stop::Refused { category: None },
        _ => Stop::Finished,
    };
    let call = |call: &Value| ToolCall {
        id: text_at(call, "/id").to_owned(),
        name: text_at(call, "/function/name").to_owned(),
        arguments: serde_json::from_str(text_at(call, "/function/arguments")).unwrap_or_default(),
    };
    let calls = message
        .get("tool_calls")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .map(call)
        .collect();
    let cache_read_tokens = count_at(body, "/usage/prompt_tokens_details/cached_tokens");
    let usage = Usage {
        input_tokens: count_at(body, "/usage/prompt_tokens").saturating_sub(cache_read_tokens),
        cache_read_tokens,
        cache_write_tokens: 0,
        output_tokens: count_at(body, "/usage/completion_tokens"),
    };
    let mut echo = message.as_object().cloned().unwrap_or_default();
    // Replies have these, and requests may not.
    echo.retain(|key, value| key != "annotations" && !value.is_null() && *value != json!([]));
    Ok(Reply::new(
        text_at(message, "/content").to_owned(),
        calls,
        stop,
        usage,
        Value::Object(echo),
    ))
}
