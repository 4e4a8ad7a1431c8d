//! Which model to call, where, and with what key.

use std::{str::FromStr, time::Duration};

use aws_credential_types::Credentials;
use serde::{Deserialize, Serialize};
use url::Url;

/// Looks up a variable: in the environment, or among a connector's stored secrets.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A connector as its owner writes it. It holds no secret.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectorSpec {
    /// `provider/model`.
    pub model: String,
    /// As the provider's own SDK takes it.
    pub base_url: Option<String>,
    /// The variable that holds the key, if not the provider's usual one.
    pub api_key_env: Option<String>,
    pub context_tokens: Option<u32>,
    /// How many calls may be under way at once.
    pub concurrency: Option<u32>,
    /// How long one call may take.
    pub timeout_seconds: Option<u32>,
    /// How long to keep retrying one call.
    pub retry_seconds: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    Bedrock,
    OpenAi,
    Ollama,
    OpenAiCompatible,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("no model is configured; set ANTHROPIC_API_KEY, OPENAI_API_KEY or AICR_MODEL")]
    NoModel,
    #[error(
        "`{0}` is not `provider/model` with one of anthropic, bedrock, openai, ollama and openai-compatible"
    )]
    Name(String),
    #[error("the model needs a key; set {0}")]
    NoKey(String),
    #[error("the model's key has a character that no key has; copy it again")]
    BadKey,
    #[error(
        "an openai-compatible model needs a base URL, such as AICR_BASE_URL=http://localhost:8000/v1"
    )]
    NoBaseUrl,
    #[error("the model's base URL is not an http or https address")]
    BaseUrl,
    #[error("AWS_REGION is not the name of a region")]
    Region,
    #[error("{0} is not a whole number")]
    Number(&'static str),
    #[error("could not set up HTTP: {0}")]
    Http(String),
}

impl FromStr for Provider {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        match name.to_ascii_lowercase().as_str() {
            "anthropic" => Ok(Self::Anthropic),
            "bedrock" => Ok(Self::Bedrock),
            "openai" => Ok(Self::OpenAi),
            "ollama" => Ok(Self::Ollama),
            "openai-compatible" => Ok(Self::OpenAiCompatible),
            _ => Err(()),
        }
    }
}

impl ConnectorSpec {
    /// The default connector: `AICR_MODEL`, or else the provider whose key is set.
    pub fn from_variables(variables: Variables<'_>) -> Result<Self, ConfigError> {
        let by_key = [
            ("ANTHROPIC_API_KEY", "anthropic/claude-sonnet-5-6"),
            ("OPENAI_API_KEY", "openai/gpt-5.4"),
        ];
        let implied = || {
            by_key
                .iter()
                .find(|(key, _)| variables(key).is_some())
                .map(|(_, model)| (*model).to_owned())
        };
        let number = |name| {
            variables(name)
                .map(|text| text.parse().map_err(|_| ConfigError::Number(name)))
                .transpose()
        };
        Ok(Self {
            model: variables("AICR_MODEL")
                .or_else(implied)
                .ok_or(ConfigError::NoModel)?,
            base_url: variables("AICR_BASE_URL"),
            api_key_env: None,
            context_tokens: number("AICR_CONTEXT_TOKENS")?,
            concurrency: number("AICR_CONCURRENCY")?,
            timeout_seconds: number("AICR_TIMEOUT_SECONDS")?,
            retry_seconds: number("AICR_RETRY_SECONDS")?,
        })
    }

    pub fn provider_and_model(&self) -> Result<(Provider, &str), ConfigError> {
        let parts = self
            .model
            .trim()
            .split_once('/')
            .filter(|(_, model)| !model.is_empty());
        let parsed = parts.and_then(|(provider, model)| Some((provider.parse().ok()?, model)));
        parsed.ok_or_else(|| ConfigError::Name(self.model.clone()))
    }

