//! Which model to call, where, and with what key.

use std::time::Duration;

use aws_credential_types::Credentials;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Effort;
use crate::prices::Prices;
use crate::provider::Provider;

/// The model for someone who gives only that provider's key.
pub const ANTHROPIC_DEFAULT: &str = "anthropic/claude-sonnet-5-6";
pub(crate) const OPENAI_DEFAULT: &str = "openai/gpt-5.4";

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
    /// How much the model reasons: `high` by default for Anthropic's models, `medium` for others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    pub context_tokens: Option<u32>,
    /// How many calls may be under way at once.
    pub concurrency: Option<u32>,
    /// How long one call may take.
    pub timeout_seconds: Option<u32>,
    /// How long to keep retrying one call.
    pub retry_seconds: Option<u32>,
    /// Those of the default models are built in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prices: Option<Prices>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("no model is configured; set ANTHROPIC_API_KEY, OPENAI_API_KEY or AICR_MODEL")]
    NoModel,
    #[error(
        "`{0}` is not `provider/model` with one of anthropic, bedrock, openai, ollama and \
         openai-compatible"
    )]
    Name(String),
    #[error("the model needs a key; set {0}")]
    NoKey(String),
    #[error("the model's key has a character that no key has; copy it again")]
    BadKey,
    #[error(
        "an openai-compatible model needs a base URL, such as \
         AICR_BASE_URL=http://localhost:8000/v1"
    )]
    NoBaseUrl,
    #[error("the model's base URL is not an http or https address")]
    BaseUrl,
    #[error("AWS_REGION is not the name of a region")]
    Region,
    #[error("{0} is not a whole number")]
    Number(&'static str),
    #[error("AICR_EFFORT is not one of none, minimal, low, medium, high, xhigh and max")]
    Effort,
    #[error(
        "prices are dollars for a million tokens, written as `input=2, output=10`, and \
         optionally `cache_read` and `cache_write`"
    )]
    Prices,
    #[error("could not set up HTTP: {0}")]
    Http(String),
}

