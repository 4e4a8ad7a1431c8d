//! What the fake answers, and how that travels: as plain JSON, server-sent events or AWS's frames.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use axum::Json;
use axum::body::Body;
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::billing::{Billed, tokens};
use super::said::{Ending, Said, written};
use super::{Request, Wire, anthropic, chat, responses};

#[derive(Debug, Clone)]
pub enum Answer {
    Text(String),
    /// Each a name and its arguments. Arguments that are a string are sent as they are written.
    Tools(Vec<(String, Value)>),
    CutOff(String),
    Refusal,
    /// A refusal that names its category, in the way of each provider.
    RefusalFor(String),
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
    /// As from a server that ignores the wish for a stream.
    Unstreamed(Box<Answer>),
    /// The whole text is streamed, and then the body ends without the closing events.
    Unclosed(String),
    /// The whole text is streamed, then an error that says "overloaded", then the closing events.
    Overloaded(String),
    /// Exactly this, whatever was asked.
    Raw {
        status: u16,
        content_type: &'static str,
        body: String,
    },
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

    pub fn raw_json(status: u16, body: Value) -> Self {
        Self::Raw {
            status,
            content_type: "application/json",
            body: body.to_string(),
        }
    }

    /// Server-sent events. One that is a string, such as `[DONE]`, is sent as it is written.
    pub fn raw_events(events: &[Value]) -> Self {
        Self::Raw {
            status: 200,
            content_type: "text/event-stream",
            body: events.iter().map(server_sent_event).collect(),
        }
    }
}

/// A response, and what the provider would charge for it.
pub(super) struct BilledResponse {
    pub response: Response,
    pub billed: Billed,
}

pub(super) fn respond(request: &Request, answer: &Answer, prompt: Billed) -> BilledResponse {
    if let Some(response) = without_the_model(request, answer) {
        return BilledResponse {
            response,
            billed: Billed::default(),
        };
    }
    let mut said = Said {
        billed: prompt,
        ..Said::default()
    };
    match answer {
        Answer::Text(text) | Answer::Unclosed(text) | Answer::Overloaded(text) => said.text = text,
        Answer::Tools(calls) => said.add_calls(request, calls),
        Answer::CutOff(text) => {
            said.text = text;
            said.ending = Ending::CutOff;
        }
        Answer::Refusal => said.ending = Ending::Refused { category: None },
        Answer::RefusalFor(category) => {
            said.ending = Ending::Refused {
                category: Some(category),
            }
        }
        Answer::AfterReading(most, answer) => {
            let read = Billed {
                input: prompt.prompt().min(*most),
                ..Billed::default()
            };
            return respond(request, answer, read);
        }
        Answer::Unstreamed(answer) => {
            let unstreamed = Request {
                is_streamed: false,
                ..request.clone()
            };
            return respond(&unstreamed, answer, prompt);
        }
        Answer::Error { .. } | Answer::Dropped | Answer::Hang | Answer::Raw { .. } => {
            unreachable!("the model has no part in {answer:?}")
        }
    }
    said.billed.output += tokens(said.text);
    let response = if request.is_streamed {
        stream(request, answer, &said)
    } else {
        whole(request, answer, &said)
    };
    BilledResponse {
        response,
        billed: said.billed,
    }
}

/// The response for an answer that comes from the server alone, and so costs nothing.
fn without_the_model(request: &Request, answer: &Answer) -> Option<Response> {
    match answer {
        Answer::RefusalFor(category) if request.wire == Wire::Responses => {
            Some(responses::blocked_prompt(category))
        }
        Answer::Error {
            status,
            message,
            headers,
        } => Some(error(*status, message, headers)),
        Answer::Dropped | Answer::Hang => {
            let unfinished = [Ok("{"), Err(std::io::Error::other("dropped"))];
            let body = Body::from_stream(futures_util::stream::iter(unfinished));
            Some(body.into_response())
        }
        Answer::Raw {
            status,
            content_type,
            body,
        } => {
            let status = StatusCode::from_u16(*status).unwrap();
            Some((status, [("content-type", *content_type)], body.clone()).into_response())
        }
        _ => None,
    }
}

fn whole(request: &Request, answer: &Answer, said: &Said) -> Response {
    if matches!(answer, Answer::Unclosed(_) | Answer::Overloaded(_)) {
        return error(529, "Overloaded", &[]);
    }
    let body = match request.wire {
        Wire::Anthropic | Wire::Bedrock => anthropic::body(request, said),
        Wire::Responses => responses::body(request, said),
        Wire::Chat => chat::body(request, said),
    };
    Json(body).into_response()
}

fn stream(request: &Request, answer: &Answer, said: &Said) -> Response {
    let parts = match request.wire {
        Wire::Anthropic | Wire::Bedrock => anthropic::events(request, said),
        Wire::Responses => responses::events(request, said),
        Wire::Chat => chat::events(request, said),
    };
    let mut events = parts.content;
    if matches!(answer, Answer::Overloaded(_)) {
        events.push(parts.overloaded);
    }
    if !matches!(answer, Answer::Unclosed(_)) {
        events.extend(parts.closing);
    }
    if request.wire == Wire::Bedrock {
        let frames: Vec<u8> = events.iter().flat_map(aws_frame).collect();
        return (
            [("content-type", "application/vnd.amazon.eventstream")],
            frames,
        )
            .into_response();
    }
    let body: String = events.iter().map(server_sent_event).collect();
    ([("content-type", "text/event-stream; charset=utf-8")], body).into_response()
}

fn server_sent_event(event: &Value) -> String {
    match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {}\n\n", written(event)),
    }
}

fn aws_frame(event: &Value) -> Vec<u8> {
    let header = |name, value: &'static str| Header::new(name, HeaderValue::String(value.into()));
    let message = if event["type"] == "error" {
        Message::new(json!({"message": event["error"]["message"]}).to_string())
            .add_header(header(":message-type", "exception"))
            .add_header(header(":exception-type", "serviceUnavailableException"))
    } else {
        Message::new(json!({"bytes": BASE64_STANDARD.encode(event.to_string())}).to_string())
            .add_header(header(":message-type", "event"))
            .add_header(header(":event-type", "chunk"))
    };
    let mut frame = vec![];
    let message = message.add_header(header(":content-type", "application/json"));
    write_message_to(&message, &mut frame).unwrap();
    frame
}

pub(super) fn error(status: u16, message: &str, headers: &[(&'static str, String)]) -> Response {
    let body =
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
    let mut response = (StatusCode::from_u16(status).unwrap(), Json(body)).into_response();
    for (name, value) in headers {
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), value.parse().unwrap());
    }
    response
}
