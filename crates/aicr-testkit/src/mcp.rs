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
    if header(&headers, "authorization") != Some(&format!("Bearer {TOKEN}")) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    if !state.protocol.is_followed_by(&headers, &request) {
        return StatusCode::BAD_REQUEST.into_response();
    }
    let params = &request["params"];
    let about = json!({"name": "fake", "version": "1"});
    let result = match method(&request) {
        "server/discover" => json!({
            "supportedVersions": ["2026-07-28"],
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }),
        "initialize" => json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }),
        "tools/list" => state.page_of_tools(params["cursor"].as_str()),
        "tools/call" => match state.call(params) {
            Some(result) => result,
            None => return StatusCode::BAD_GATEWAY.into_response(),
        },
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    state.protocol.response(&request, result)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn method(request: &Value) -> &str {
    request["method"].as_str().unwrap_or_default()
}

impl Shared {
    /// A cursor has as many letters as there are pages before the one that gave it. So the first is
    /// empty, and is a cursor all the same.
    fn page_of_tools(&self, cursor: Option<&str>) -> Value {
        let page = cursor.map_or(0, |cursor| cursor.len() + 1);
        let (name, is_read_only) = self.tools[page];
        let tool = json!({
            "name": name,
            "description": "A tool.",
            "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": is_read_only},
        });
        let mut result = json!({"tools": [tool], "nextCursor": null});
        if page + 1 < self.tools.len() {
            result["nextCursor"] = json!("x".repeat(page));
        }
        result
    }

    fn call(&self, params: &Value) -> Option<Value> {
        let name = params["name"].as_str().unwrap();
        self.calls.lock().unwrap().push(name.to_owned());
        let text = (self.respond)(name, &params["arguments"])?;
        // Each protocol gets one of the two forms that text can take.
        let block = match self.protocol {
            Protocol::Stateless => json!({"type": "text", "text": text}),
            Protocol::WithSessions => {
                json!({"type": "resource", "resource": {"uri": "fake:1", "text": text}})
            }
        };
        Some(json!({"content": [block]}))
    }
}

impl Protocol {
    fn is_followed_by(self, headers: &HeaderMap, request: &Value) -> bool {
        let method = method(request);
        match self {
            Self::Stateless => {
                let version =
                    &request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
                header(headers, "mcp-method") == Some(method) && version == "2026-07-28"
            }
            Self::WithSessions => {
                method == "initialize" || header(headers, "mcp-session-id") == Some("session")
            }
        }
    }

    fn response(self, request: &Value, result: Value) -> Response {
        let mut reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        match self {
            Self::Stateless => {
                reply["result"]["resultType"] = json!("complete");
                reply["result"]["ttlMs"] = json!(0);
                reply["result"]["cacheScope"] = json!("private");
                Json(reply).into_response()
            }
            Self::WithSessions => {
                let headers = [
                    ("content-type", "text/event-stream"),
                    ("mcp-session-id", "session"),
                ];
                (headers, format!("event: message\ndata: {reply}\n\n")).into_response()
            }
        }
    }
}
