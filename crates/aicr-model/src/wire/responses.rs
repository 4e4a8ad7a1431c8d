//! OpenAI's Responses format. Nothing is stored there, so the model's reasoning travels with the
//! conversation, encrypted.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::assembler::Assembler;
use super::openai::{Entry, alternating, openai_usage};
use super::raw_reply::{Ending, RawReply};
use super::tools::add_tools;
use crate::Tool;
use crate::call::{Call, Feature};
use crate::complaint::filter_category;
use crate::fault::Fault;
use crate::json::{at, count_at, items_at, set, text_at};

/// OpenAI takes no lower limit.
const LEAST_OUTPUT_TOKENS: usize = 16;

pub(super) fn request(call: &Call<'_>) -> Value {
    let mut body = json!({
        "model": call.connector.model,
        "input": input(call),
        "store": false,
        "stream": call.uses(Feature::Streaming),
    });
    if call.uses(Feature::MaxTokens) {
        set(
            &mut body,
            "max_output_tokens",
            call.max_tokens.max(LEAST_OUTPUT_TOKENS),
        );
    }
    add_tools(&mut body, call, tool);
    if let Some(effort) = call.effort() {
        set(&mut body, "reasoning", json!({"effort": effort}));
    }
    if call.uses(Feature::EncryptedReasoning) {
        set(&mut body, "include", json!(["reasoning.encrypted_content"]));
    }
    if let Some(schema) = call.schema() {
        let format =
            json!({"type": "json_schema", "name": "answer", "strict": true, "schema": schema});
        set(&mut body, "text", json!({"format": format}));
    }
    if call.uses(Feature::CacheKey) {
        set(
            &mut body,
            "prompt_cache_key",
            cache_key(&call.conversation.system),
        );
    }
    // Left to itself, OpenAI writes the whole prompt to its cache, at a price.
    if call.uses(Feature::CacheBreakpoints) && call.conversation.first_to_cache().is_none() {
        set(
            &mut body,
            "prompt_cache_options",
            json!({"mode": "explicit"}),
        );
    }
    body
}

/// Not strict, which would make every argument a required one.
fn tool(tool: &Tool) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
        "strict": false,
    })
}

/// Sends conversations that start alike to the same cache.
fn cache_key(system: &str) -> String {
    let mut hasher = DefaultHasher::new();
    system.hash(&mut hasher);
    format!("aicr-{:016x}", hasher.finish())
}

fn input(call: &Call<'_>) -> Vec<Value> {
    let mut system = json!({"type": "input_text", "text": call.conversation.system});
    if call.conversation.is_system_shared && call.uses(Feature::CacheBreakpoints) {
        set(
            &mut system,
            "prompt_cache_breakpoint",
            json!({"mode": "explicit"}),
        );
    }
    let mut items = vec![json!({"role": "system", "content": [system]})];
    for entry in alternating(call.conversation) {
        match entry {
            Entry::User(text) => items.push(json!({"role": "user", "content": text})),
            Entry::Filler(text) => items.push(json!({"role": "assistant", "content": text})),
            Entry::Reply(output) => items.extend_from_slice(items_at(output, "")),
            Entry::ToolResult(result) => items.push(json!({
                "type": "function_call_output",
                "call_id": result.call_id,
                "output": result.text,
            })),
        }
    }
    items
}

pub(super) fn read(body: &Value, mut reply: RawReply) -> Result<RawReply, Fault> {
    if body.get("output").is_none() {
        return Err(Fault::Malformed("no `output`".into()));
    }
    reply.ending = match text_at(body, "/status") {
        "completed" | "" if items_at(body, "/output").iter().all(is_whole) => Ending::Finished,
        "completed" | "" => Ending::CutOff,
        "incomplete" if text_at(body, "/incomplete_details/reason") == "content_filter" => {
            Ending::refused(&filter_category(body))
        }
        "incomplete" => Ending::CutOff,
        other => return Err(Fault::Interrupted(format!("the response is `{other}`"))),
    };
    reply.usage = openai_usage(
        count_at(body, "/usage/input_tokens"),
        at(body, "/usage/input_tokens_details"),
        count_at(body, "/usage/output_tokens"),
    );

    let mut output = items_at(body, "/output").to_vec();
    for item in &mut output {
        match text_at(item, "/type") {
            "message" => read_message(item, &mut reply),
            "function_call" => {
                let id = text_at(item, "/call_id");
                let call = reply.add_tool_call(id, text_at(item, "/name"), at(item, "/arguments"));
                set(item, "call_id", call.id);
                set(item, "arguments", call.arguments.to_string());
            }
            _ => {}
        }
    }
    reply.echo = sendable(output).into();
    Ok(reply)
}

/// A response can be `completed` around a message or a call that is not.
fn is_whole(item: &Value) -> bool {
    let is_read = matches!(text_at(item, "/type"), "message" | "function_call");
    !is_read || matches!(text_at(item, "/status"), "completed" | "")
}

fn read_message(message: &Value, reply: &mut RawReply) {
    // Commentary is what the model says on its way to the answer, and may hold a draft.
    let is_answer = text_at(message, "/phase") != "commentary";
    for part in items_at(message, "/content") {
        match text_at(part, "/type") {
            "output_text" if is_answer => reply.text += text_at(part, "/text"),
            "refusal" => reply.ending = Ending::Refused { category: None },
            _ => {}
        }
    }
}

/// Reasoning that did not come encrypted would be looked for in the store. It is left out, and so
/// are the ids that tie the other items to it.
fn sendable(mut output: Vec<Value>) -> Vec<Value> {
    let needs_the_store = |item: &Value| {
        text_at(item, "/type") == "reasoning" && text_at(item, "/encrypted_content").is_empty()
    };
    if output.iter().any(needs_the_store) {
        output.retain(|item| text_at(item, "/type") != "reasoning");
        for item in output.iter_mut().filter_map(Value::as_object_mut) {
            item.remove("id");
        }
    }
    output
}

/// The last event holds the whole response, so the deltas are not needed.
#[derive(Default)]
pub(super) struct Stream {
    items: Vec<Value>,
    response: Option<Value>,
}

impl Assembler for Stream {
    fn add(&mut self, event: &Value) {
        let status = match text_at(event, "/type") {
            "response.output_item.done" => return self.items.push(at(event, "/item").clone()),
            "response.completed" => "completed",
            "response.incomplete" => "incomplete",
            "response.failed" => "failed",
            _ => return,
        };
        let mut response = at(event, "/response").clone();
        if status != "completed" {
            set(&mut response, "status", status);
        }
        self.response = Some(response);
    }

    fn has_ended(&self) -> bool {
        self.response.is_some()
    }

    fn finish(self: Box<Self>) -> Result<Value, Fault> {
        let mut response = self.response.ok_or_else(Fault::ended_early)?;
        // Some gateways do not repeat the items at the end.
        if items_at(&response, "/output").is_empty() {
            set(&mut response, "output", self.items);
        }
        Ok(response)
    }
}
