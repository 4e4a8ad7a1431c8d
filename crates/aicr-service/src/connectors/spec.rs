//! What a connector reaches, as its owner writes it.

use aicr_forge::Kind;
use aicr_mcp::McpSpec;
use aicr_model::{ConnectorSpec, Provider};
use aicr_settings::{RepoPath, SpacePath};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Result, invalid};
use crate::names::key;
use crate::schema;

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
            Self::Model(spec) => [spec.model.clone()]
                .into_iter()
                .chain(spec.base_url.clone())
                .chain(
                    spec.effort
                        .map(|effort| format!("effort {}", effort.name())),
                )
                .collect(),
            Self::Mcp(spec) => spec
                .url
                .iter()
                .filter_map(Url::host_str)
                .chain(spec.program())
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
    pub(super) fn without_details(mut self) -> Self {
        let origin = |url: &Url| url.origin().ascii_serialization();
        match &mut self {
            Self::Mcp(spec) => {
                spec.command = spec.program().map(str::to_owned).into_iter().collect();
                spec.url = spec.url.as_ref().and_then(|url| origin(url).parse().ok());
            }
            Self::Model(spec) => {
                spec.base_url = spec
                    .base_url
                    .as_ref()
                    .and_then(|url| url.parse().ok().filter(Url::has_host))
                    .map(|url| origin(&url))
            }
            Self::Github(_) | Self::HarnessCode(_) | Self::Gitea(_) => {}
        }
        self
    }

    /// Whether it runs a command or reaches an address of its author's choosing.
    pub(super) fn is_privileged(&self) -> bool {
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
        let usual = kind.default_address().unwrap_or_default();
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
                .map_or(key(identifier) == pattern, |start| {
                    key(identifier).starts_with(start)
                })
        };
        self.repositories.iter().any(|allowed| {
            names(key(allowed.pattern.trim())) && allowed.space_path.contains(&repo.clone().into())
        })
    }
}
