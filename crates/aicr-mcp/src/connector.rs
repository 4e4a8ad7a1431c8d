//! How to reach one server.

use std::{collections::BTreeMap, process::Stdio, sync::Arc};

use aicr_http::Redaction;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use url::Url;

use crate::{McpSpec, redaction};

/// A connector with its secrets, and so not `Debug`.
#[derive(Clone)]
pub struct McpConnector {
    pub(crate) spec: McpSpec,
    variables: Arc<BTreeMap<String, String>>,
    pub(crate) redaction: Arc<Redaction>,
}

pub(crate) type Session = RunningService<RoleClient, ()>;
pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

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

    pub(crate) async fn open(&self) -> Result<Session, AnyError> {
        match &self.spec.url {
            Some(url) => self.connect_to(url).await,
            None => self.start_program().await,
        }
    }

    async fn connect_to(&self, url: &Url) -> Result<Session, AnyError> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        if let Some(name) = &self.spec.token_env
            && let Some(token) = self.variables.get(name)
        {
            config = config.auth_header(token);
        }
        let transport =
            StreamableHttpClientTransport::with_client(aicr_http::client_for(url)?, config);
        Ok(().serve_with_lifecycle(transport, either_protocol()).await?)
    }

    async fn start_program(&self) -> Result<Session, AnyError> {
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
        Ok(().serve_with_lifecycle(transport, either_protocol()).await?)
    }
}

/// The stateless protocol, or else the older one.
fn either_protocol() -> ClientLifecycleMode {
    ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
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
