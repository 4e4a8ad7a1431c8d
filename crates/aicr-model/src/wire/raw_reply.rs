//! What one request got from the model, in any wire format. It may yet have to be resumed or asked
//! for again before it becomes a [`Reply`].

use std::collections::BTreeSet;

use aicr_results::Usage;
use serde_json::{Value, json};

use crate::{Conversation, Message, Reply, Stop, ToolCall};

const MAX_CATEGORY_CHARS: usize = 80;

#[derive(Debug, Default)]
pub(crate) struct RawReply {
    pub text: String,
    pub ending: Ending,
    pub usage: Usage,
    /// The reply as its server takes it back.
    pub echo: Value,
    tool_calls: Vec<ToolCall>,
    call_ids: BTreeSet<String>,
    /// Its place in the conversation, which keeps the ids that we make apart.
    position: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    Finished,
    #[default]
    CutOff,
    Refused {
        category: Option<String>,
    },
    /// The model goes on when it is sent the reply so far.
    Paused,
    /// The server could not hold the model to the schema, and the reply is to be discarded.
    BrokeSchema,
}

/// A tool call as it can be sent back.
pub(super) struct MendedCall {
    pub id: String,
    /// Always an object.
    pub arguments: Value,
}

impl Ending {
    /// The category is shown to users, so only a few plain words of it are kept.
    pub fn refused(category: &str) -> Self {
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || "_-, ".contains(*c);
        let plain: String = category
            .chars()
            .filter(is_plain)
            .take(MAX_CATEGORY_CHARS)
            .collect();
        Self::Refused {
            category: Some(plain).filter(|plain| !plain.is_empty()),
        }
    }
}

impl RawReply {
    pub fn after(conversation: &Conversation) -> Self {
        Self {
            position: conversation.messages.len(),
            ..Self::default()
        }
    }

    pub fn refused(category: &str) -> Self {
        Self {
            ending: Ending::refused(category),
            ..Self::default()
        }
    }

    /// Servers send calls that they would refuse to get back: with no id, with the id of another
    /// call, or with broken arguments.
    pub(super) fn add_tool_call(&mut self, id: &str, name: &str, arguments: &Value) -> MendedCall {
        let id = if id.is_empty() || self.call_ids.contains(id) {
            // Mistral's templates take exactly nine letters and digits.
            format!("c{:04}{:04}", self.position, self.tool_calls.len())
        } else {
            id.to_owned()
        };
        let arguments = read_arguments(arguments);
        self.call_ids.insert(id.clone());
        self.tool_calls.push(ToolCall {
            id: id.clone(),
            name: name.to_owned(),
            arguments: arguments.clone().unwrap_or_default(),
        });
        MendedCall {
            id,
            arguments: arguments.unwrap_or(json!({})),
        }
    }

    /// Adds the rest of a paused reply.
    pub fn extend(&mut self, rest: Self) {
        self.text += &rest.text;
        self.tool_calls.extend(rest.tool_calls);
        self.ending = rest.ending;
        self.usage = self.usage + rest.usage;
        if let Value::Array(blocks) = &mut self.echo
            && let Value::Array(more) = rest.echo
        {
            blocks.extend(more);
        }
    }

    /// Half a tool call must be neither run nor sent back, and neither may an empty reply.
    pub fn into_reply(mut self) -> Reply {
        let stop = match self.ending {
            Ending::Finished => Stop::Finished,
            Ending::Refused { category } => Stop::Refused { category },
            Ending::CutOff | Ending::Paused | Ending::BrokeSchema => Stop::CutOff,
        };
        if stop != Stop::Finished {
            self.tool_calls.clear();
        }
        let is_empty = self.text.trim().is_empty() && self.tool_calls.is_empty();
        let can_be_sent = stop == Stop::Finished && !is_empty;
        Reply {
            text: self.text,
            tool_calls: self.tool_calls,
            stop,
            usage: self.usage,
            message: can_be_sent.then_some(Message::Assistant(self.echo)),
        }
    }
}

/// An object, whether it came as one or as its text. No arguments are an empty one.
fn read_arguments(arguments: &Value) -> Option<Value> {
    let arguments = match arguments {
        Value::Null => json!({}),
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).ok()?,
        _ => arguments.clone(),
    };
    arguments.is_object().then_some(arguments)
}
