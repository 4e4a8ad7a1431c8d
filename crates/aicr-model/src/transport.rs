//! One attempt over HTTP, whose reply comes as server-sent events, AWS's event stream or plain
//! JSON.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::{Client, Response};
use serde_json::{Value, json};
use sse_stream::SseStream;

use crate::call::{Call, Wire};
use crate::complaint::Complaint;
use crate::fault::Fault;
use crate::json::text_at;
use crate::wire::{self, Assembler, RawReply};
use crate::{ModelError, auth};

/// Room for 128,000 tokens, each in an event of its own. Events are not kept.
const MAX_STREAM_BYTES: usize = 64 << 20;

pub(crate) async fn attempt(http: &Client, call: &Call<'_>) -> Result<RawReply, Fault> {
    let silence = call.connector.longest_silence;
    let response = unless_silent(silence, post(http, call)).await??;
    let status = response.status();
    let headers = response.headers().clone();
    if !status.is_success() {
        let body = unless_silent(silence, aicr_http::body(response)).await??;
        let complaint = Complaint::from_response(status.as_u16(), &headers, &body);
        return Err(Fault::Complaint(complaint));
    }

    // A server may ignore the wish for a stream, so its reply decides.
    let content_type = aicr_http::header(&headers, "content-type").unwrap_or_default();
    let body = if content_type.contains("text/event-stream") {
        read_server_sent_events(chunks(response, silence), wire::assembler(call)).await?
    } else if content_type.contains("application/vnd.amazon.eventstream") {
        read_aws_events(chunks(response, silence), wire::assembler(call)).await?
    } else {
        parse(&unless_silent(silence, aicr_http::body(response)).await??)?
    };
    wire::read_reply(call, &body)
}

async fn post(http: &Client, call: &Call<'_>) -> Result<Response, Fault> {
    let url = wire::url(call);
    let body = wire::request(call).to_string().into_bytes();
    let mut request = http
        .post(url.clone())
        .timeout(call.connector.timeout)
        .header("content-type", "application/json");
    if call.wire() == Wire::Anthropic {
        request = request.header("anthropic-version", wire::ANTHROPIC_VERSION);
    }
    let request = auth::authorize(request, call.connector, &url, &body)
        .map_err(|error| Fault::Final(ModelError::Key(error.to_string())))?;
    Ok(request.body(body).send().await?)
}

async fn unless_silent<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Fault> {
    tokio::time::timeout(limit, work)
        .await
        .map_err(|_| Fault::Interrupted(format!("timed out after {} s", limit.as_secs())))
}

fn chunks(response: Response, silence: Duration) -> impl Stream<Item = Result<Bytes, Fault>> {
    stream::try_unfold(
        (response, 0),
        move |(mut response, bytes_before)| async move {
            let Some(chunk) = unless_silent(silence, response.chunk()).await?? else {
                return Ok(None);
            };
            let bytes = bytes_before + chunk.len();
            if bytes > MAX_STREAM_BYTES {
                let cause = format!(
                    "the stream is over the limit of {} MiB",
                    MAX_STREAM_BYTES >> 20
                );
                return Err(Fault::Final(ModelError::Malformed(cause)));
            }
            Ok(Some((chunk, (response, bytes))))
        },
    )
}

/// A body or an event, unless it holds an error.
fn parse(bytes: &[u8]) -> Result<Value, Fault> {
    let json = serde_json::from_slice(bytes).map_err(|_| Fault::Malformed("not JSON".into()))?;
    match Complaint::within(&json) {
        Some(complaint) => Err(Fault::Complaint(complaint)),
        None => Ok(json),
    }
}

async fn read_server_sent_events(
    chunks: impl Stream<Item = Result<Bytes, Fault>>,
    mut assembler: Box<dyn Assembler>,
) -> Result<Value, Fault> {
    // Some servers leave out the blank line that closes their last event.
    let has_body_ended = AtomicBool::new(false);
    let blank_line = stream::once(async {
        has_body_ended.store(true, Ordering::Relaxed);
        Ok(Bytes::from_static(b"\n\n"))
    });
    match add_events(chunks.chain(blank_line), assembler.as_mut()).await {
        Ok(()) => assembler.finish(),
        // Half an event is a sign of a broken connection, and not of another format.
        Err(Fault::Malformed(_)) if has_body_ended.load(Ordering::Relaxed) => assembler.finish(),
        Err(fault) => Err(fault),
    }
}

async fn add_events(
    chunks: impl Stream<Item = Result<Bytes, Fault>>,
    assembler: &mut dyn Assembler,
) -> Result<(), Fault> {
    let mut events = pin!(SseStream::from_bytes_stream(chunks));
    while let Some(event) = events.try_next().await.map_err(event_fault)? {
        let data = event.data.as_deref().unwrap_or_default().trim();
        if event.event.as_deref() == Some("error") {
            let error = serde_json::from_str(data).unwrap_or_else(|_| json!(data));
            return Err(Fault::Complaint(Complaint::read(&error)));
        }
        match data {
            "" => {}
            "[DONE]" => assembler.add_done_marker(),
            _ => assembler.add(&parse(data.as_bytes())?),
        }
        if assembler.has_ended() {
            break;
        }
    }
    Ok(())
}

fn event_fault(error: sse_stream::Error) -> Fault {
    match error {
        sse_stream::Error::Body(cause) => match cause.downcast() {
            Ok(fault) => *fault,
            Err(other) => Fault::Interrupted(other.to_string()),
        },
        _ => Fault::Malformed(format!("a broken event stream: {error}")),
    }
}

/// Each frame holds one of Anthropic's events in base64, or an exception.
async fn read_aws_events(
    chunks: impl Stream<Item = Result<Bytes, Fault>>,
    mut assembler: Box<dyn Assembler>,
) -> Result<Value, Fault> {
    let broken = || Fault::Malformed("a broken event stream".into());
    let mut chunks = pin!(chunks);
    let mut decoder = MessageFrameDecoder::new();
    let mut unread = BytesMut::new();
    while !assembler.has_ended() {
        let decoded = decoder.decode_frame(&mut unread).map_err(|_| broken())?;
        let DecodedFrame::Complete(frame) = decoded else {
            let chunk = chunks.try_next().await?.ok_or_else(Fault::ended_early)?;
            unread.extend_from_slice(&chunk);
            continue;
        };
        let header = |name: &str| {
            let header = frame
                .headers()
                .iter()
                .find(|header| header.name().as_str() == name)?;
            Some(header.value().as_string().ok()?.as_str())
        };
        let payload: Value = serde_json::from_slice(frame.payload()).unwrap_or_default();
        if let Some(kind) = header(":exception-type").or(header(":error-code")) {
            let message = header(":error-message").unwrap_or(text_at(&payload, "/message"));
            let error = json!({"type": kind, "message": message});
            return Err(Fault::Complaint(Complaint::read(&error)));
        }
        if header(":event-type") == Some("chunk") {
            let event = BASE64_STANDARD
                .decode(text_at(&payload, "/bytes"))
                .map_err(|_| broken())?;
            assembler.add(&parse(&event)?);
        }
    }
    assembler.finish()
}
