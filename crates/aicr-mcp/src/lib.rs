//! Tools from MCP servers. Wraps `rmcp`, which speaks both the stateless protocol and the older
//! one.

mod cause;
mod connector;
mod error;
mod redaction;
mod spec;
mod tools;

pub use connector::McpConnector;
pub use error::McpError;
pub use spec::McpSpec;
pub use tools::{McpTool, McpTools, Server, ToolOutput};
