//! Tools from MCP servers. Wraps `rmcp`, which speaks both the stateless protocol and the older one.

mod connector;
mod tools;

pub use connector::{McpConnector, McpSpec};
pub use tools::{McpTool, McpTools, Server};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("MCP server `{server}` {problem}")]
pub struct McpError {
    pub server: String,
    pub problem: String,
}
