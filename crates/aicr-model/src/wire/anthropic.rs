//! Anthropic's Messages format, which Bedrock takes too. It sets no sampling or tool choice, which
//! newer models refuse.

use std::collections::BTreeMap;

use aicr_results::Usage;
use serde_json::{Value, json};

use super::assembler::Assembler;
use super::raw_reply::{Ending, RawReply};
use super::tools::add_tools;
use crate::call::{Call, Feature, Wire};
use crate::fault::Fault;
use crate::json::{append, at, count_at, items_at, set, text_at};
use crate::{Conversation, Effort, Message, ModelError, Tool, ToolResult};

pub(crate) const VERSION: &str = "2026-10-21";

pub(super) fn request(call: &Call<'_>) -> Value {
    let mut system = text_block(&call.conversation.system);
    if call.conversation.is_system_shared {
        mark_for_cache(&mut system);
    }
    let mut body = json!({
        "max_tokens": call.max_tokens,
        "system": [system],
        "messages": messages(call.conversation),
    });
    if call.wire() == Wire::Bedrock {
        set(&mut body, "anthropic_version", VERSION);
    } else {
        set(&mut body, "model", call.connector.model.as_str());
        set(&mut body, "stream", call.uses(Feature::Streaming));
    }
    add_tools(&mut body, call, tool);

    if call.uses(Feature::AdaptiveThinking) {
        set(&mut body, "thinking", json!({"type": "adaptive"}));
    } else if call.uses(Feature::ThinkingBudget) {
        let thinking = json!({"type": "enabled", "budget_tokens": call.thinking_budget()});
        set(&mut body, "thinking", thinking);
    }
    let mut output_config = Value::Null;
    if let Some(effort) = call.effort() {
        // There is no lower level, and newer models refuse to have thinking turned off.
        set(&mut output_config, "effort", effort.max(Effort::Low).name());
    }
    if let Some(schema) = call.schema() {
        set(
            &mut output_config,
            "format",
            json!({"type": "json_schema", "schema": schema}),
        );
    }
    if !output_config.is_null() {
        set(&mut body, "output_config", output_config);
    }
    body
}

