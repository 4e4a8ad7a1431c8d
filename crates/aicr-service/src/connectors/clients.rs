//! Turns stored connectors into clients. A connector is found only from its own space and beneath it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use aicr_agent::Connectors as AgentConnectors;
use aicr_forge::{AppCredentials, Credentials, Host, Kind};
use aicr_inherit::Effective;
use aicr_mcp::{McpConnector, Server};
use aicr_model::Model;
use aicr_settings::Scope;
use aicr_store::{ConnectorId, ConnectorRow};

use super::{Connectors, ForgeSpec, Spec, sealing};
use crate::error::{Result, invalid};
use crate::names::{key, spaces_over};

/// Kept for their connections and tokens, until their row changes.
pub(crate) type Clients = Mutex<HashMap<ConnectorId, (ConnectorRow, Arc<Client>)>>;

pub(crate) enum Client {
    Model(Arc<Model>),
    Mcp(McpConnector),
    Forge(Arc<ForgeClient>),
}

pub(crate) struct ForgeClient {
    pub kind: Kind,
    pub spec: ForgeSpec,
    pub host: Host,
    /// Set for a GitHub App.
    pub webhook_secret: Option<String>,
}

impl ForgeClient {
    /// The same for every connector that reaches this repository.
    pub fn forge_key(&self, identifier: &str) -> Result<String> {
        Ok(key(format!(
            "{}/{identifier}",
            self.spec.address(self.kind)?.origin().ascii_serialization()
        )))
    }
}

/// The model and MCP servers that some settings call for, or why they cannot be had.
pub(crate) struct Wiring(std::result::Result<(Arc<Model>, Vec<Server>), String>);

impl Wiring {
    pub fn connectors(&self) -> std::result::Result<AgentConnectors<'_>, String> {
        self.0
            .as_ref()
            .map(|(model, servers)| AgentConnectors {
                model,
                mcp_servers: servers.clone(),
            })
            .map_err(Clone::clone)
    }
}

impl Connectors {
    pub(crate) fn client(&self, row: &ConnectorRow) -> Result<Arc<Client>> {
        let clients = || self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, client)) = clients().get(&row.id).filter(|(known, _)| known == row) {
            return Ok(client.clone());
        }
        let client = Arc::new(self.build_client(row)?);
        clients().insert(row.id, (row.clone(), client.clone()));
        Ok(client)
    }

    pub(crate) fn build_client(&self, row: &ConnectorRow) -> Result<Client> {
        let (spec, secrets) = sealing::open(&self.vault, row)?;
        let secret = |name: &str| secrets.get(name).cloned();
        let (kind, spec) = match spec {
            Spec::Model(spec) => {
                // An address comes from the spec alone, where it takes an administrator to set it.
                let variables = |name: &str| {
                    secret(name).filter(|_| !name.ends_with("_URL") && !name.ends_with("_HOST"))
                };
                return Ok(Client::Model(
                    Model::new(&spec, &variables)
                        .map_err(|error| invalid("spec", error))?
                        .into(),
                ));
            }
            Spec::Mcp(spec) => {
                return McpConnector::new(spec, &secret)
                    .map(Client::Mcp)
                    .map_err(|problem| invalid("spec", problem));
            }
            Spec::Github(spec) => (Kind::GitHub, spec),
            Spec::HarnessCode(spec) => (Kind::HarnessCode, spec),
            Spec::Gitea(spec) => (Kind::Gitea, spec),
        };
        let app = || {
            Some((
                secret("app_id")?.parse().ok()?,
                secret("private_key")?,
                secret("webhook_secret")?,
            ))
        };
        let (credentials, webhook_secret) = match (secret("token"), app()) {
            (Some(token), None) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                (Credentials::Token(token), None)
            }
            (None, Some((app_id, private_key, secret))) => (
                Credentials::App(AppCredentials {
                    app_id,
                    private_key,
                }),
                Some(secret),
            ),
            _ => {
                return Err(invalid(
                    "secrets",
                    "needs `token`, or else `app_id`, `private_key` and `webhook_secret`",
                ));
            }
        };
        Ok(Client::Forge(Arc::new(ForgeClient {
            kind,
            host: Host::new(kind, &spec.address(kind)?, credentials)?,
            spec,
            webhook_secret,
        })))
    }

    pub(crate) fn forge_client(&self, row: &ConnectorRow) -> Result<Arc<ForgeClient>> {
        match &*self.client(row)? {
            Client::Forge(forge) => Ok(forge.clone()),
            _ => Err(invalid(
                "connector_ref",
                format!("`{}` is not a forge connector", row.name),
            )),
        }
    }

    pub(crate) async fn connectors_over(&self, scope: &Scope) -> Result<Vec<ConnectorRow>> {
        Ok(self
            .store
            .read()
            .await?
            .connectors(&spaces_over(scope))
            .await?)
    }

    /// A name that finds no connector is an error, never a fall-back to another provider.
    pub(crate) async fn wire(&self, effective: &Effective) -> Result<Wiring> {
        let rows = self.connectors_over(&effective.scope).await?;
        let client = |name: &str| {
            let row = named(&rows, name)
                .ok_or_else(|| format!("there is no connector `{name}` for this repository"))?;
            self.client(row).map_err(|error| error.to_string())
        };
        let wire = || {
            let name = effective
                .connector_path
                .as_ref()
                .map(|name| name.as_str())
                .or(named(&rows, "default").map(|_| "default"));
            let model = match name.map(client).transpose()?.as_deref() {
                Some(Client::Model(model)) => model.clone(),
                Some(_) => {
                    return Err(format!(
                        "the connector `{}` is not a model",
                        name.unwrap_or_default()
                    ));
                }
                None => self.default_model.clone()?,
            };
            let servers = effective.mcp_servers.iter().map(|(name, entry)| {
                match &*client(&entry.connector_path)? {
                    Client::Mcp(connector) => Ok(Server {
                        name: name.to_string(),
                        connector: connector.clone(),
                        tools: entry.tools.iter().map(ToString::to_string).collect(),
                    }),
                    _ => Err(format!(
                        "the connector `{}` is not an MCP server",
                        entry.connector_path
                    )),
                }
            });
            Ok((model, servers.collect::<std::result::Result<_, _>>()?))
        };
        Ok(Wiring(wire()))
    }
}

/// The nearest connector called `name`, or the one whose full path it is.
pub(crate) fn named<'a>(rows: &'a [ConnectorRow], name: &str) -> Option<&'a ConnectorRow> {
    let name = key(name.trim().trim_matches('/'));
    rows.iter()
        .find(|row| row.name == name || format!("{}/{}", row.space, row.name) == name)
}
