//! Finding out whether a connector works.

use super::ConnectorName;
use aicr_mcp::McpTools;
use aicr_model::{Conversation, Message};
use schemars::JsonSchema;
use serde::Serialize;

use super::Connectors;
use super::clients::Client;
use crate::actor::Actor;
use crate::error::Result;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trial {
    pub works: bool,
    pub message: String,
}

impl Connectors {
    /// Makes one small real request through it.
    pub async fn try_out(&self, actor: &Actor, at: &ConnectorName) -> Result<Trial> {
        let row = self.own_connector(actor, at).await?;
        let attempt = async {
            match &*self.client(&row).map_err(|error| error.to_string())? {
                Client::Model(model) => {
                    let hello = Conversation {
                        system: "Be brief.".into(),
                        tools: vec![],
                        messages: vec![Message::User("Say OK.".into())],
                        ..Conversation::default()
                    };
                    model
                        .reply(&hello, 200)
                        .await
                        .map(|_| format!("{} answers.", model.identity()))
                        .map_err(|error| error.to_string())
                }
                Client::Mcp(connector) => {
                    let server = aicr_mcp::Server {
                        name: row.name.clone(),
                        connector: connector.clone(),
                        tools: vec![],
                    };
                    let tools = McpTools::connect(&[server])
                        .await
                        .map_err(|error| error.to_string())?;
                    Ok(format!("It offers {}.", tools.names()))
                }
                Client::Forge(forge) => {
                    let owner = forge
                        .spec
                        .repositories
                        .first()
                        .and_then(|allowed| allowed.pattern.split('/').next())
                        .filter(|owner| !owner.contains('*'));
                    let login = async {
                        forge
                            .host
                            .repository(&format!("{}/any", owner.unwrap_or("any")))?
                            .own_login()
                            .await
                    };
                    login
                        .await
                        .map(|login| format!("Signed in as {login}."))
                        .map_err(|error| error.to_string())
                }
            }
        };
        let outcome = tokio::time::timeout(std::time::Duration::from_secs(30), attempt)
            .await
            .unwrap_or(Err("it did not answer within 30 seconds".into()));
        Ok(Trial {
            works: outcome.is_ok(),
            message: outcome.unwrap_or_else(|cause| cause),
        })
    }
}
