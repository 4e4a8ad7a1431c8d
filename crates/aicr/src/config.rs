//! The user's own configuration: connectors and the cache. A settings file can name a connector
//! and never define one, so a repository cannot send a key elsewhere.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aicr_agent::{Cache, ConnectorSource, Standing, Wiring};
use aicr_inherit::Effective;
use aicr_mcp::{McpConnector, McpSpec};
use aicr_model::{ConfigError, ConnectorSpec, Model};
use anyhow::Result;
use serde::Deserialize;

use crate::settings::read_text;

/// The user's connectors that `effective` calls for.
pub fn wire(effective: &Effective) -> Result<Wiring> {
    Ok(Wiring::new(effective, &Config::load()?))
}

/// The model that `effective` calls for, whether or not it has its key. `None` if none is set up.
pub fn model_spec(effective: &Effective) -> Result<Option<ConnectorSpec>> {
    match &effective.connector_path {
        Some(name) => Ok(Config::load()?.models.remove(name.trim())),
        None => match ConnectorSpec::from_variables(&variable) {
            Err(ConfigError::NoModel) => Ok(None),
            spec => Ok(Some(spec?)),
        },
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    models: BTreeMap<String, ConnectorSpec>,
    mcp: BTreeMap<String, McpSpec>,
}

impl Config {
    /// A file that `AICR_CONFIG` names must exist, and the usual one need not.
    fn load() -> Result<Self> {
        if let Some(given) = variable("AICR_CONFIG") {
            return Self::read(Path::new(&given));
        }
        let usual = folder("XDG_CONFIG_HOME", ".config").map(|folder| folder.join("config.toml"));
        match usual {
            Some(path) if path.exists() => Self::read(&path),
            _ => Ok(Self::default()),
        }
    }

    /// An error gives the line's number and not its text, which may hold a key.
    fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        toml::from_str(&text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = text.bytes().take(start).filter(|b| *b == b'\n').count() + 1;
            anyhow::anyhow!("in {}, line {line}: {}", path.display(), error.message())
        })
    }
}

impl ConnectorSource for Config {
    fn default_model(&self) -> Result<Arc<Model>, String> {
        let spec = ConnectorSpec::from_variables(&variable).map_err(|error| error.to_string())?;
        connect_model(&spec)
    }

    fn model(&self, name: &str) -> Result<Arc<Model>, String> {
        let spec = self.models.get(name);
        connect_model(spec.ok_or_else(|| not_defined("models", name))?)
    }

    fn mcp_connector(&self, name: &str) -> Result<McpConnector, String> {
        let spec = self.mcp.get(name).ok_or_else(|| not_defined("mcp", name))?;
        McpConnector::new(spec.clone(), &variable)
            .map_err(|problem| format!("the connector `{name}` {problem}"))
    }
}

fn connect_model(spec: &ConnectorSpec) -> Result<Arc<Model>, String> {
    let model = Model::new(spec, &variable).map_err(|error| error.to_string())?;
    Ok(Arc::new(model))
}

fn not_defined(table: &str, name: &str) -> String {
    let file = variable("AICR_CONFIG").unwrap_or("~/.config/aicr/config.toml".into());
    format!("there is no connector `{name}`; define [{table}.{name:?}] in {file}")
}

/// What a run may spend, and reuse.
#[derive(clap::Args)]
pub struct Spending {
    /// Neither reuse nor store judgements
    #[arg(long)]
    no_cache: bool,
    /// The most tokens to spend [default: 500,000 plus 15 times the first prompts]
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
