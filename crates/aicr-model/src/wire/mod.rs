//! The wire formats. Each writes a request, puts a stream together, and reads a reply.

mod anthropic;
mod chat;
mod chat_stream;
mod finish_reason;
mod responses;
mod turn;

use aicr_results::Usage;
use serde_json::Value;
use url::Url;

pub(crate) use anthropic::VERSION as ANTHROPIC_VERSION;
pub(crate) use turn::{Ending, Turn};

use crate::call::{Call, Feature};
use crate::fault::Fault;
use crate::json::{count_at, set};
use crate::{Conversation, Message, Tool, ToolResult};

/// Stands for a reply that could not be sent back.
const MISSING_REPLY: &str = "(No usable reply.)";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wire {
    Anthropic,
    Bedrock,
    Responses,
    Chat,
}

/// Puts a stream's events together into the body that a reply without streaming would have had.
pub(crate) trait Assembler: Send {
    fn add(&mut self, event: &Value);

    /// The `[DONE]` that closes a stream of chat completions.
    fn add_done_marker(&mut self) {}

    /// Whether the last event has come.
    fn has_ended(&self) -> bool;

    /// Fails unless the whole reply came.
    fn finish(self: Box<Self>) -> Result<Value, Fault>;
}

impl Wire {
    pub fn is_anthropics(self) -> bool {
        matches!(self, Self::Anthropic | Self::Bedrock)
    }

    pub fn assembler(self) -> Box<dyn Assembler> {
        match self {
            Self::Anthropic | Self::Bedrock => Box::<anthropic::Stream>::default(),
            Self::Responses => Box::<responses::Stream>::default(),
            Self::Chat => Box::<chat_stream::Stream>::default(),
        }
    }
}

pub(crate) fn url(call: &Call<'_>) -> Url {
    let model = call.connector.model.as_str();
    let path: &[&str] = match call.wire() {
        Wire::Anthropic => &["messages"],
        Wire::Bedrock if call.uses(Feature::Streaming) => {
            &["model", model, "invoke-with-response-stream"]
        }
        Wire::Bedrock => &["model", model, "invoke"],
        Wire::Responses => &["responses"],
        Wire::Chat => &["chat", "completions"],
    };
    let mut url = call.connector.base_url.clone();
    // An http or https address always has a path.
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    url
}

pub(crate) fn request(call: &Call<'_>) -> Value {
    match call.wire() {
        Wire::Anthropic | Wire::Bedrock => anthropic::request(call),
        Wire::Responses => responses::request(call),
        Wire::Chat => chat::request(call),
    }
}

pub(crate) fn read_turn(call: &Call<'_>, body: &Value) -> Result<Turn, Fault> {
    let turn = Turn::after(call.conversation);
    match call.wire() {
        Wire::Anthropic | Wire::Bedrock => anthropic::read(body, turn),
        Wire::Responses => responses::read(body, turn),
        Wire::Chat => chat::read(body, turn),
    }
}

/// Offers the call's tools, each as `write` puts it in the wire format.
fn add_tools(body: &mut Value, call: &Call<'_>, write: fn(&Tool) -> Value) {
    if call.uses(Feature::Tools) {
        let tools = call.conversation.tools.iter().map(write);
        set(body, "tools", Value::from_iter(tools));
    }
}

/// A message in one of OpenAI's formats.
enum Entry<'a> {
    User(String),
    Reply(&'a Value),
    /// Text that we put in the model's mouth.
    Filler(&'static str),
    ToolResult(&'a ToolResult),
}

/// The conversation with its roles in turn. Many chat templates refuse a user's message that
/// follows another, or a tool's result.
fn alternating(conversation: &Conversation) -> Vec<Entry<'_>> {
    let mut entries = vec![];
    for message in &conversation.messages {
        match (message, entries.last_mut()) {
            (Message::User(text), Some(Entry::User(earlier))) => {
                earlier.push_str("\n\n");
                earlier.push_str(text);
            }
            (Message::User(text), Some(Entry::ToolResult(_))) => {
                entries.push(Entry::Filler(MISSING_REPLY));
                entries.push(Entry::User(text.clone()));
            }
            (Message::User(text), _) => entries.push(Entry::User(text.clone())),
            (Message::Assistant(reply), _) => entries.push(Entry::Reply(reply)),
            (Message::ToolResults(results), _) => {
                entries.extend(results.iter().map(Entry::ToolResult));
            }
        }
    }
    entries
}

/// OpenAI counts the tokens read from and written to its cache among those of the prompt.
fn openai_usage(prompt_tokens: u64, details: &Value, output_tokens: u64) -> Usage {
    let cache_read_tokens = count_at(details, "/cached_tokens");
    let cache_write_tokens = count_at(details, "/cache_write_tokens");
    Usage {
        input_tokens: prompt_tokens
            .saturating_sub(cache_read_tokens)
            .saturating_sub(cache_write_tokens),
        cache_read_tokens,
        cache_write_tokens,
        output_tokens,
    }
}
