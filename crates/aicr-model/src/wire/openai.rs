//! What OpenAI's two formats share.

use aicr_results::Usage;
use serde_json::Value;

use crate::json::count_at;
use crate::{Conversation, Message, ToolResult};

/// Stands for a reply that could not be sent back.
const MISSING_REPLY: &str = "(No usable reply.)";

/// A message in one of OpenAI's formats.
pub(super) enum Entry<'a> {
    User(String),
    Reply(&'a Value),
    /// Text that we put in the model's mouth.
    Filler(&'static str),
    ToolResult(&'a ToolResult),
}

/// The conversation with its roles in turn. Many chat templates refuse a user's message that
/// follows another, or a tool's result.
pub(super) fn alternating(conversation: &Conversation) -> Vec<Entry<'_>> {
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
pub(super) fn openai_usage(prompt_tokens: u64, details: &Value, output_tokens: u64) -> Usage {
    let cache_read_tokens = count_at(details, "/cached_tokens");
    let cache_write_tokens = count_at(details, "/cache_write_tokens");
    Usage {
        cost_usd: None,
        input_tokens: prompt_tokens
            .saturating_sub(cache_read_tokens)
            .saturating_sub(cache_write_tokens),
        cache_read_tokens,
        cache_write_tokens,
        output_tokens,
    }
}
