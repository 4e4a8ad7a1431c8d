//! The allowed tools of several servers, under names that every model accepts.

use std::{sync::Arc, time::Duration};

use aicr_http::Redaction;
use futures_util::future::{BoxFuture, try_join_all};
use rmcp::model::{CallToolRequestParams, CallToolResult, ErrorCode, Tool};
use rmcp::service::ServiceError;
use serde_json::{Map, Value};
use tokio::time::timeout;

use crate::connector::{AnyError, Session};
use crate::redaction::clean_schema;
use crate::{McpConnector, McpError, cause};

const PATIENCE: Duration = Duration::from_secs(60);
/// Providers take 64 characters, and a clash of names adds a number.
const MAX_NAME_STEM: usize = 58;

/// One entry of a scope's `mcp_servers`, with its connector.
#[derive(Clone)]
pub struct Server {
    pub name: String,
    pub connector: McpConnector,
    /// Empty for those that the connector allows.
    pub tools: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct McpTool {
    /// `server__tool`, in at most 64 plain characters.
    pub name: String,
    pub description: String,
    pub parameters: Value,
    own_name: String,
    /// Its index in `McpTools::connections`.
    connection: usize,
}

/// What a tool said, without the connector's secrets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolOutput {
    pub text: String,
    /// The tool reported a failure, or refused its arguments. The model can act on the text.
    pub is_error: bool,
}

#[derive(Default)]
pub struct McpTools {
    connections: Vec<Connection>,
    tools: Vec<McpTool>,
}

struct Connection {
    server: String,
    session: Session,
    redaction: Arc<Redaction>,
}

/// A new connection, and the tools that may be used on it.
struct Opened {
    connection: Connection,
    tools: Vec<Tool>,
}

impl McpTools {
    /// Connects to all of `servers`, or names one that is down or lacks a tool.
    pub fn connect(servers: &[Server]) -> BoxFuture<'_, Result<Self, McpError>> {
        Box::pin(async move {
            let mut all = Self::default();
            for Opened { connection, tools } in try_join_all(servers.iter().map(open)).await? {
                for tool in tools {
                    all.add_tool(&connection, tool);
                }
                all.connections.push(connection);
            }
            Ok(all)
        })
    }

    /// Adds a tool of the connection that is about to be added.
    fn add_tool(&mut self, connection: &Connection, tool: Tool) {
        let mut name =
            format!("{}__{}", connection.server, tool.name).replace(|c: char| !is_plain(c), "_");
        name.truncate(MAX_NAME_STEM);
        if self.tools.iter().any(|other| other.name == name) {
            name = format!("{name}_{}", self.tools.len());
        }
        let description = tool.description.unwrap_or_default();
        let mut parameters = plain_object((*tool.input_schema).clone());
        clean_schema(&connection.redaction, &mut parameters);
        self.tools.push(McpTool {
            name,
            description: connection.redaction.clean_result(&description),
            parameters,
            own_name: tool.name.into_owned(),
            connection: self.connections.len(),
        });
    }

    pub fn tools(&self) -> &[McpTool] {
        &self.tools
    }

    /// The tools' names, as a list for people to read.
    pub fn names(&self) -> String {
        let names: Vec<_> = self.tools().iter().map(|tool| tool.name.as_str()).collect();
        names.join(", ")
    }

    /// Gives `None` if no such tool is allowed, and an error if its server fails.
    pub async fn call(
        &self,
        name: &str,
        arguments: &Value,
    ) -> Option<Result<ToolOutput, McpError>> {
        let tool = self.tools.iter().find(|tool| tool.name == name)?;
        let connection = self.connections.get(tool.connection)?;
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(tool.own_name.clone()).with_arguments(arguments);
        Some(connection.call(request).await)
    }
}

