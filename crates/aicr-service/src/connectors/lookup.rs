//! Which connector a name means. A connector is found only from its own space and beneath it.

use std::sync::Arc;

use aicr_agent::{ConnectorSource, Wiring};
use aicr_inherit::Effective;
use aicr_mcp::McpConnector;
use aicr_model::Model;
use aicr_settings::Scope;
use aicr_store::ConnectorRow;

use super::Connectors;
use super::clients::Client;
use crate::error::Result;
use crate::names::{key, spaces_over};

/// Each prefix, at the depth of the space that it stands for.
const LEVELS: [&str; 2] = ["account.", "org."];
const DEFAULT_MODEL: &str = "default";

/// The connectors that one scope can use.
pub(crate) struct Usable<'a> {
    connectors: &'a Connectors,
    /// The nearest first.
    pub rows: Vec<ConnectorRow>,
}

impl Connectors {
    pub(crate) async fn usable_in(&self, scope: &Scope) -> Result<Usable<'_>> {
        let mut db = self.store.read().await?;
        Ok(Usable {
            connectors: self,
            rows: db.connectors(&spaces_over(scope)).await?,
        })
    }

    /// The model and the MCP servers that `effective` calls for.
    pub(crate) async fn wire(&self, effective: &Effective) -> Result<Wiring> {
        let usable = self.usable_in(&effective.scope).await?;
        Ok(Wiring::new(effective, &usable))
    }
}

impl Usable<'_> {
    /// - `SPACE/NAME` is that space's.
    /// - `account.NAME` and `org.NAME` are that level's, so no lower scope can shadow them.
    /// - Any other name is the nearest one that is called so.
    pub fn named(&self, reference: &str) -> Option<&ConnectorRow> {
        let reference = key(reference.trim().trim_matches('/'));
        let mut rows = self.rows.iter();
        if let Some((space, name)) = reference.rsplit_once('/') {
            return rows.find(|row| row.space == space && row.name == name);
        }
        for (depth, prefix) in LEVELS.into_iter().enumerate() {
            if let Some(name) = reference.strip_prefix(prefix) {
                // The prefix may also be a part of the connector's own name.
                return self
                    .at_depth(depth, &reference)
                    .or_else(|| self.at_depth(depth, name));
            }
        }
        rows.find(|row| row.name == reference)
    }

    /// An account has the depth 0.
    fn at_depth(&self, depth: usize, name: &str) -> Option<&ConnectorRow> {
        self.rows
            .iter()
            .find(|row| row.name == name && row.space.matches('/').count() == depth)
    }

    fn client(&self, name: &str) -> std::result::Result<Client, String> {
        let Some(row) = self.named(name) else {
            return Err(format!(
                "there is no connector `{name}` for this repository"
            ));
        };
        self.connectors
            .client(row)
            .map_err(|error| error.to_string())
    }
}

impl ConnectorSource for Usable<'_> {
    fn default_model(&self) -> std::result::Result<Arc<Model>, String> {
        match self.named(DEFAULT_MODEL) {
            Some(_) => self.model(DEFAULT_MODEL),
            None => self.connectors.default_model.clone(),
        }
    }

    fn model(&self, name: &str) -> std::result::Result<Arc<Model>, String> {
        match self.client(name)? {
            Client::Model(model) => Ok(model),
            _ => Err(format!("the connector `{name}` is not a model")),
        }
    }

    fn mcp_connector(&self, name: &str) -> std::result::Result<McpConnector, String> {
        match self.client(name)? {
            Client::Mcp(connector) => Ok(McpConnector::clone(&connector)),
            _ => Err(format!("the connector `{name}` is not an MCP server")),
        }
    }
}
