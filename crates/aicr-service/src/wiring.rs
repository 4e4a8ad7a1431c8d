//! Turns stored connectors into clients. A connector is found only from its own space and beneath it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use aicr_agent::{Connectors, digest};
use aicr_forge::{AppCredentials, Credentials, Forge, Host, Kind};
use aicr_git::Mirror;
use aicr_inherit::Effective;
use aicr_mcp::{McpConnector, Server};
use aicr_model::Model;
use aicr_settings::{RepoPath, Scope};
use aicr_store::{ConnectorRow, RepoRow};

use crate::{Error, ForgeSpec, Result, Service, Spec, invalid, key, spaces_over};

/// Kept for their connections and tokens, until their row changes.
pub(crate) type Clients = Mutex<HashMap<i64, (ConnectorRow, Arc<Client>)>>;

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

/// An onboarded repository, ready to be called.
pub(crate) struct Reach {
    pub row: RepoRow,
    pub path: RepoPath,
    pub client: Arc<ForgeClient>,
    pub forge: Box<dyn Forge>,
    pub mirror: Mirror,
}

/// The model and MCP servers that some settings call for, or why they cannot be had.
pub(crate) struct Wired(std::result::Result<(Arc<Model>, Vec<Server>), String>);

impl Wired {
    pub fn connectors(&self) -> std::result::Result<Connectors<'_>, String> {
        self.0
            .as_ref()
            .map(|(model, servers)| Connectors {
                model,
                mcp_servers: servers.clone(),
            })
            .map_err(Clone::clone)
    }
}

impl Service {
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
        let (spec, secrets) = self.open_connector(row)?;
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

    /// The connector's list is checked at every use, so narrowing it takes effect at once.
    pub(crate) async fn reach(&self, row: RepoRow) -> Result<Reach> {
        let connector = self.store.read().await?.connector(row.connector_id).await?;
        let (client, path) = (
            self.forge_client(&connector.ok_or(Error::Conflict(
                "its connector is gone; onboard it again".into(),
            ))?)?,
            row.path.parse()?,
        );
        if !client.spec.allows(&row.identifier, &path)
            || client.forge_key(&row.identifier)? != row.forge_key
        {
            return Err(Error::Forbidden(format!(
                "the connector does not allow `{}` at `{path}`",
                row.identifier
            )));
        }
        let mirror = Mirror::new(
            self.config
                .mirrors
                .join(digest(&format!("{} {}", row.key, row.forge_key))),
        );
        Ok(Reach {
            forge: client.host.repository(&row.identifier)?,
            row,
            path,
            client,
            mirror,
        })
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
    pub(crate) async fn wire(&self, effective: &Effective) -> Result<Wired> {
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
                None => self.config.default_model.clone()?,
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
        Ok(Wired(wire()))
    }
}

/// The nearest connector called `name`, or the one whose full path it is.
pub(crate) fn named<'a>(rows: &'a [ConnectorRow], name: &str) -> Option<&'a ConnectorRow> {
    let name = key(name.trim().trim_matches('/'));
    rows.iter()
        .find(|row| row.name == name || format!("{}/{}", row.space, row.name) == name)
}
