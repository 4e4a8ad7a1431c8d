//! A conversation, in no provider's terms.

use aicr_results::Usage;
use serde_json::Value;

/// Only ever appended to, since providers cache its prefix and sign the model's thinking.
#[derive(Debug, Clone, Default)]
pub struct Conversation {
    pub system: String,
    /// Whether a later conversation will start with the same tools and system message, so that
    /// writing them to the provider's cache pays.
    pub is_system_shared: bool,
    /// Whether the model will probably call tools, so that writing its first prompt to the cache
    /// pays.
    pub expects_tool_calls: bool,
    pub tools: Vec<Tool>,
    /// The JSON Schema of the final answer, which providers with structured output enforce.
    pub answer_schema: Option<Value>,
    pub messages: Vec<Message>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

#[derive(Debug, Clone)]
pub enum Message {
    User(String),
    /// A reply in its provider's wire format, to be sent back unchanged.
    Assistant(Value),
    ToolResults(Vec<ToolResult>),
}

#[derive(Debug, Clone)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// `null` when the model's arguments were not a JSON object.
    pub arguments: Value,
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Reply {
    /// Without the thinking that the server sent apart from it.
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    pub stop: Stop,
    pub usage: Usage,
    /// To append to the conversation; `None` for a reply that a provider would refuse to be sent.
    pub message: Option<Message>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    Finished,
    CutOff,
    Refused {
        /// The provider's word for what it objects to, if it gives one.
        category: Option<String>,
    },
}

impl Conversation {
    /// The smallest real request, which shows whether a model answers at all.
    pub fn probe() -> Self {
        Self {
            system: "Be brief.".to_owned(),
            messages: vec![Message::User("Say OK.".to_owned())],
            ..Self::default()
        }
    }

    /// The size of what is sent, without the wire format's own.
    pub fn bytes(&self) -> usize {
        let tools = self.tools.iter().map(|tool| {
            tool.name.len() + tool.description.len() + tool.parameters.to_string().len()
        });
        let replies = self.messages.iter().map(|message| match message {
            Message::Assistant(reply) => reply.to_string().len(),
            _ => 0,
        });
        self.our_texts()
            .map(str::len)
            .chain(tools)
            .chain(replies)
            .sum()
    }

    /// The position of the first message that a later call will probably send again, and that is
    /// therefore worth caching. A model that has called tools is likely to call more.
    pub(crate) fn first_to_cache(&self) -> Option<usize> {
        if self.expects_tool_calls {
            return Some(0);
        }
        self.messages
            .iter()
            .position(|message| matches!(message, Message::ToolResults(_)))
    }

    /// Fewer tokens than any tokenizer makes of it: none joins two words or numbers into one.
    pub(crate) fn least_tokens(&self) -> u64 {
        let words = self
            .our_texts()
            .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        words.filter(|word| !word.is_empty()).count() as u64
    }

    fn our_texts(&self) -> impl Iterator<Item = &str> {
        let texts = self.messages.iter().flat_map(|message| match message {
            Message::User(text) => vec![text.as_str()],
            Message::Assistant(_) => vec![],
            Message::ToolResults(results) => {
                results.iter().map(|result| result.text.as_str()).collect()
            }
        });
        texts.chain([self.system.as_str()])
    }
}
