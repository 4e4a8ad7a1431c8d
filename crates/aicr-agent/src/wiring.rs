//! From the connectors that settings name to a model and MCP servers.

use std::sync::Arc;

use aicr_mcp::{McpConnector, Server};
use aicr_model::Model;
use aicr_results::Effective;

use crate::options::Connectors;

/// Where connectors are defined. An error is the cause that the checks will show.
pub trait ConnectorSource {
    /// The model for settings that name none.
    fn default_model(&self) -> Result<Arc<Model>, String>;
    fn model(&self, name: &str) -> Result<Arc<Model>, String>;
    fn mcp_connector(&self, name: &str) -> Result<McpConnector, String>;
}

/// The connectors that some settings call for, or why they cannot be had.
pub struct Wiring {
    pub model: Result<Arc<Model>, String>,
    pub mcp_servers: Result<Vec<Server>, String>,
}

impl Wiring {
    /// A name that finds no connector is an error, and never a fall-back to another provider.
    pub fn new(effective: &Effective, source: &impl ConnectorSource) -> Self {
        let model = match &effective.connector_path {
            Some(name) => source.model(name.trim()),
            None => source.default_model(),
        };
        let servers = effective.mcp_servers.iter().map(|(name, entry)| {
            Ok(Server {
                name: name.to_string(),
                connector: source.mcp_connector(entry.connector_path.trim())?,
                tools: entry.tools.iter().map(ToString::to_string).collect(),
            })
        });
        Self {
            model,
            mcp_servers: servers.collect(),
        }
    }

    pub fn connectors(&self) -> Result<Connectors<'_>, String> {
        Ok(Connectors {
            model: self.model.as_ref()?,
            mcp_servers: self.mcp_servers.clone()?,
        })
    }

    /// How many reviews to run side by side, given that each makes several calls at once.
    pub fn reviews_at_once(&self) -> usize {
        match &self.model {
            Ok(model) => model.concurrency().div_ceil(4),
            Err(_) => 4,
        }
    }
}
