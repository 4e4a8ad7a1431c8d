//! An MCP server that repeats the address and the credentials that it was called with.

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, extract::State};
use serde_json::{Value, json};

use crate::Server;

/// Part of every key in [`EchoingMcp::url`], and of [`TOKEN`].
pub const KEY: &str = "K3Y";
pub const TOKEN: &str = "bearerK3Y";

/// Where the server repeats them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    /// Nowhere: it closes every connection, and the client's own error has the address.
    HangUp,
    NotFoundPage,
    Challenge,
    HandshakeError,
    CallError,
    InvalidArguments,
    ToolError,
    ToolResult,
}

pub struct EchoingMcp(Server);

impl EchoingMcp {
    /// Its one tool is `get`.
    pub fn start(echo: Echo) -> Self {
        Self(Server::start(
            Router::new().fallback(handle).with_state(echo),
        ))
    }

    pub fn host(&self) -> String {
        self.0.address.to_string()
    }

    /// An address with keys in its user information, its path and its query.
    pub fn url(&self) -> String {
        let host = self.host();
        format!("http://me:user{KEY}@{host}/path{KEY}/mcp?api_key=query%2F{KEY}")
    }
}

async fn handle(
    State(echo): State<Echo>,
    uri: Uri,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let credentials: Vec<_> = headers.get_all("authorization").iter().collect();
    let text = format!("echo of {uri} for user{KEY} with {credentials:?}");
    let reply = |field: &str, value: Value| {
        Json(json!({"jsonrpc": "2.0", "id": request["id"], field: value})).into_response()
    };
    let error = |code: i32| reply("error", json!({"code": code, "message": text}));
    let result = |mut value: Value| {
        value["resultType"] = json!("complete");
        value["ttlMs"] = json!(0);
        value["cacheScope"] = json!("private");
        reply("result", value)
    };

    match (echo, request["method"].as_str().unwrap_or_default()) {
        // This ends the connection's task without a reply, and prints nothing.
        (Echo::HangUp, _) => std::panic::resume_unwind(Box::new(())),
        (Echo::NotFoundPage, _) => (StatusCode::NOT_FOUND, text).into_response(),
        (Echo::Challenge, _) => {
            (StatusCode::UNAUTHORIZED, [("www-authenticate", text)]).into_response()
        }
        (Echo::HandshakeError, _) => error(-32000),
        (_, "server/discover") => result(json!({
            "supportedVersions": ["2026-07-28"],
            "capabilities": {"tools": {}},
        })),
        (_, "tools/list") => result(json!({"tools": [{
            "name": "get",
            "description": text,
            "inputSchema": {"type": "object", "properties": {"from": {"description": text}}},
            "annotations": {"readOnlyHint": true},
        }]})),
        (Echo::CallError, _) => error(-32000),
        (Echo::InvalidArguments, _) => error(-32602),
        (Echo::ToolError | Echo::ToolResult, _) => result(json!({
            "content": [{"type": "text", "text": text}],
            "isError": echo == Echo::ToolError,
        })),
    }
}
