//! How to reach one server.

use std::{collections::BTreeMap, process::Stdio};

use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde::{Deserialize, Serialize};
use url::Url;

/// A connector as its owner writes it. It names its secrets and holds none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpSpec {
    /// A program and its arguments, for a server on standard input and output.
    pub command: Vec<String>,
    /// The variables that the program gets, beside `PATH` and `HOME`.
    pub env: Vec<String>,
    /// The address of a server over HTTP.
    #[schemars(with = "Option<String>")]
    pub url: Option<Url>,
    /// The variable that holds its bearer token.
    pub token_env: Option<String>,
    /// The tools that may be used. Unset, settings may name any, and get the read-only ones if they name none.
    pub tools: Option<Vec<String>>,
}

/// A connector with its secrets, and so not `Debug`.
#[derive(Clone)]
pub struct McpConnector {
    pub(crate) spec: McpSpec,
    variables: BTreeMap<String, String>,
}

pub(crate) type Session = RunningService<RoleClient, ()>;

impl McpConnector {
    pub fn new(spec: McpSpec, lookup: &dyn Fn(&str) -> Option<String>) -> Result<Self, String> {
        if spec.command.is_empty() == spec.url.is_none() {
            return Err("needs either `command` or `url`".to_owned());
        }
        let variable = |name: &String| {
            Ok((
                name.clone(),
                lookup(name).ok_or(format!("needs the variable {name}"))?,
            ))
        };
        let variables = spec
            .env
            .iter()
            .chain(&spec.token_env)
            .map(variable)
            .collect::<Result<_, String>>()?;
        Ok(Self { spec, variables })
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
            .envs(&self.variables)
            .kill_on_drop(true);
        // Not in the checkout, where `npx` or `python -m` would run the change's own code.
        command.current_dir("/");
        let (transport, _) = TokioChildProcess::builder(command)
            .stderr(Stdio::null())
            .spawn()?;
        Ok(().serve_with_lifecycle(transport, lifecycle).await?)
    }
}
