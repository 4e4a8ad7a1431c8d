//! Tools from MCP servers. Wraps `rmcp`, which speaks both the stateless protocol and the older one.

mod cause;
mod connector;
mod redaction;
mod tools;

pub use connector::{McpConnector, McpSpec};
pub use tools::{McpTool, McpTools, Server, ToolOutput};

/// It holds nothing of the connector and none of the server's words, so it may be published.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("MCP server `{server}` {problem}")]
pub struct McpError {
    pub server: String,
    pub problem: String,
}