impl ConnectorSpec {
    /// The default connector: `AICR_MODEL`, or else the provider whose key is set.
    pub fn from_variables(variables: Variables<'_>) -> Result<Self, ConfigError> {
        let by_key = [
            ("ANTHROPIC_API_KEY", ANTHROPIC_DEFAULT),
            ("OPENAI_API_KEY", OPENAI_DEFAULT),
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
        let effort = variables("AICR_EFFORT")
            .map(|name| Effort::named(&name).ok_or(ConfigError::Effort))
            .transpose()?;
        let prices = variables("AICR_PRICES").map(|text| text.parse());
        Ok(Self {
            prices: prices.transpose()?,
            model: variables("AICR_MODEL")
                .or_else(implied)
                .ok_or(ConfigError::NoModel)?,
            base_url: variables("AICR_BASE_URL"),
            api_key_env: None,
            effort,
            context_tokens: number("AICR_CONTEXT_TOKENS")?,
            concurrency: number("AICR_CONCURRENCY")?,
            timeout_seconds: number("AICR_TIMEOUT_SECONDS")?,
            retry_seconds: number("AICR_RETRY_SECONDS")?,
        })
    }

    /// The owner's, or else the built-in ones.
    pub fn known_prices(&self) -> Option<Prices> {
        self.prices.or_else(|| Prices::built_in(self.model.trim()))
    }

    pub fn provider_and_model(&self) -> Result<(Provider, &str), ConfigError> {
        if let Some((provider, model)) = self.model.trim().split_once('/')
            && let Ok(provider) = provider.parse()
            && !model.is_empty()
        {
            return Ok((provider, model));
        }
        Err(ConfigError::Name(self.model.clone()))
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
        let defaults = provider.defaults();
        let seconds =
            |given: Option<u32>, usual| Duration::from_secs(given.unwrap_or(usual).into());
        Ok(Connector {
            provider,
            model: model.to_owned(),
            base_url: self.base_url(provider, &region, variables)?,
            auth: self.auth(provider, region, variables)?,
            effort: self.effort.unwrap_or(defaults.effort),
            context_tokens: self.context_tokens.unwrap_or(defaults.context_tokens) as usize,
            concurrency: self.concurrency.unwrap_or(defaults.concurrency).max(1) as usize,
            timeout: seconds(self.timeout_seconds, 3_600),
            longest_silence: seconds(self.timeout_seconds, 600),
            retry_for: seconds(self.retry_seconds, 120),
            prices: self.known_prices(),
        })
    }

    fn base_url(
        &self,
        provider: Provider,
        region: &str,
        variables: Variables<'_>,
    ) -> Result<Url, ConfigError> {
        let written = self
            .base_url
            .clone()
            .or_else(|| variables(provider.base_url_variable()))
            .or_else(|| provider.usual_base_url(region))
            .ok_or(ConfigError::NoBaseUrl)?;
        let mut base = written.trim().trim_end_matches('/').to_owned();
        if provider == Provider::Ollama && !base.contains("://") {
            let port = if base.contains(':') { "" } else { ":11434" };
            base = format!("http://{base}{port}");
        }
        // These two take an address without the version, but are often given one with it.
        if matches!(provider, Provider::Anthropic | Provider::Ollama) {
            base = format!("{}/v1", base.trim_end_matches("/v1"));
        }
        Url::parse(&base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or(ConfigError::BaseUrl)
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
        if let Some(key) = variables(variable) {
            if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(ConfigError::BadKey);
            }
            return Ok(Auth::Key(key));
        }
        let no_key = ConfigError::NoKey(variable.to_owned());
        if self.api_key_env.is_some() {
            return Err(no_key);
        }
        match provider {
            Provider::Anthropic | Provider::OpenAi => Err(no_key),
            Provider::Ollama | Provider::OpenAiCompatible => Ok(Auth::None),
            Provider::Bedrock => match aws_credentials(variables) {
                Some(credentials) => Ok(Auth::SigV4 {
                    credentials,
                    region,
                }),
                None => Err(ConfigError::NoKey(format!(
                    "{variable}, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
                ))),
            },
        }
    }
}

fn aws_credentials(variables: Variables<'_>) -> Option<Credentials> {
    let id = variables("AWS_ACCESS_KEY_ID")?;
    let secret = variables("AWS_SECRET_ACCESS_KEY")?;
    let token = variables("AWS_SESSION_TOKEN");
    Some(Credentials::new(id, secret, token, None, "aicr"))
}

pub(crate) enum Auth {
    None,
    Key(String),
    SigV4 {
        credentials: Credentials,
        region: String,
    },
}

/// Not `Debug`, since it holds the key.
pub(crate) struct Connector {
    pub provider: Provider,
    pub model: String,
    /// What each wire format adds its path to.
    pub base_url: Url,
    pub auth: Auth,
    pub effort: Effort,
    pub context_tokens: usize,
    pub concurrency: usize,
    pub timeout: Duration,
    /// How long the server may send nothing.
    pub longest_silence: Duration,
    pub retry_for: Duration,
    pub prices: Option<Prices>,
}

impl Connector {
    /// The server's address, without the path and query that may hold a key.
    pub fn origin(&self) -> String {
        self.base_url.origin().ascii_serialization()
    }

    /// Whether the server is OpenAI's own, and not one that imitates it.
    pub fn is_at_openai(&self) -> bool {
        self.base_url
            .host_str()
            .is_some_and(|host| host.ends_with(".openai.com"))
    }

    /// The version in a name such as `gpt-5.6-sol`, as its major and minor numbers.
    pub fn gpt_version(&self) -> Option<[u32; 2]> {
        let version = self.model.strip_prefix("gpt-")?.split('-').next()?;
        let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
        Some([major.parse().ok()?, minor.parse().ok()?])
    }
}