impl Connection {
    async fn call(&self, request: CallToolRequestParams) -> Result<ToolOutput, McpError> {
        let cause = match timeout(PATIENCE, self.session.call_tool(request)).await {
            Ok(Ok(result)) if result.is_error == Some(true) => {
                return Ok(self.tool_error(&text_of(result)));
            }
            Ok(Ok(result)) => {
                return Ok(ToolOutput {
                    text: self.redaction.clean_result(&text_of(result)),
                    is_error: false,
                });
            }
            Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::INVALID_PARAMS => {
                return Ok(self.tool_error(&error.message));
            }
            Ok(Err(error)) => cause::describe(&error),
            Err(elapsed) => cause::describe(&elapsed),
        };
        Err(McpError {
            server: self.server.clone(),
            problem: format!("failed; run again ({cause})"),
        })
    }

    fn tool_error(&self, text: &str) -> ToolOutput {
        ToolOutput {
            text: self.redaction.clean_error(text),
            is_error: true,
        }
    }
}

fn text_of(result: CallToolResult) -> String {
    let mut texts = Vec::new();
    for block in &result.content {
        if let Some(resource) = block.as_resource() {
            texts.push(resource.get_text());
        } else if let Some(text) = block.as_text() {
            texts.push(text.text.clone());
        }
    }
    if texts.is_empty() {
        texts.extend(result.structured_content.map(|content| content.to_string()));
    }
    texts.join("\n")
}

async fn open(server: &Server) -> Result<Opened, McpError> {
    let error = |problem: String| McpError {
        server: server.name.clone(),
        problem,
    };
    let listing = async {
        let session = server.connector.open().await?;
        let tools = session.list_all_tools().await?;
        Ok::<_, AnyError>((session, tools))
    };
    let listed = timeout(PATIENCE, listing)
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()));
    let (session, tools) = listed.map_err(|failure| {
        let cause = cause::describe(&*failure);
        error(format!("is down; start it and run again ({cause})"))
    })?;
    let connection = Connection {
        server: server.name.clone(),
        session,
        redaction: server.connector.redaction.clone(),
    };
    let tools = allowed(server, tools).map_err(error)?;
    Ok(Opened { connection, tools })
}

/// Those of a server's tools that both its connector and the settings allow.
fn allowed(server: &Server, mut tools: Vec<Tool>) -> Result<Vec<Tool>, String> {
    let is_among = |names: &[String], tool: &Tool| names.iter().any(|name| *name == tool.name);
    if let Some(names) = &server.connector.spec.tools {
        tools.retain(|tool| is_among(names, tool));
    } else if server.tools.is_empty() {
        tools.retain(is_read_only);
    }
    for name in &server.tools {
        if !tools.iter().any(|tool| *name == tool.name) {
            return Err(format!(
                "has no tool `{name}`, or its connector does not allow it"
            ));
        }
    }
    if !server.tools.is_empty() {
        tools.retain(|tool| is_among(&server.tools, tool));
    }
    if tools.is_empty() {
        return Err(
            "has no tool that is allowed or declares itself read-only; list some in `tools`".into(),
        );
    }
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tools)
}

fn is_read_only(tool: &Tool) -> bool {
    let hints = tool.annotations.as_ref();
    hints.is_some_and(|hints| hints.read_only_hint == Some(true))
}

/// Providers refuse alternatives at a schema's root, so their properties are offered side by side.
fn plain_object(mut schema: Map<String, Value>) -> Value {
    let mut properties = Map::new();
    for keyword in ["allOf", "anyOf", "oneOf"] {
        if let Some(Value::Array(parts)) = schema.remove(keyword) {
            for part in parts {
                if let Some(Value::Object(of_part)) = part.get("properties") {
                    properties.extend(of_part.clone());
                }
            }
        }
    }
    if let Some(Value::Object(own)) = schema.get("properties") {
        properties.extend(own.clone());
    }
    schema.insert("properties".into(), properties.into());
    Value::Object(schema)
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    #[test]
    fn alternatives_at_the_root_become_properties() {
        let schema = json!({
            "type": "object",
            "properties": {"a": {}},
            "oneOf": [{"properties": {"b": {}}}],
        });
        let plain = json!({"type": "object", "properties": {"a": {}, "b": {}}});
        assert_eq!(super::plain_object(from_value(schema).unwrap()), plain);
    }
}
