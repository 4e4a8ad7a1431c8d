//! How to reach one server.

use std::{collections::BTreeMap, process::Stdio, sync::Arc};

use aicr_http::Redaction;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use url::Url;

use crate::redaction;

/// A connector as its owner writes it. Its address or arguments may hold a key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpSpec {
    /// A program and its arguments, for a server on standard input and output.
    #[serde(deserialize_with = "command")]
    pub command: Vec<String>,
    /// The variables that the program gets, beside `PATH` and `HOME`.
    #[serde(deserialize_with = "variable_names")]
    pub env: Vec<String>,
    /// The address of a server over HTTP.
    #[schemars(with = "Option<String>")]
    #[serde(deserialize_with = "address")]
    pub url: Option<Url>,
    /// The variable that holds its bearer token.
    pub token_env: Option<String>,
    /// The tools that may be used. Unset, settings may name any, and get the read-only ones if they name none.
    pub tools: Option<Vec<String>>,
}

impl McpSpec {
    /// The program alone, also where its arguments were written on the same line.
    pub fn program(&self) -> Option<&str> {
        self.command.first()?.split_whitespace().next()
    }
}

// The usual messages for these fields would quote the value.

fn command<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(input)
        .map_err(|_| Error::custom("`command` is a list of a program and its arguments"))
}

fn variable_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(input).map_err(|_| Error::custom("`env` is a list of names of variables"))
}

fn address<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    Option::deserialize(input)
        .map_err(|_| Error::custom("`url` is an address such as https://mcp.example.com/mcp"))
}

/// A connector with its secrets, and so not `Debug`.
#[derive(Clone)]
pub struct McpConnector {
    pub(crate) spec: McpSpec,
    variables: Arc<BTreeMap<String, String>>,
    pub(crate) redaction: Arc<Redaction>,
}

pub(crate) type Session = RunningService<RoleClient, ()>;

impl McpConnector {
    pub fn new(spec: McpSpec, lookup: &dyn Fn(&str) -> Option<String>) -> Result<Self, String> {
        if spec.command.is_empty() == spec.url.is_none() {
            return Err("needs either `command` or `url`".to_owned());
        }
        let mut variables = BTreeMap::new();
        for name in spec.env.iter().chain(&spec.token_env) {
            let value = lookup(name).ok_or_else(|| missing_variable(name))?;
            variables.insert(name.clone(), value);
        }
        Ok(Self {
            redaction: Arc::new(redaction::of(&spec, &variables)),
            spec,
            variables: Arc::new(variables),
        })
    }

    pub fn spec(&self) -> &McpSpec {
        &self.spec
    }

    pub(crate) async fn open(&self) -> Result<Session, Box<dyn std::error::Error + Send + Sync>> {
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        if let Some(url) = &self.spec.url {
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            if let Some(token) = self
                .spec
                .token_env
                .as_ref()
                .and_then(|name| self.variables.get(name))
            {
                config = config.auth_header(token);
            }
            let transport =
                StreamableHttpClientTransport::with_client(aicr_http::client_for(url)?, config);
            return Ok(().serve_with_lifecycle(transport, lifecycle).await?);
        }
        let (program, args) = self.spec.command.split_first().ok_or("no command")?;
        let mut command = tokio::process::Command::new(program);
        let inherited = std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME");
        command
            .args(args)
            .env_clear()
            .envs(inherited)
            .envs(self.variables.iter())
            .kill_on_drop(true);
        // Not in the checkout, where `npx` or `python -m` would run the change's own code.
        command.current_dir("/");
        let (transport, _) = TokioChildProcess::builder(command)
            .stderr(Stdio::null())
            .spawn()?;
        Ok(().serve_with_lifecycle(transport, lifecycle).await?)
    }
}

/// What does not look like a variable's name may be its value, put there by mistake.
fn missing_variable(name: &str) -> String {
    let is_upper_case = name
        .chars()
        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let is_lower_case = name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    if is_upper_case || is_lower_case {
        format!("needs the variable {name}")
    } else {
        "needs a variable that is not set; `env` and `token_env` take names, not values".to_owned()
    }
}
