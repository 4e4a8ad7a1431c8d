//! Conversations with a model, over four wire formats: Anthropic's Messages, the same on Bedrock,
//! OpenAI's Responses, and chat completions.
//!
//! `client` retries a `call` and has it `adapt` to each `complaint`. `transport` sends it, and
//! `wire` writes the request and reads the reply.
//!
//! The `genai` crate would not spare this code: it sends Bedrock no schema or cache marks, drops a
//! refusal's category, fails on broken tool arguments, and picks parameters by the model's name
//! without learning from what a server refuses.

mod adapt;
mod auth;
mod call;
mod client;
mod complaint;
mod connector;
mod conversation;
mod effort;
mod error;
mod fault;
mod json;
mod prices;
mod provider;
mod transport;
mod wire;

pub use client::Model;
pub use connector::{ANTHROPIC_DEFAULT, ConfigError, ConnectorSpec, Variables};
pub use conversation::{Conversation, Message, Reply, Stop, Tool, ToolCall, ToolResult};
pub use effort::Effort;
pub use error::ModelError;
pub use prices::{PRICES_AS_OF, Prices};
pub use provider::Provider;
