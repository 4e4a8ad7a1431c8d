//! OpenAI's chat completions format, as Ollama and the many compatible servers speak it.

use serde_json::{Value, json};

use super::finish_reason::FinishReason;
use super::openai::{Entry, alternating, openai_usage};
use super::raw_reply::{Ending, RawReply};
use super::tools::add_tools;
use crate::Tool;
use crate::call::{Call, Feature};
use crate::complaint::filter_category;
use crate::fault::Fault;
use crate::json::{at, count_at, items_at, set, text_at};

/// Where servers put a model's reasoning. Some insist on getting it back with a tool's result.
const REASONING_FIELDS: [&str; 3] = ["reasoning", "reasoning_content", "reasoning_details"];

pub(super) fn request(call: &Call<'_>) -> Value {
    let mut body = json!({"model": call.connector.model, "messages": messages(call)});
    if call.uses(Feature::MaxTokens) {
        set(&mut body, "max_tokens", call.max_tokens);
    } else if call.uses(Feature::MaxCompletionTokens) {
        set(&mut body, "max_completion_tokens", call.max_tokens);
    }
    // Never a stream without usage, since only the usage gives away a cut prompt.
    if call.uses(Feature::Streaming) {
        set(&mut body, "stream", true);
        set(&mut body, "stream_options", json!({"include_usage": true}));
    }
    add_tools(&mut body, call, tool);
    if let Some(effort) = call.effort() {
        set(&mut body, "reasoning_effort", effort.name());
    }
    if let Some(schema) = call.schema() {
        let named = json!({"name": "answer", "strict": true, "schema": schema});
        set(
            &mut body,
            "response_format",
            json!({"type": "json_schema", "json_schema": named}),
        );
    }
    body
}

fn tool(tool: &Tool) -> Value {
    let function =
        json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
    json!({"type": "function", "function": function})
}

fn messages(call: &Call<'_>) -> Vec<Value> {
    let system = &call.conversation.system;
    let mut entries = alternating(call.conversation);
    let mut messages = vec![];
    if call.uses(Feature::SystemRole) {
        messages.push(json!({"role": "system", "content": system}));
    } else if let Some(Entry::User(first)) = entries.first_mut() {
        *first = format!("{system}\n\n{first}");
    }
    for entry in entries {
        messages.push(match entry {
            Entry::User(text) => json!({"role": "user", "content": text}),
            Entry::Filler(text) => json!({"role": "assistant", "content": text}),
            Entry::Reply(reply) if call.uses(Feature::EchoedReasoning) => reply.clone(),
            Entry::Reply(reply) => without_reasoning(reply),
            Entry::ToolResult(result) => {
                json!({"role": "tool", "tool_call_id": result.call_id, "content": result.text})
            }
        });
    }
    messages
}

fn without_reasoning(reply: &Value) -> Value {
    let mut fields = reply.as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| !REASONING_FIELDS.contains(&name.as_str()));
    fields.into()
}

pub(super) fn read(body: &Value, mut reply: RawReply) -> Result<RawReply, Fault> {
    let choice = at(body, "/choices/0");
    let Some(message) = choice.get("message") else {
        return Err(Fault::Malformed("no `choices`".into()));
    };
    reply.text = answer_text(at(message, "/content"));
    reply.ending = ending(choice)?;
    reply.usage = openai_usage(
        count_at(body, "/usage/prompt_tokens"),
        at(body, "/usage/prompt_tokens_details"),
        count_at(body, "/usage/completion_tokens"),
    );

    // Built anew, since replies have fields and forms that requests may not.
    let mut echo = json!({"role": "assistant"});
    if !reply.text.is_empty() {
        set(&mut echo, "content", reply.text.as_str());
    }
    for field in REASONING_FIELDS {
        if let Some(reasoning) = message.get(field).filter(|reasoning| !reasoning.is_null()) {
            set(&mut echo, field, reasoning.clone());
        }
    }
    let mut calls = vec![];
    for call in items_at(message, "/tool_calls") {
        calls.push(read_tool_call(call, &mut reply));
    }
    if !calls.is_empty() {
        set(&mut echo, "tool_calls", calls);
    }
    reply.echo = echo;
    Ok(reply)
}

fn ending(choice: &Value) -> Result<Ending, Fault> {
    let reason = text_at(choice, "/finish_reason").to_lowercase();
    let message = at(choice, "/message");
    match FinishReason::of(choice) {
        FinishReason::Refused if reason == "content_filter" => {
            Ok(Ending::refused(&filter_category(choice)))
        }
        FinishReason::Refused => Ok(Ending::refused(&reason)),
        _ if !refusal_text(message).is_empty() => Ok(Ending::Refused { category: None }),
        FinishReason::ServerFailed => Err(Fault::Interrupted(format!(
            "the reply ended with `{reason}`"
        ))),
        FinishReason::Unfinished => Ok(Ending::CutOff),
        FinishReason::ToolCall if items_at(message, "/tool_calls").is_empty() => {
            Err(Fault::lost_tool_call())
        }
        FinishReason::ToolCall | FinishReason::Finished => Ok(Ending::Finished),
    }
}

/// Adds the call to the reply, and returns it as it is sent back.
fn read_tool_call(call: &Value, reply: &mut RawReply) -> Value {
    let name = text_at(call, "/function/name");
    let mended = reply.add_tool_call(text_at(call, "/id"), name, at(call, "/function/arguments"));
    let mut echo = json!({
        "id": mended.id,
        "type": "function",
        "function": {"name": name, "arguments": mended.arguments.to_string()},
    });
    // Gemini signs its thinking here.
    if let Some(extra) = call.get("extra_content") {
        set(&mut echo, "extra_content", extra.clone());
    }
    echo
}

/// Content is a text or a list of parts, some of which may be thinking.
pub(super) fn answer_text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(answer_text).collect(),
        part => {
            let is_text = matches!(text_at(part, "/type"), "text" | "output_text" | "");
            if is_text && at(part, "/thought") != true {
                text_at(part, "/text").to_owned()
            } else {
                String::new()
            }
        }
    }
}

pub(super) fn refusal_text(message: &Value) -> String {
    let mut refusal = text_at(message, "/refusal").to_owned();
    for part in items_at(message, "/content") {
        refusal += text_at(part, "/refusal");
    }
    refusal
}
