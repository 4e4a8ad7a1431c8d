//! Conversations with a model, over Anthropic's and OpenAI's wire formats.

mod anthropic;
mod bedrock;
mod client;
mod connector;
mod conversation;
mod error;
mod openai;

pub use client::Model;
pub use connector::{ConfigError, ConnectorSpec, Provider, Variables};
pub use conversation::{Conversation, Message, Reply, Stop, Tool, ToolCall, ToolResult};
pub use error::ModelError;
