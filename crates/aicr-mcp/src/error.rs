//! Why a server gave no answer.

/// It holds nothing of the connector and none of the server's words, so it may be published.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("MCP server `{server}` {problem}")]
pub struct McpError {
    pub server: String,
    pub problem: String,
}
