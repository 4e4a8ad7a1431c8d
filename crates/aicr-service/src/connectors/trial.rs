//! Finding out whether a connector works.

use std::time::Duration;

use aicr_forge::{Forge, ForgeError, Right};
use aicr_inherit::Effective;
use aicr_mcp::{McpConnector, McpTools, Server};
use aicr_store::ConnectorRow;
use schemars::JsonSchema;
use serde::Serialize;

use super::clients::{Client, ForgeClient};
use super::{ConnectorName, Connectors, Unsealed};
use crate::actor::Actor;
use crate::error::Result;

const PATIENCE_SECONDS: u64 = 120;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trial {
    pub works: bool,
    /// Set if it works, but the message tells of a weakness or of something that could not be tried.
    pub has_warning: bool,
    pub message: String,
}

/// An error is why it does not work, and is only shown.
type Outcome<T = Trial> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl Connectors {
    /// Uses it as a review would, and changes nothing.
    pub async fn try_out(&self, actor: &Actor, at: &ConnectorName) -> Result<Trial> {
        let row = self.editable(actor, at).await?;
        let patience = Duration::from_secs(PATIENCE_SECONDS);
        let outcome = match tokio::time::timeout(patience, self.call(at, &row)).await {
            Ok(outcome) => outcome,
            Err(_) => Err(format!("it did not answer within {PATIENCE_SECONDS} seconds").into()),
        };
        Ok(outcome.unwrap_or_else(|cause| Trial {
            works: false,
            has_warning: false,
            message: cause.to_string(),
        }))
    }

    async fn call(&self, at: &ConnectorName, row: &ConnectorRow) -> Outcome {
        // One that is in use remembers who it is, and would not ask.
        match Client::new(&Unsealed::open(&self.vault, row)?)? {
            Client::Model(model) => {
                let effective = Effective::empty(at.space_path.clone().into());
                let fitness = aicr_agent::try_model(&model, &effective).await?;
                Ok(Trial {
                    has_warning: !fitness.was_right,
                    ..Trial::passed(format!("{}.", fitness.message))
                })
            }
            Client::Mcp(connector) => list_tools(&row.name, &connector).await,
            Client::Forge(client) => {
                let onboarded = self.store.read().await?.active_repos_using(row.id).await?;
                try_forge(&client, &onboarded).await
            }
        }
    }
}

impl Trial {
    fn passed(message: String) -> Self {
        Self {
            works: true,
            has_warning: false,
            message,
        }
    }
}

async fn list_tools(name: &str, connector: &McpConnector) -> Outcome {
    let server = Server {
        name: name.to_owned(),
        connector: connector.clone(),
        tools: vec![],
    };
    let tools = McpTools::connect(&[server]).await?;
    Ok(Trial::passed(format!("It offers {}.", tools.names())))
}

/// Rights are held on a repository, so they are tried on one that is onboarded or could be. Of
/// `onboarded`, those in trouble come first.
async fn try_forge(client: &ForgeClient, onboarded: &[String]) -> Outcome {
    let trial = match onboarded.first() {
        Some(name) => try_on(client, Some(name.clone())).await,
        None => try_on(client, first_allowed(client).await?).await,
    };
    // One repository that was deleted says nothing against the connector.
    if let (Err(error), [_, .., other]) = (&trial, onboarded)
        && let Ok(on_other) = try_on(client, Some(other.clone())).await
    {
        return Ok(Trial {
            has_warning: true,
            ..Trial::passed(format!("{} But {error}.", on_other.message))
        });
    }
    trial
}

async fn try_on(client: &ForgeClient, repository: Option<String>) -> Outcome {
    let Some(name) = repository else {
        // A forge is only ever called about a repository, but for this one need not exist.
        let login = client.host.repository("any/any")?.own_login().await?;
        let message = format!(
            "Signed in as {login}, but its rights were not tried, since it has no repository to try \
             them on. Test it again once one is onboarded."
        );
        return Ok(Trial {
            has_warning: true,
            ..Trial::passed(message)
        });
    };
    let forge = client.host.repository(&name)?;
    let login = forge.own_login().await?;
    let lacking = lacking_rights(&*forge)
        .await
        .map_err(|error| format!("on `{name}`: {error}"))?;
    if !lacking.is_empty() {
        let lacking = lacking.join(", or ");
        return Err(format!("signed in as {login}, who on `{name}` may not {lacking}").into());
    }
    let message = format!("Signed in as {login}, who has every right that aicr needs on `{name}`.");
    Ok(Trial::passed(message))
}

async fn first_allowed(client: &ForgeClient) -> Outcome<Option<String>> {
    for allowance in &client.spec.repositories {
        let pattern = allowance.pattern.trim();
        if !pattern.ends_with('*') {
            return Ok(Some(pattern.to_owned()));
        }
        if let Some((owner, _)) = pattern.rsplit_once('/') {
            let mut names = client.host.repositories_of(owner).await?.into_iter();
            if let Some(name) = names.find(|name| client.spec.has_pattern_for(name)) {
                return Ok(Some(name));
            }
        }
    }
    Ok(None)
}

/// Failing to read is an error.
async fn lacking_rights(forge: &dyn Forge) -> Outcome<Vec<&'static str>> {
    forge.open_pulls().await?;
    aicr_pull::branch_tips(forge, &["main"].into()).await?;
    let mut lacking = vec![];
    for right in Right::ALL {
        match forge.try_right(right).await {
            Err(ForgeError::Denied(_) | ForgeError::NotFound(_)) => lacking.push(right.words()),
            tried => tried?,
        }
    }
    Ok(lacking)
}
