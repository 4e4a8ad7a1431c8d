//! What every wire format does with a stream.

use serde_json::Value;

use crate::fault::Fault;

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
