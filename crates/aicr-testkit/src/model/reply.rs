//! Writes a reply in the request's wire format.

use std::collections::HashSet;

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::request::{Request, SIGNATURE, Wire, tokens};

/// Providers cache no prefix shorter than this.
const LEAST_CACHED: u64 = 1_024;

#[derive(Debug, Clone)]
pub enum Answer {
    Text(String),
    /// Each a name and its arguments.
    Tools(Vec<(String, Value)>),
    CutOff(String),
    Refusal,
    /// As from a server that read only this many tokens of the prompt.
    AfterReading(u64, Box<Answer>),
    Error {
        status: u16,
        message: String,
        headers: Vec<(&'static str, String)>,
    },
    /// The connection ends before the body does.
    Dropped,
    Hang,
}

impl Answer {
    pub fn json(value: Value) -> Self {
        Self::Text(value.to_string())
    }

    pub fn tool(name: &str, arguments: Value) -> Self {
        Self::Tools(vec![(name.to_owned(), arguments)])
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::Error {
            status,
            message: message.to_owned(),
            headers: vec![],
        }
    }
}

/// Estimated tokens, by price.
#[derive(Debug, Clone, Copy, Default)]
pub struct Billed {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// OpenAI caches every prefix for free. Anthropic caches only when asked, and charges for the write.
pub(super) fn bill_prompt(request: &Request, cached: &HashSet<u64>) -> Billed {
    let prefixes: Vec<_> = request.prefixes().collect();
    let total = prefixes.last().map_or(0, |(_, tokens)| *tokens);
    let is_marked = request.body["system"][0].get("cache_control").is_some();
    let is_cacheable = total >= LEAST_CACHED && (request.wire == Wire::OpenAi || is_marked);
    let hit = prefixes
        .iter()
        .rfind(|(hash, tokens)| is_cacheable && *tokens >= LEAST_CACHED && cached.contains(hash));
    let cache_read = hit.map_or(0, |(_, tokens)| *tokens);
    let cache_write = if is_cacheable && request.wire == Wire::Anthropic {
        total - cache_read
    } else {
        0
    };
    Billed {
        input: total - cache_read - cache_write,
        cache_read,
        cache_write,
        output: 0,
    }
}

pub(super) fn respond(request: &Request, answer: &Answer, prompt: Billed) -> (Response, Billed) {
    let (text, calls, stops) = match answer {
        Answer::Text(text) => (text.as_str(), &[][..], ["end_turn", "stop"]),
        Answer::Tools(calls) => ("", calls.as_slice(), ["tool_use", "tool_calls"]),
        Answer::CutOff(text) => (text.as_str(), &[][..], ["max_tokens", "length"]),
        Answer::Refusal => ("", &[][..], ["refusal", "content_filter"]),
        Answer::AfterReading(most, answer) => {
            let input = (*most).min(prompt.input + prompt.cache_read + prompt.cache_write);
            return respond(
                request,
                answer,
                Billed {
                    input,
                    ..Billed::default()
                },
            );
        }
        Answer::Error {
            status,
            message,
            headers,
        } => {
            return (error(*status, message, headers), Billed::default());
        }
        Answer::Dropped | Answer::Hang => {
            let unfinished =
                futures_util::stream::iter([Ok("{"), Err(std::io::Error::other("dropped"))]);
            return (
                Body::from_stream(unfinished).into_response(),
                Billed::default(),
            );
        }
    };
    let billed = Billed {
        output: tokens(text)
            + calls
                .iter()
                .map(|(_, arguments)| tokens(&arguments.to_string()))
                .sum::<u64>(),
        ..prompt
    };
    let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
        (
            format!("call_{}_{index}", request.turns.len()),
            name,
            arguments,
        )
    });
    let body = match request.wire {
        Wire::Anthropic => {
            let thinking = json!({"type": "thinking", "thinking": "", "signature": SIGNATURE});
            let said = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
            let calls = calls
                .map(|(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input}));
            json!({
                "id": "msg_1", "type": "message", "role": "assistant", "model": request.body["model"], "stop_reason": stops[0],
                "content": std::iter::once(thinking).chain(said).chain(calls).collect::<Value>(),
                "usage": {"input_tokens": billed.input, "cache_read_input_tokens": billed.cache_read,
                          "cache_creation_input_tokens": billed.cache_write, "output_tokens": billed.output},
            })
        }
        Wire::OpenAi => {
            let call = |(id, name, arguments): (_, _, &Value)| {
                let arguments = arguments
                    .as_str()
                    .map_or_else(|| arguments.to_string(), str::to_owned);
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
            };
            let message = json!({"role": "assistant", "content": Some(text).filter(|text| !text.is_empty()), "refusal": null,
                                 "annotations": [], "tool_calls": calls.map(call).collect::<Value>()});
            let prompt_tokens = billed.input + billed.cache_read;
            json!({
                "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": request.body["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": stops[1]}],
                "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": billed.output, "total_tokens": prompt_tokens + billed.output,
                          "prompt_tokens_details": {"cached_tokens": billed.cache_read}},
            })
        }
    };
    (Json(body).into_response(), billed)
}

pub(super) fn error(status: u16, message: &str, headers: &[(&'static str, String)]) -> Response {
    let body =
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
    let mut response = (StatusCode::from_u16(status).unwrap(), Json(body)).into_response();
    response
        .headers_mut()
        .extend(headers.iter().map(|(name, value)| {
            (
                name.parse::<axum::http::HeaderName>().unwrap(),
                value.parse().unwrap(),
            )
        }));
    response
}
