//! The allowed tools of several servers, under names that every model accepts.

use std::time::Duration;

use futures_util::future::{BoxFuture, try_join_all};
use rmcp::model::{CallToolRequestParams, ErrorCode, Tool};
use rmcp::service::ServiceError;
use serde_json::{Map, Value};
use tokio::time::timeout;

use crate::{McpConnector, McpError, connector::Session};

const PATIENCE: Duration = Duration::from_secs(60);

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
    session: usize,
}

#[derive(Default)]
pub struct McpTools {
    sessions: Vec<(String, Session)>,
    tools: Vec<McpTool>,
}

impl McpTools {
    /// Connects to all of `servers`, or names one that is down or lacks a tool.
    pub fn connect(servers: &[Server]) -> BoxFuture<'_, Result<Self, McpError>> {
        Box::pin(async move {
            let mut all = Self::default();
            for (server, (session, tools)) in servers
                .iter()
                .zip(try_join_all(servers.iter().map(open)).await?)
            {
                for tool in tools {
                    let mut name = format!("{}__{}", server.name, tool.name)
                        .replace(|c: char| !is_plain(c), "_");
                    name.truncate(58);
                    if all.tools.iter().any(|other| other.name == name) {
                        name = format!("{name}_{}", all.tools.len());
                    }
                    all.tools.push(McpTool {
                        name,
                        description: tool.description.unwrap_or_default().into_owned(),
                        parameters: plain_object((*tool.input_schema).clone()),
                        own_name: tool.name.into_owned(),
                        session: all.sessions.len(),
                    });
                }
                all.sessions.push((server.name.clone(), session));
            }
            Ok(all)
        })
    }

    pub fn tools(&self) -> &[McpTool] {
        &self.tools
    }

    /// The text of a tool's result; `None` if no such tool is allowed. A tool that objects to its
    /// arguments gives text too, which the model can act on.
    pub async fn call(&self, name: &str, arguments: &Value) -> Option<Result<String, McpError>> {
        let tool = self.tools.iter().find(|tool| tool.name == name)?;
        let (server, session) = self.sessions.get(tool.session)?;
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let call = session
            .call_tool(CallToolRequestParams::new(tool.own_name.clone()).with_arguments(arguments));
        let failed = |cause: String| McpError {
            server: server.clone(),
            problem: format!("failed; run again ({cause})"),
        };
        Some(match timeout(PATIENCE, call).await {
            Ok(Ok(result)) => {
                let texts = result
                    .content
                    .iter()
                    .filter_map(|block| match block.as_resource() {
                        Some(resource) => Some(resource.get_text()),
                        None => Some(block.as_text()?.text.clone()),
                    });
                let mut texts: Vec<String> = texts.collect();
                if texts.is_empty() {
                    texts.extend(result.structured_content.map(|content| content.to_string()));
                }
                let lead = if result.is_error == Some(true) {
                    "The tool failed: "
                } else {
                    ""
                };
                Ok(format!("{lead}{}", texts.join("\n")))
            }
            Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::INVALID_PARAMS => {
                Ok(format!("The tool failed: {}", error.message))
            }
            Ok(Err(error)) => Err(failed(aicr_http::root_cause(&error))),
            Err(elapsed) => Err(failed(elapsed.to_string())),
        })
    }
}

async fn open(server: &Server) -> Result<(Session, Vec<Tool>), McpError> {
    let error = |problem: String| McpError {
        server: server.name.clone(),
        problem,
    };
    let listing = async {
        let session = server.connector.open().await?;
        let tools = session.list_all_tools().await?;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>((session, tools))
    };
    let listed = timeout(PATIENCE, listing)
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()));
    let (session, mut tools) = listed.map_err(|cause| {
        error(format!(
            "is down; start it and run again ({})",
            aicr_http::root_cause(&*cause)
        ))
    })?;

    if let Some(allowed) = &server.connector.spec.tools {
        tools.retain(|tool| allowed.iter().any(|name| *name == tool.name));
    } else if server.tools.is_empty() {
        tools.retain(|tool| {
            tool.annotations
                .as_ref()
                .is_some_and(|hints| hints.read_only_hint == Some(true))
        });
    }
    if let Some(missing) = server
        .tools
        .iter()
        .find(|name| !tools.iter().any(|tool| **name == tool.name))
    {
        return Err(error(format!(
            "has no tool `{missing}`, or its connector does not allow it"
        )));
    }
    tools.retain(|tool| {
        server.tools.is_empty() || server.tools.iter().any(|name| *name == tool.name)
    });
    if tools.is_empty() {
        return Err(error(
            "has no tool that is allowed or declares itself read-only; list some in `tools`".into(),
        ));
    }
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((session, tools))
}

/// Providers refuse alternatives at a schema's root, so their properties are offered side by side.
fn plain_object(mut schema: Map<String, Value>) -> Value {
    let lists = ["allOf", "anyOf", "oneOf"].map(|key| schema.remove(key));
    let parts = lists.iter().flatten().filter_map(Value::as_array).flatten();
    let own = Value::Object(schema.clone());
    let properties = parts
        .chain([&own])
        .filter_map(|part| part.get("properties")?.as_object())
        .flatten();
    schema.insert(
        "properties".into(),
        properties
            .map(|(name, kind)| (name.clone(), kind.clone()))
            .collect(),
    );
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
        let schema = json!({"type": "object", "properties": {"a": {}}, "oneOf": [{"properties": {"b": {}}}]});
        let plain = json!({"type": "object", "properties": {"a": {}, "b": {}}});
        assert_eq!(super::plain_object(from_value(schema).unwrap()), plain);
    }
}
