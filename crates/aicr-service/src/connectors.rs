//! Connectors: how a space reaches its models, forges and MCP servers.

use std::collections::BTreeMap;

use aicr_access::Permission;
use aicr_forge::{App, Kind};
use aicr_mcp::{McpSpec, McpTools};
use aicr_model::{ConnectorSpec, Conversation, Message, Provider};
use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::ConnectorRow;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Actor, Error, Result, Service, audit, encode, invalid, key, schema, spaces_over};

/// A connector without its secrets.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Spec {
    /// Secrets: the provider's usual variables, such as `ANTHROPIC_API_KEY`.
    Model(ConnectorSpec),
    /// Secrets: the variables that `env` and `token_env` name.
    Mcp(McpSpec),
    /// Secrets: `token`, or for an App `app_id`, `private_key` and `webhook_secret`.
    Github(ForgeSpec),
    /// Secrets: `token`.
    HarnessCode(ForgeSpec),
    /// Secrets: `token`.
    Gitea(ForgeSpec),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgeSpec {
    /// The address of the forge's pages; github.com or app.harness.io by default.
    pub url: Option<String>,
    /// Which repositories may be onboarded, and where. A token may reach more than its space should see.
    pub repositories: Vec<Allowance>,
    /// Add suggested labels and request suggested reviewers, on a pull request's first review.
    #[serde(default)]
    pub apply_suggestions: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    /// `owner/repo`, or a start of it followed by `*`.
    pub pattern: String,
    /// They may be onboarded in this space and beneath it.
    #[schemars(with = "schema::Space")]
    pub space_path: SpacePath,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorInput {
    pub spec: Spec,
    /// Never returned. They are replaced with the rest, so nobody can point a stored secret elsewhere.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorName {
    #[schemars(with = "schema::Space")]
    pub space_path: SpacePath,
    #[schemars(example = &"default")]
    pub name: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Connector {
    pub space_path: String,
    pub name: String,
    pub spec: Spec,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trial {
    pub works: bool,
    pub message: String,
}

impl Spec {
    pub fn forge(&self) -> Option<(Kind, &ForgeSpec)> {
        match self {
            Self::Github(spec) => Some((Kind::GitHub, spec)),
            Self::HarnessCode(spec) => Some((Kind::HarnessCode, spec)),
            Self::Gitea(spec) => Some((Kind::Gitea, spec)),
            Self::Model(_) | Self::Mcp(_) => None,
        }
    }

    /// What it reaches, in a line.
    pub fn summary(&self) -> String {
        let parts: Vec<String> = match self {
            Self::Model(spec) => [spec.model.clone()].into_iter().chain(spec.base_url.clone()).collect(),
            Self::Mcp(spec) => spec
                .url
                .iter()
                .filter_map(Url::host_str)
                .chain(spec.command.first().map(String::as_str))
                .map(str::to_owned)
                .collect(),
            Self::Github(spec) | Self::HarnessCode(spec) | Self::Gitea(spec) => {
                let allowed = spec
                    .repositories
                    .iter()
                    .map(|allowed| format!("{} into {}", allowed.pattern, allowed.space_path));
                spec.url.iter().cloned().chain(allowed).collect()
            }
        };
        parts.join(" · ")
    }

    /// Some servers take their key in an address or an argument.
    fn without_details(mut self) -> Self {
        let origin = |url: &Url| url.origin().ascii_serialization();
        match &mut self {
            Self::Mcp(spec) => {
                spec.command.truncate(1);
                spec.url = spec.url.as_ref().and_then(|url| origin(url).parse().ok());
            }
            Self::Model(spec) => {
                spec.base_url = spec.base_url.as_ref().and_then(|url| Some(origin(&url.parse().ok()?)))
            }
            Self::Github(_) | Self::HarnessCode(_) | Self::Gitea(_) => {}
        }
        self
    }

    /// Whether it runs a command or reaches an address of its author's choosing.
    fn is_privileged(&self) -> bool {
        match self {
            Self::Model(spec) => {
                spec.base_url.is_some()
                    || matches!(
                        spec.provider_and_model(),
                        Ok((Provider::Ollama | Provider::OpenAiCompatible, _))
                    )
            }
            Self::Mcp(_) => true,
            Self::Github(spec) | Self::HarnessCode(spec) | Self::Gitea(spec) => spec.url.is_some(),
        }
    }
}

impl ForgeSpec {
    pub(crate) fn address(&self, kind: Kind) -> Result<Url> {
        let usual = match kind {
            Kind::GitHub => "https://github.com",
            Kind::HarnessCode => "https://app.harness.io",
            Kind::Gitea => "",
        };
        self.url
            .as_deref()
            .unwrap_or(usual)
            .trim()
            .parse()
            .map_err(|_| invalid("spec.url", "is not the address of a forge"))
    }

    pub(crate) fn allows(&self, identifier: &str, repo: &RepoPath) -> bool {
        let names = |pattern: String| {
            pattern
                .strip_suffix('*')
                .map_or(key(identifier) == pattern, |start| key(identifier).starts_with(start))
        };
        self.repositories.iter().any(|allowed| {
            names(key(allowed.pattern.trim())) && allowed.space_path.contains(&repo.clone().into())
        })
    }
}

impl Service {
    /// Those that the space can use: its own, and then those above it.
    pub async fn connectors(&self, actor: &Actor, space: &SpacePath) -> Result<Vec<Connector>> {
        actor.require(Permission::Edit, space)?;
        let rows = self.store.read().await?.connectors(&spaces_over(&space.clone().into())).await?;
        rows.into_iter()
            .map(|row| {
                let spec: Spec = serde_json::from_str(&row.spec)?;
                Ok(Connector {
                    spec: if actor.is_admin { spec } else { spec.without_details() },
                    space_path: row.space,
                    name: row.name,
                })
            })
            .collect()
    }

    pub async fn save_connector(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        input: ConnectorInput,
    ) -> Result<Connector> {
        let name = self.check_connector(actor, at, &input.spec)?;
        let secrets = input
            .secrets
            .into_iter()
            .map(|(name, value)| (name, value.trim().to_owned()))
            .filter(|(_, value)| !value.is_empty());
        let (space, spec) = (key(&at.space_path), serde_json::to_string(&input.spec)?);
        let sealed_secrets = self.vault.seal(&format!("{space}/{name} {spec}"), &secrets.collect())?;
        let row = ConnectorRow { id: 0, space, name, spec, sealed_secrets };
        self.build_client(&row)?;
        let mut db = self.store.write().await?;
        db.save_connector(&row).await?;
        let subject = format!("{}/{}", row.space, row.name);
        audit::record(
            &mut db,
            &actor.login,
            "connector.save",
            Some(&at.space_path),
            &subject,
            &input.spec.summary(),
        )
        .await?;
        db.commit().await?;
        Ok(Connector { space_path: row.space, name: row.name, spec: input.spec })
    }

    pub async fn delete_connector(&self, actor: &Actor, at: &ConnectorName) -> Result<()> {
        let (row, mut db) = (self.own_connector(actor, at).await?, self.store.write().await?);
        if !db.delete_connector(row.id).await? {
            return Err(Error::Conflict("repositories still use this connector; offboard them first".into()));
        }
        audit::record(
            &mut db,
            &actor.login,
            "connector.delete",
            Some(&at.space_path),
            &format!("{}/{}", row.space, row.name),
            "",
        )
        .await?;
        Ok(db.commit().await?)
    }

    /// Makes one small real request through it.
    pub async fn try_connector(&self, actor: &Actor, at: &ConnectorName) -> Result<Trial> {
        use crate::wiring::Client;
        let row = self.own_connector(actor, at).await?;
        let attempt = async {
            match &*self.client(&row).map_err(|error| error.to_string())? {
                Client::Model(model) => {
                    let hello = Conversation {
                        system: "Be brief.".into(),
                        tools: vec![],
                        messages: vec![Message::User("Say OK.".into())],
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
                    let tools = McpTools::connect(&[server]).await.map_err(|error| error.to_string())?;
                    Ok(format!(
                        "It offers {}.",
                        tools.tools().iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ")
                    ))
                }
                Client::Forge(forge) => {
                    let owner = forge
                        .spec
                        .repositories
                        .first()
                        .and_then(|allowed| allowed.pattern.split('/').next())
                        .filter(|owner| !owner.contains('*'));
                    let login = async {
                        forge.host.repository(&format!("{}/any", owner.unwrap_or("any")))?.own_login().await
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
        Ok(Trial { works: outcome.is_ok(), message: outcome.unwrap_or_else(|cause| cause) })
    }

    /// What to post to GitHub to make an App whose one webhook serves all this connector's repositories.
    pub fn github_app_manifest(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        spec: &Spec,
    ) -> Result<serde_json::Value> {
        self.check_connector(actor, at, spec)?;
        let is_local = self.config.base_url.parse().is_ok_and(|url| aicr_http::is_loopback(&url));
        if is_local && spec.forge().is_some_and(|(_, forge)| forge.url.is_none()) {
            return Err(invalid(
                "url",
                "github.com cannot reach this service; start it with a public `--base-url`",
            ));
        }
        let (base, space, name) =
            (&self.config.base_url, encode(&key(&at.space_path)), encode(&key(at.name.trim())));
        let webhook = format!("{base}/aicr/v1/webhooks/app?space_path={space}&name={name}");
        Ok(App::manifest(
            &format!("aicr {}", at.space_path.account()),
            base,
            &webhook,
            &format!("{base}/connectors/github-app"),
        ))
    }

    /// Trades the code that GitHub sends back for a connector, and gives the page where the App is installed.
    pub async fn create_github_app(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        spec: Spec,
        code: &str,
    ) -> Result<String> {
        self.check_connector(actor, at, &spec)?;
        let Spec::Github(github) = &spec else { return Err(invalid("spec.type", "must be `github`")) };
        let app = App::from_code(&github.address(Kind::GitHub)?, code).await?;
        let secrets = [
            ("app_id", app.id.to_string()),
            ("private_key", app.pem),
            ("webhook_secret", app.webhook_secret),
        ];
        let input =
            ConnectorInput { spec, secrets: secrets.map(|(name, value)| (name.to_owned(), value)).into() };
        self.save_connector(actor, at, input).await.map(|_| format!("{}/installations/new", app.html_url))
    }

    /// Gives the name as it is stored.
    fn check_connector(&self, actor: &Actor, at: &ConnectorName, spec: &Spec) -> Result<String> {
        actor.require(Permission::Edit, &at.space_path)?;
        if spec.is_privileged() {
            actor.require_admin("define a connector that runs a command or names its own address")?;
        }
        let name = key(at.name.trim());
        if crate::people::plain_login(&name) != name {
            return Err(invalid("name", "is 1 to 64 letters, digits and `-_.@`"));
        }
        let is_within = |allowed: &Allowance| {
            at.space_path.contains(&Scope::Space(allowed.space_path.clone()))
                && !allowed.pattern.trim().is_empty()
        };
        match spec.forge() {
            Some((_, forge))
                if forge.repositories.is_empty() || !forge.repositories.iter().all(is_within) =>
            {
                Err(invalid(
                    "spec.repositories",
                    format!("needs at least one pattern, each with a space within `{}`", at.space_path),
                ))
            }
            _ => Ok(name),
        }
    }

    async fn own_connector(&self, actor: &Actor, at: &ConnectorName) -> Result<ConnectorRow> {
        actor.require(Permission::Edit, &at.space_path)?;
        self.connector_at(at)
            .await?
            .ok_or_else(|| Error::NotFound(format!("`{}` has no connector `{}`", at.space_path, at.name)))
    }

    pub(crate) async fn connector_at(&self, at: &ConnectorName) -> Result<Option<ConnectorRow>> {
        Ok(self
            .store
            .read()
            .await?
            .connectors(&[key(&at.space_path)])
            .await?
            .into_iter()
            .find(|row| row.name == key(at.name.trim())))
    }
}
