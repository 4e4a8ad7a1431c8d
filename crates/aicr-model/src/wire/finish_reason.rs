//! Why a chat completion ended, in the words of the many servers that write them.

use serde_json::Value;

use crate::json::text_at;

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FinishReason {
    Finished,
    ToolCall,
    /// The limit on output, or any reason that is not known to mean that the reply is whole.
    Unfinished,
    ServerFailed,
    Refused,
}

impl FinishReason {
    pub fn of(choice: &Value) -> Self {
        let reason = text_at(choice, "/finish_reason").to_lowercase();
        match reason.as_str() {
            "" | "null" | "stop" | "stop_sequence" | "eos" | "eos_token" | "end_turn"
            | "complete" | "completed" => Self::Finished,
            "tool_calls" | "tool_call" | "tool_use" | "function_call" => Self::ToolCall,
            "error" | "abort" | "network_error" | "insufficient_system_resource" => {
                Self::ServerFailed
            }
            "refusal"
            | "sensitive"
            | "safety"
            | "recitation"
            | "prohibited_content"
            | "blocklist"
            | "spii"
            | "guardrail_intervened" => Self::Refused,
            _ if reason.starts_with("content_filter") => Self::Refused,
            _ => Self::Unfinished,
        }
    }
}