fn tool(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn result_block(result: &ToolResult) -> Value {
    json!({"type": "tool_result", "tool_use_id": result.call_id, "content": result.text})
}

fn mark_for_cache(block: &mut Value) {
    set(block, "cache_control", json!({"type": "ephemeral"}));
}

fn messages(conversation: &Conversation) -> Vec<Value> {
    let marked = marked_messages(conversation);
    let mut messages: Vec<Value> = vec![];
    for (position, message) in conversation.messages.iter().enumerate() {
        let role = match message {
            Message::User(_) | Message::ToolResults(_) => "user",
            Message::Assistant(_) => "assistant",
        };
        let mut blocks = match message {
            Message::User(text) => vec![text_block(text)],
            Message::ToolResults(results) => results.iter().map(result_block).collect(),
            Message::Assistant(blocks) => items_at(blocks, "").to_vec(),
        };
        if marked.contains(&position)
            && let Some(last) = blocks.last_mut()
        {
            mark_for_cache(last);
        }
        let same_role = messages
            .last_mut()
            .filter(|last| text_at(last, "/role") == role);
        match same_role.and_then(|last| last.get_mut("content")) {
            Some(Value::Array(earlier)) => earlier.extend(blocks),
            _ => messages.push(json!({"role": role, "content": blocks})),
        }
    }
    messages
}

/// The positions of our last two messages that are worth caching. The last is written for
/// the next round. The one before is read: a mark looks back only 20 blocks, which a round can
/// pass.
fn marked_messages(conversation: &Conversation) -> Vec<usize> {
    let messages = conversation.messages.iter().enumerate();
    let ours: Vec<usize> = messages
        .skip(conversation.first_to_cache().unwrap_or(usize::MAX))
        .filter(|(_, message)| !matches!(message, Message::Assistant(_)))
        .map(|(position, _)| position)
        .collect();
    ours.into_iter().rev().take(2).collect()
}

pub(super) fn read(body: &Value, mut reply: RawReply) -> Result<RawReply, Fault> {
    // Ollama sends `null` for an empty reply.
    if body.get("content").is_none() {
        return Err(Fault::Malformed("no `content`".into()));
    }
    reply.ending = ending(body)?;
    reply.usage = Usage {
        cost_usd: None,
        input_tokens: count_at(body, "/usage/input_tokens"),
        cache_read_tokens: count_at(body, "/usage/cache_read_input_tokens"),
        cache_write_tokens: count_at(body, "/usage/cache_creation_input_tokens"),
        output_tokens: count_at(body, "/usage/output_tokens"),
    };

    let mut echo = vec![];
    for block in items_at(body, "/content") {
        let mut block = block.clone();
        match text_at(&block, "/type") {
            "text" => {
                let text = text_at(&block, "/text");
                reply.text += text;
                // A reply may hold a blank block, and a request may not.
                if text.trim().is_empty() {
                    continue;
                }
            }
            "tool_use" => {
                let id = text_at(&block, "/id");
                let call = reply.add_tool_call(id, text_at(&block, "/name"), at(&block, "/input"));
                set(&mut block, "id", call.id);
                set(&mut block, "input", call.arguments);
            }
            _ => {}
        }
        echo.push(block);
    }
    reply.echo = echo.into();
    Ok(reply)
}

fn ending(body: &Value) -> Result<Ending, Fault> {
    let is_call = |block| text_at(block, "/type") == "tool_use";
    let has_call = items_at(body, "/content").iter().any(is_call);
    match text_at(body, "/stop_reason") {
        "tool_use" if !has_call => Err(Fault::lost_tool_call()),
        "end_turn" | "tool_use" | "stop_sequence" | "" => Ok(Ending::Finished),
        "refusal" => Ok(Ending::refused(text_at(body, "/stop_details/category"))),
        "pause_turn" => Ok(Ending::Paused),
        "schema_enforcement_failed" => Ok(Ending::BrokeSchema),
        "model_context_window_exceeded" => {
            Err(Fault::Final(ModelError::TooLong { read_tokens: None }))
        }
        _ => Ok(Ending::CutOff),
    }
}

#[derive(Default)]
pub(super) struct Stream {
    message: Value,
    usage: Value,
    blocks: BTreeMap<u64, Value>,
    has_stopped: bool,
}

impl Assembler for Stream {
    fn add(&mut self, event: &Value) {
        let index = count_at(event, "/index");
        match text_at(event, "/type") {
            "message_start" => {
                // A gateway that starts again must not leave its first try in the reply.
                *self = Self::default();
                self.count(at(event, "/message/usage"));
            }
            "content_block_start" => {
                self.blocks
                    .insert(index, at(event, "/content_block").clone());
            }
            "content_block_delta" => {
                if let Some(block) = self.blocks.get_mut(&index) {
                    add_delta(block, at(event, "/delta"));
                }
            }
            "message_delta" => {
                if at(event, "/delta/stop_reason").is_string() {
                    self.message = at(event, "/delta").clone();
                }
                self.count(at(event, "/usage"));
            }
            "message_stop" => self.has_stopped = true,
            _ => {}
        }
    }

    fn has_ended(&self) -> bool {
        self.has_stopped
    }

    fn finish(self: Box<Self>) -> Result<Value, Fault> {
        let mut body = self.message;
        if !self.has_stopped || text_at(&body, "/stop_reason").is_empty() {
            return Err(Fault::ended_early());
        }
        set(&mut body, "usage", self.usage);
        set(
            &mut body,
            "content",
            Value::from_iter(self.blocks.into_values()),
        );
        Ok(body)
    }
}

impl Stream {
    /// Each count is the total so far, and one that has not changed may be left out or be zero.
    fn count(&mut self, usage: &Value) {
        for (name, count) in usage.as_object().into_iter().flatten() {
            if count.as_u64().is_some_and(|count| count > 0) {
                set(&mut self.usage, name, count.clone());
            }
        }
    }
}

fn add_delta(block: &mut Value, delta: &Value) {
    match text_at(delta, "/type") {
        "text_delta" => append(block, "text", text_at(delta, "/text")),
        "thinking_delta" => append(block, "thinking", text_at(delta, "/thinking")),
        "signature_delta" => set(block, "signature", text_at(delta, "/signature")),
        "input_json_delta" => append(block, "input", text_at(delta, "/partial_json")),
        _ => {}
    }
}
