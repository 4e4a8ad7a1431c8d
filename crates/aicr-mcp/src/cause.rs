//! Says why a server failed, in our own words.
//!
//! The library's messages hold the server's address, and quote replies that may echo a key in any
//! encoding. Errors are published, so only numbers are taken from them.

use std::{error::Error, io};

use rmcp::model::ErrorData;
use rmcp::service::{ClientInitializeError, ServiceError};
use rmcp::transport::streamable_http_client::StreamableHttpError;

const NOT_MCP: &str = "its answer does not follow the protocol";
const CLOSED: &str = "it closed the connection";

pub(crate) fn describe(error: &(dyn Error + 'static)) -> String {
    if let Some(error) = error.downcast_ref::<ClientInitializeError>() {
        return of_handshake(error);
    }
    if let Some(error) = error.downcast_ref::<ServiceError>() {
        return of_request(error);
    }
    if let Some(error) = error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        return of_http(error);
    }
    if error.is::<tokio::time::error::Elapsed>() {
        return "it did not answer in time".to_owned();
    }
    if let Some(error) = error.downcast_ref::<io::Error>() {
        return of_system(error);
    }
    match error.source() {
        Some(source) => describe(source),
        None => "no connection could be made".to_owned(),
    }
}

fn of_handshake(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => of_handshake(fallback),
        ClientInitializeError::TransportError { error, .. } => describe(&*error.error),
        ClientInitializeError::JsonRpcError(error) => of_refusal(error),
        ClientInitializeError::ConnectionClosed(_) => CLOSED.to_owned(),
        ClientInitializeError::NoCompatibleProtocolVersion { .. } => {
            "it speaks no version of the protocol that we do".to_owned()
        }
        _ => NOT_MCP.to_owned(),
    }
}

fn of_request(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => of_refusal(error),
        ServiceError::TransportSend(error) => describe(&*error.error),
        ServiceError::TransportClosed => CLOSED.to_owned(),
        _ => NOT_MCP.to_owned(),
    }
}

fn of_refusal(error: &ErrorData) -> String {
    format!("it answered with error {}", error.code.0)
}

fn of_http(error: &StreamableHttpError<reqwest::Error>) -> String {
    let status = match error {
        StreamableHttpError::Client(error) => match error.status() {
            Some(status) => Some(status.as_u16()),
            None => return describe(error),
        },
        StreamableHttpError::Io(error) => return of_system(error),
        StreamableHttpError::HttpStatus(error) => Some(error.status),
        StreamableHttpError::AuthRequired(_) => Some(401),
        StreamableHttpError::InsufficientScope(_) => Some(403),
        StreamableHttpError::SessionExpired => Some(404),
        StreamableHttpError::UnexpectedServerResponse(message) => status_in(message),
        StreamableHttpError::TransportChannelClosed
        | StreamableHttpError::UnexpectedEndOfStream => return CLOSED.to_owned(),
        _ => None,
    };
    match status {
        Some(status @ (401 | 403)) => format!("it refused the credentials with HTTP {status}"),
        Some(status) => format!("it answered HTTP {status}"),
        None => NOT_MCP.to_owned(),
    }
}

/// The library keeps most statuses only as text: `HTTP 401 Unauthorized: ` and the body.
fn status_in(message: &str) -> Option<u16> {
    message.strip_prefix("HTTP ")?.get(..3)?.parse().ok()
}

fn of_system(error: &io::Error) -> String {
    if error.raw_os_error().is_some() {
        return error.to_string();
    }
    // The other messages can name the host, so they are only sorted into kinds.
    let message = error.to_string();
    if message.contains("certificate") {
        "its certificate is not trusted".to_owned()
    } else if message.contains("lookup address") {
        "its host name is not known".to_owned()
    } else {
        format!("the connection failed: {}", error.kind())
    }
}
