//! Finding out whether a connector works.

use std::time::Duration;

use aicr_mcp::{McpConnector, McpTools, Server};
use aicr_model::{Conversation, Message, Model};
use aicr_store::ConnectorRow;
use schemars::JsonSchema;
use serde::Serialize;

use super::clients::{Client, ForgeClient};
use super::{ConnectorName, Connectors};
use crate::actor::Actor;
use crate::error::Result;

const PATIENCE_SECONDS: u64 = 30;
const MAX_REPLY_TOKENS: usize = 200;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trial {
    pub works: bool,
    pub message: String,
}

/// What the connector answered, or why it did not. Either is only shown.
type Outcome = std::result::Result<String, Box<dyn std::error::Error + Send + Sync>>;

impl Connectors {
    /// Makes one small real request through it.
    pub async fn try_out(&self, actor: &Actor, at: &ConnectorName) -> Result<Trial> {
        let row = self.editable(actor, at).await?;
        let patience = Duration::from_secs(PATIENCE_SECONDS);
        let outcome = match tokio::time::timeout(patience, self.call(&row)).await {
            Ok(outcome) => outcome,
            Err(_) => Err(format!("it did not answer within {PATIENCE_SECONDS} seconds").into()),
        };
        Ok(Trial {
            works: outcome.is_ok(),
            message: outcome.unwrap_or_else(|cause| cause.to_string()),
        })
    }

    async fn call(&self, row: &ConnectorRow) -> Outcome {
        match self.client(row)? {
            Client::Model(model) => greet(&model).await,
            Client::Mcp(connector) => list_tools(&row.name, &connector).await,
            Client::Forge(client) => sign_in(&client).await,
        }
    }
}

async fn greet(model: &Model) -> Outcome {
    let hello = Conversation {
        system: "Be brief.".into(),
        messages: vec![Message::User("Say OK.".into())],
        ..Conversation::default()
    };
    model.reply(&hello, MAX_REPLY_TOKENS).await?;
    Ok(format!("{} answers.", model.identity()))
}

async fn list_tools(name: &str, connector: &McpConnector) -> Outcome {
    let server = Server {
        name: name.to_owned(),
        connector: connector.clone(),
        tools: vec![],
    };
    let tools = McpTools::connect(&[server]).await?;
    Ok(format!("It offers {}.", tools.names()))
}

/// A forge is only ever called about a repository, but for this one need not exist.
async fn sign_in(client: &ForgeClient) -> Outcome {
    let first_allowed = client.spec.repositories.first();
    let owner = first_allowed
        .and_then(|allowance| allowance.pattern.split('/').next())
        .filter(|owner| !owner.contains('*'))
        .unwrap_or("any");
    let repository = client.host.repository(&format!("{owner}/any"))?;
    Ok(format!("Signed in as {}.", repository.own_login().await?))
}
