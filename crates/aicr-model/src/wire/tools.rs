//! What every wire format does with tools.

use serde_json::Value;

use crate::Tool;
use crate::call::{Call, Feature};
use crate::json::set;

/// Offers the call's tools, each as `write` puts it in the wire format.
pub(super) fn add_tools(body: &mut Value, call: &Call<'_>, write: fn(&Tool) -> Value) {
    if call.uses(Feature::Tools) {
        let tools = call.conversation.tools.iter().map(write);
        set(body, "tools", Value::from_iter(tools));
    }
}
