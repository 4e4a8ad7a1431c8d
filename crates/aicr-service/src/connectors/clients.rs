//! Turns stored connectors into clients.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aicr_forge::{AppCredentials, Credentials, Forge, Host, Kind};
use aicr_mcp::McpConnector;
use aicr_model::{ConfigError, Model};
use aicr_settings::RepoPath;
use aicr_store::{ConnectorId, ConnectorRow};

use super::forge_spec::ForgeSpec;
use super::sealing::Unsealed;
use super::spec::Spec;
use crate::error::{Error, Result, invalid};
use crate::names::key;
use crate::vault::{Secrets, Vault};

#[derive(Clone)]
pub(super) enum Client {
    Model(Arc<Model>),
    Mcp(Arc<McpConnector>),
    Forge(Arc<ForgeClient>),
}

pub(crate) struct ForgeClient {
    pub kind: Kind,
    pub spec: ForgeSpec,
    pub host: Host,
    /// Set for a GitHub App.
    pub webhook_secret: Option<String>,
}

/// Clients are kept for their connections and tokens, until their row changes.
#[derive(Default)]
pub(super) struct Clients(Mutex<HashMap<ConnectorId, Kept>>);

struct Kept {
    row: ConnectorRow,
    client: Client,
}

impl Clients {
    pub fn get(&self, vault: &Vault, row: &ConnectorRow) -> Result<Client> {
        if let Some(kept) = self.lock().get(&row.id)
            && kept.row == *row
        {
            return Ok(kept.client.clone());
        }
        let client = Client::new(&Unsealed::open(vault, row)?)?;
        let kept = Kept {
            row: row.clone(),
            client: client.clone(),
        };
        self.lock().insert(row.id, kept);
        Ok(client)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<ConnectorId, Kept>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Client {
    pub fn new(Unsealed { spec, secrets }: &Unsealed) -> Result<Self> {
        let secret = |name: &str| secrets.get(name).cloned();
        match spec {
            Spec::Model(spec) => {
                // An address comes from the spec alone, where it takes an administrator to set it.
                let variable = |name: &str| {
                    let is_address = name.ends_with("_URL") || name.ends_with("_HOST");
                    if is_address { None } else { secret(name) }
                };
                let model = Model::new(spec, &variable).map_err(in_connector_terms)?;
                Ok(Self::Model(Arc::new(model)))
            }
            Spec::Mcp(spec) => {
                let connector = McpConnector::new(spec.clone(), &secret)
                    .map_err(|problem| invalid("spec", problem))?;
                Ok(Self::Mcp(Arc::new(connector)))
            }
            Spec::Forge(spec) => Ok(Self::Forge(Arc::new(ForgeClient::new(spec, secrets)?))),
        }
    }
}

/// The model's own messages tell of environment variables.
fn in_connector_terms(error: ConfigError) -> Error {
    match error {
        ConfigError::NoKey(name) => {
            invalid("secrets", format!("the model needs a key, as `{name}`"))
        }
        ConfigError::NoBaseUrl => invalid("spec.base_url", "is needed for this provider"),
        error => invalid("spec", error),
    }
}

impl ForgeClient {
    fn new(spec: &ForgeSpec, secrets: &Secrets) -> Result<Self> {
        let mut webhook_secret = None;
        let credentials = match (secrets.get("token"), AppSecrets::read(secrets)) {
            (Some(token), None) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Credentials::Token(token.clone())
            }
            (None, Some(app)) => {
                webhook_secret = Some(app.webhook_secret);
                Credentials::App(app.credentials)
            }
            _ => {
                return Err(invalid(
                    "secrets",
                    "needs `token`, or else `app_id`, `private_key` and `webhook_secret`",
                ));
            }
        };
        Ok(Self {
            kind: spec.kind,
            spec: spec.clone(),
            host: Host::new(spec.kind, &spec.address()?, credentials)?,
            webhook_secret,
        })
    }

    /// The same for every connector that reaches this repository.
    pub fn forge_key(&self, identifier: &str) -> Result<String> {
        let origin = self.spec.address()?.origin().ascii_serialization();
        Ok(key(format!("{origin}/{identifier}")))
    }

    /// The forge's repository `identifier`, if the connector allows it at `path`.
    pub fn repository_at(&self, identifier: &str, path: &RepoPath) -> Result<Box<dyn Forge>> {
        if !self.spec.allows(identifier, path) {
            return Err(not_allowed(identifier, path));
        }
        Ok(self.host.repository(identifier)?)
    }
}

pub(crate) fn not_allowed(identifier: &str, path: &RepoPath) -> Error {
    Error::Forbidden(format!(
        "the connector does not allow `{identifier}` at `{path}`"
    ))
}

/// What a GitHub App's connector has in place of a token.
pub(super) struct AppSecrets {
    pub credentials: AppCredentials,
    pub webhook_secret: String,
}

impl AppSecrets {
    fn read(secrets: &Secrets) -> Option<Self> {
        Some(Self {
            credentials: AppCredentials {
                app_id: secrets.get("app_id")?.parse().ok()?,
                private_key: secrets.get("private_key")?.clone(),
            },
            webhook_secret: secrets.get("webhook_secret")?.clone(),
        })
    }

    pub fn into_secrets(self) -> Secrets {
        Secrets::from([
            ("app_id".to_owned(), self.credentials.app_id.to_string()),
            ("private_key".to_owned(), self.credentials.private_key),
            ("webhook_secret".to_owned(), self.webhook_secret),
        ])
    }
}
