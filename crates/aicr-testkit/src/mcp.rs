//! An MCP server over HTTP, in the stateless protocol or the older one, with one tool to a page.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, extract::State};
use serde_json::{Value, json};

use crate::Server;

pub const TOKEN: &str = "mcp-token";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Stateless,
    WithSessions,
}

pub struct FakeMcp {
    pub server: Server,
    state: Arc<Shared>,
}

/// Gives a tool's text for its name and arguments, or `None` to fail as a server that went down.
type Responder = dyn Fn(&str, &Value) -> Option<String> + Send + Sync;

struct Shared {
    protocol: Protocol,
    /// Each with whether it declares itself read-only.
    tools: Vec<(&'static str, bool)>,
    respond: Box<Responder>,
    calls: Mutex<Vec<String>>,
}

impl FakeMcp {
    pub fn start(
        protocol: Protocol,
        tools: &[(&'static str, bool)],
        respond: impl Fn(&str, &Value) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        let state = Arc::new(Shared {
            protocol,
            tools: tools.to_vec(),
            respond: Box::new(respond),
            calls: Mutex::default(),
        });
        Self {
            server: Server::start(
                axum::Router::new()
                    .route("/mcp", axum::routing::post(handle))
                    .with_state(state.clone()),
            ),
            state,
        }
    }

    pub fn url(&self) -> String {
        format!("{}/mcp", self.server.url())
    }

    /// The tools that were called.
    pub fn calls(&self) -> Vec<String> {
        self.state.calls.lock().unwrap().clone()
    }
}

async fn handle(
    State(state): State<Arc<Shared>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let (method, params) = (
        request["method"].as_str().unwrap_or_default(),
        &request["params"],
    );
    let is_well_formed = match state.protocol {
        Protocol::Stateless => {
            header("mcp-method") == Some(method)
                && params["_meta"]["io.modelcontextprotocol/protocolVersion"] == "2026-07-28"
        }
        Protocol::WithSessions => {
            method == "initialize" || header("mcp-session-id") == Some("session")
        }
    };
    if header("authorization") != Some(&format!("Bearer {TOKEN}")) {
        return StatusCode::UNAUTHORIZED.into_response();
    } else if !is_well_formed {
        return StatusCode::BAD_REQUEST.into_response();
    }
    let about = json!({"name": "fake", "version": "1"});
    let mut result = match method {
        "server/discover" => {
            json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "serverInfo": about})
        }
        "initialize" => {
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about})
        }
        "tools/list" => {
            let page: usize = params["cursor"]
                .as_str()
                .map_or(0, |cursor| cursor.len() + 1);
            let (name, is_read_only) = state.tools[page];
            let tool = json!({"name": name, "description": "A tool.", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": is_read_only}});
            // The first cursor is empty, and is a cursor all the same.
            json!({"tools": [tool], "nextCursor": (page + 1 < state.tools.len()).then(|| "x".repeat(page))})
        }
        "tools/call" => {
            let name = params["name"].as_str().unwrap();
            state.calls.lock().unwrap().push(name.to_owned());
            let Some(text) = (state.respond)(name, &params["arguments"]) else {
                return StatusCode::BAD_GATEWAY.into_response();
            };
            // Each protocol gets one of the two forms that text can take.
            match state.protocol {
                Protocol::Stateless => json!({"content": [{"type": "text", "text": text}]}),
                Protocol::WithSessions => {
                    json!({"content": [{"type": "resource", "resource": {"uri": "fake:1", "text": text}}]})
                }
            }
        }
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    if state.protocol == Protocol::Stateless {
        (result["resultType"], result["ttlMs"], result["cacheScope"]) =
            (json!("complete"), json!(0), json!("private"));
        return Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
            .into_response();
    }
    let event = format!(
        "event: message\ndata: {}\n\n",
        json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
    );
    (
        [
            ("content-type", "text/event-stream"),
            ("mcp-session-id", "session"),
        ],
        event,
    )
        .into_response()
}
