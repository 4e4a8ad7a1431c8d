//! The user's own configuration: connectors and the cache. A settings file can name a connector
//! and never define one, so a repository cannot send a key elsewhere.

use std::collections::BTreeMap;
use std::path::PathBuf;

use aicr_agent::{Cache, Connectors, Standing};
use aicr_inherit::Effective;
use aicr_mcp::{McpConnector, McpSpec, Server};
use aicr_model::{ConnectorSpec, Model};
use anyhow::Result;
use serde::Deserialize;

use crate::settings::read_text;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    models: BTreeMap<String, ConnectorSpec>,
    mcp: BTreeMap<String, McpSpec>,
}

impl Config {
    /// An error gives the line's number and not its text, which may hold a key.
    fn read(path: &std::path::Path) -> Result<Self> {
        let text = read_text(path)?;
        toml::from_str(&text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = text.bytes().take(start).filter(|b| *b == b'\n').count() + 1;
            anyhow::anyhow!("in {}, line {line}: {}", path.display(), error.message())
        })
    }
}

/// The connectors that some settings call for, or why they cannot be had.
pub struct Wiring {
    pub model: Result<Model, String>,
    pub mcp_servers: Result<Vec<Server>, String>,
}

impl Wiring {
    pub fn new(effective: &Effective) -> Result<Self> {
        let given = variable("AICR_CONFIG").map(PathBuf::from);
        let usual = folder("XDG_CONFIG_HOME", ".config")
            .map(|folder| folder.join("config.toml"))
            .filter(|path| path.exists());
        let config = match given.or(usual) {
            Some(path) => Config::read(&path)?,
            None => Config::default(),
        };
        let missing = |table, name| {
            let file = variable("AICR_CONFIG").unwrap_or("~/.config/aicr/config.toml".into());
            format!("there is no connector `{name}`; define [{table}.{name:?}] in {file}")
        };
        let spec = match &effective.connector_path {
            Some(name) => config
                .models
                .get(name.trim())
                .cloned()
                .ok_or_else(|| missing("models", name.trim())),
            None => ConnectorSpec::from_variables(&variable).map_err(|error| error.to_string()),
        };
        let servers = effective.mcp_servers.iter().map(|(name, entry)| {
            let path = entry.connector_path.trim();
            let spec = config.mcp.get(path).ok_or_else(|| missing("mcp", path))?;
            let connector = McpConnector::new(spec.clone(), &variable)
                .map_err(|problem| format!("the connector `{path}` {problem}"))?;
            Ok(Server {
                name: name.to_string(),
                connector,
                tools: entry.tools.iter().map(ToString::to_string).collect(),
            })
        });
        let model =
            spec.and_then(|spec| Model::new(&spec, &variable).map_err(|error| error.to_string()));
        Ok(Self {
            model,
            mcp_servers: servers.collect(),
        })
    }

    pub fn connectors(&self) -> Result<Connectors<'_>, String> {
        Ok(Connectors {
            model: self.model.as_ref()?,
            mcp_servers: self.mcp_servers.clone()?,
        })
    }

    /// How many reviews to run side by side, given that each makes several calls at once.
    pub fn reviews_at_once(&self) -> usize {
        self.model
            .as_ref()
            .map_or(4, |model| model.concurrency().div_ceil(4))
    }
}

/// What a run may spend, and reuse.
#[derive(clap::Args)]
pub struct Spending {
    /// Neither reuse nor store judgements
    #[arg(long)]
    no_cache: bool,
    /// The most tokens to spend [default: 500,000 plus 15 times the estimate]
    #[arg(long, value_name = "TOKENS", env = "AICR_BUDGET")]
    pub budget: Option<u64>,
}

impl Spending {
    pub fn cache(&self) -> Option<Cache> {
        cache_folder().filter(|_| !self.no_cache).map(Cache::new)
    }

    /// The findings that stood after the last review of the change called `name`.
    pub async fn standing(&self, name: &str) -> Result<Standing> {
        match self.cache() {
            Some(cache) => Ok(cache.standing(name).await?),
            None => Ok(Standing::default()),
        }
    }

    pub async fn keep_standing(&self, name: &str, standing: &Standing) {
        if let Some(cache) = self.cache() {
            // If the cache cannot be written, the review already says so.
            let _ = cache.keep_standing(name, standing).await;
        }
    }
}

pub fn cache_folder() -> Option<PathBuf> {
    variable("AICR_CACHE_DIR")
        .map(PathBuf::from)
        .or_else(|| folder("XDG_CACHE_HOME", ".cache"))
}

/// CI systems set a secret that is missing to empty text, so that counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn folder(xdg_variable: &str, under_home: &str) -> Option<PathBuf> {
    let base = variable(xdg_variable)
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(under_home)))?;
    Some(base.join("aicr"))
}
