//! The options of `aicr serve`.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use aicr_model::{ConfigError, ConnectorSpec, Model};
use aicr_service::Config;
use aicr_web::Oidc;
use anyhow::{Result, ensure};
use clap::value_parser;
use url::Url;

use super::data::Data;
use crate::config::variable;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen
    #[arg(
        long,
        value_name = "ADDR",
        env = "AICR_LISTEN",
        default_value = "127.0.0.1:8400"
    )]
    pub(super) listen: String,
    #[command(flatten)]
    pub(super) data: Data,
    /// A PostgreSQL database, which several nodes can share [default: SQLite in the data folder]
    #[arg(
        long,
        value_name = "URL",
        env = "AICR_DATABASE_URL",
        hide_env_values = true
    )]
    pub(super) database_url: Option<String>,
    /// Where people and forges reach the service [default: the listening address]
    #[arg(long, value_name = "URL", env = "AICR_PUBLIC_URL")]
    base_url: Option<Url>,
    /// What the reviewer calls itself
    #[arg(long, default_value = "AI Code Review")]
    name: String,
    /// The most tokens that an account spends in a day
    #[arg(long, value_name = "TOKENS", default_value_t = 100_000_000)]
    account_budget: u64,
    /// The most tokens that one author's pull requests spend in a day
    #[arg(long, value_name = "TOKENS", default_value_t = 20_000_000)]
    author_budget: u64,
    /// How many requests other than reads one key may make in a minute, on this node
    #[arg(
        long,
        value_name = "N",
        default_value_t = 6_000,
        value_parser = value_parser!(u32).range(1..)
    )]
    writes_a_minute: u32,
    /// How many reviews this node runs at once
    #[arg(long, value_name = "N", default_value_t = 256)]
    max_reviews: usize,
    /// How long runs are kept
    #[arg(long, value_name = "DAYS", default_value_t = 90)]
    retention_days: u32,
    /// How often each repository is checked for pushes whose webhook never came
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 900,
        value_parser = value_parser!(u64).range(1..1 << 32)
    )]
    sweep_seconds: u64,
    /// How long a silent node keeps its reviews before another takes them over
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 30,
        value_parser = value_parser!(u64).range(1..=3_600)
    )]
    lease_seconds: u64,
    /// An OpenID Connect provider to sign in through; its secret is taken from
    /// AICR_OIDC_CLIENT_SECRET
    #[arg(
        long,
        value_name = "URL",
        env = "AICR_OIDC_ISSUER",
        requires = "oidc_client_id"
    )]
    oidc_issuer: Option<Url>,
    /// Our id at that provider
    #[arg(
        long,
        value_name = "ID",
        env = "AICR_OIDC_CLIENT_ID",
        requires = "oidc_issuer"
    )]
    oidc_client_id: Option<String>,
    /// The least level that is logged; `debug` has every request
    #[arg(long, value_name = "LEVEL", env = "AICR_LOG", default_value = "info")]
    pub(super) log: tracing::Level,
}

impl Args {
    pub(super) fn base_url(&self, listening_on: SocketAddr) -> Result<Url> {
        let url = match &self.base_url {
            Some(url) => url.clone(),
            None => format!("http://{listening_on}").parse()?,
        };
        ensure!(
            url.path() == "/" && url.origin().is_tuple(),
            "`--base-url` is a scheme and a host, with no path"
        );
        Ok(url)
    }

    pub(super) fn oidc(&self) -> Result<Option<Oidc>> {
        let (Some(issuer), Some(client_id)) = (&self.oidc_issuer, &self.oidc_client_id) else {
            return Ok(None);
        };
        let secret = variable("AICR_OIDC_CLIENT_SECRET");
        let oidc = Oidc::new(issuer.clone(), client_id.clone(), secret);
        Ok(Some(oidc.map_err(anyhow::Error::msg)?))
    }

    pub(super) fn config(&self, base_url: &Url, data: &Path) -> Config {
        Config {
            base_url: base_url.origin().ascii_serialization(),
            name: self.name.clone(),
            data_folder: data.to_owned(),
            mirrors: data.join("mirrors"),
            default_model: default_model(),
            account_tokens_a_day: self.account_budget,
            author_tokens_a_day: self.author_budget,
            writes_a_minute: self.writes_a_minute,
            max_reviews: self.max_reviews,
            lease: Duration::from_secs(self.lease_seconds),
            sweep_every: Duration::from_secs(self.sweep_seconds),
            retention_days: self.retention_days,
        }
    }
}

/// The model that the environment names, or why there is none.
fn default_model() -> Result<Arc<Model>, String> {
    let spec = ConnectorSpec::from_variables(&variable);
    match spec.and_then(|spec| Model::new(&spec, &variable)) {
        Ok(model) => Ok(Arc::new(model)),
        Err(ConfigError::NoModel) => {
            Err("no model is configured; add a model connector named `default`".to_owned())
        }
        Err(error) => Err(error.to_string()),
    }
}