    pub(crate) fn resolve(&self, variables: Variables<'_>) -> Result<Connector, ConfigError> {
        let (provider, model) = self.provider_and_model()?;
        let region = variables("AWS_REGION")
            .or_else(|| variables("AWS_DEFAULT_REGION"))
            .unwrap_or("us-east-1".into());
        // It becomes part of a host name.
        if !region
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            return Err(ConfigError::Region);
        }
        let (context_tokens, concurrency) = match provider {
            Provider::Anthropic | Provider::Bedrock => (200_000, 16),
            Provider::OpenAi => (128_000, 16),
            Provider::OpenAiCompatible => (32_768, 8),
            Provider::Ollama => (32_768, 1),
        };
        let seconds =
            |given: Option<u32>, usual| Duration::from_secs(given.unwrap_or(usual).into());
        Ok(Connector {
            provider,
            model: model.to_owned(),
            url: self.endpoint(provider, model, &region, variables)?,
            auth: self.auth(provider, region, variables)?,
            context_tokens: self.context_tokens.unwrap_or(context_tokens) as usize,
            concurrency: self.concurrency.unwrap_or(concurrency).max(1) as usize,
            timeout: seconds(self.timeout_seconds, 600),
            retry_for: seconds(self.retry_seconds, 120),
        })
    }

    fn endpoint(
        &self,
        provider: Provider,
        model: &str,
        region: &str,
        variables: Variables<'_>,
    ) -> Result<Url, ConfigError> {
        let bedrock = format!("https://bedrock-runtime.{region}.amazonaws.com");
        let (variable, usual, path) = match provider {
            Provider::Anthropic => (
                "ANTHROPIC_BASE_URL",
                Some("https://api.anthropic.com"),
                ["v1", "messages"].to_vec(),
            ),
            Provider::Bedrock => (
                "ANTHROPIC_BEDROCK_BASE_URL",
                Some(bedrock.as_str()),
                vec!["model", model, "invoke"],
            ),
            Provider::OpenAi => (
                "OPENAI_BASE_URL",
                Some("https://api.openai.com/v1"),
                vec!["chat", "completions"],
            ),
            Provider::OpenAiCompatible => ("OPENAI_BASE_URL", None, vec!["chat", "completions"]),
            Provider::Ollama => (
                "OLLAMA_HOST",
                Some("http://127.0.0.1:11434"),
                vec!["v1", "chat", "completions"],
            ),
        };
        let base = self
            .base_url
            .clone()
            .or_else(|| variables(variable))
            .or(usual.map(str::to_owned));
        let mut base = base
            .ok_or(ConfigError::NoBaseUrl)?
            .trim()
            .trim_end_matches('/')
            .to_owned();
        if provider == Provider::Ollama && !base.contains("://") {
            base = format!(
                "http://{base}{}",
                if base.contains(':') { "" } else { ":11434" }
            );
        }
        let base = if path.first() == Some(&"v1") {
            base.trim_end_matches("/v1")
        } else {
            &base
        };
        let mut url = Url::parse(base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or(ConfigError::BaseUrl)?;
        url.path_segments_mut()
            .map_err(|()| ConfigError::BaseUrl)?
            .pop_if_empty()
            .extend(path);
        Ok(url)
    }

    fn auth(
        &self,
        provider: Provider,
        region: String,
        variables: Variables<'_>,
    ) -> Result<Auth, ConfigError> {
        let variable = self
            .api_key_env
            .as_deref()
            .unwrap_or(provider.key_variable());
        let aws = variables("AWS_ACCESS_KEY_ID").zip(variables("AWS_SECRET_ACCESS_KEY"));
        match (variables(variable), provider, aws) {
            (Some(key), ..) if key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Auth::Bearer(key))
            }
            (Some(_), ..) => Err(ConfigError::BadKey),
            _ if self.api_key_env.is_some() => Err(ConfigError::NoKey(variable.to_owned())),
            (None, Provider::Bedrock, Some((id, secret))) => Ok(Auth::SigV4(
                Credentials::new(id, secret, variables("AWS_SESSION_TOKEN"), None, "aicr"),
                region,
            )),
            (None, Provider::Bedrock, None) => Err(ConfigError::NoKey(format!(
                "{variable}, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            ))),
            (None, Provider::Ollama | Provider::OpenAiCompatible, _) => Ok(Auth::None),
            (None, Provider::Anthropic | Provider::OpenAi, _) => {
                Err(ConfigError::NoKey(variable.to_owned()))
            }
        }
    }
}

impl Provider {
    /// The variable that usually holds its key.
    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::Bedrock => "AWS_BEARER_TOKEN_BEDROCK",
            Self::OpenAi | Self::OpenAiCompatible => "OPENAI_API_KEY",
            Self::Ollama => "OLLAMA_API_KEY",
        }
    }
}

/// Not `Debug`, since it holds the key.
pub(crate) struct Connector {
    pub provider: Provider,
    pub model: String,
    pub url: Url,
    pub auth: Auth,
    pub context_tokens: usize,
    pub concurrency: usize,
    pub timeout: Duration,
    pub retry_for: Duration,
}

pub(crate) enum Auth {
    None,
    Bearer(String),
    /// With the region.
    SigV4(Credentials, String),
}

impl Auth {
    /// Some servers quote the key that they refuse.
    pub fn redact(&self, text: &str) -> String {
        let secret = match self {
            Self::None => None,
            Self::Bearer(key) => Some(key.as_str()),
            Self::SigV4(credentials, _) => credentials.session_token(),
        };
        secret
            .filter(|secret| secret.len() >= 8)
            .map_or_else(|| text.to_owned(), |secret| text.replace(secret, "[key]"))
    }
}
