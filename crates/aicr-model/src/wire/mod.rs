//! The wire formats. Each writes a request, puts a stream together, and reads a reply.

mod anthropic;
mod assembler;
mod chat;
mod chat_stream;
mod finish_reason;
mod openai;
mod raw_reply;
mod responses;
mod tools;

use serde_json::Value;
use url::Url;

pub(crate) use anthropic::VERSION as ANTHROPIC_VERSION;
pub(crate) use assembler::Assembler;
pub(crate) use raw_reply::{Ending, RawReply};

use crate::call::{Call, Feature, Wire};
use crate::fault::Fault;

pub(crate) fn assembler(call: &Call<'_>) -> Box<dyn Assembler> {
    match call.wire() {
        Wire::Anthropic | Wire::Bedrock => Box::<anthropic::Stream>::default(),
        Wire::Responses => Box::<responses::Stream>::default(),
        Wire::Chat => Box::<chat_stream::Stream>::default(),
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

pub(crate) fn read_reply(call: &Call<'_>, body: &Value) -> Result<RawReply, Fault> {
    let reply = RawReply::after(call.conversation);
    match call.wire() {
        Wire::Anthropic | Wire::Bedrock => anthropic::read(body, reply),
        Wire::Responses => responses::read(body, reply),
        Wire::Chat => chat::read(body, reply),
    }
}
