//! The service's use cases, each with its permission check, and the worker that runs reviews.
//! The API and the pages are two ways in to the same methods.

mod audit;
mod auth;
mod backtest;
mod bypass;
mod connectors;
mod error;
mod insights;
mod judgements;
mod keys;
mod metrics;
mod onboarding;
mod paging;
mod people;
mod pull_list;
mod pulls;
mod rate;
mod record;
mod reports;
mod repositories;
mod rerun;
pub mod schema;
mod settings;
mod slots;
mod vault;
mod webhooks;
mod wiring;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aicr_settings::{RepoPath, Scope};
use aicr_store::Store;
use tokio::sync::Notify;

pub use aicr_access::{Grant, Permission};
pub use aicr_model::Effort;
pub use audit::*;
pub use auth::{Actor, Identity};
pub use backtest::*;
pub use bypass::*;
pub use connectors::*;
pub use error::{Error, invalid};
pub use insights::*;
pub use keys::*;
pub use metrics::Metrics;
pub use onboarding::*;
pub use paging::{Page, RepoQuery, ScopeQuery, SpaceQuery};
pub use people::*;
pub use pull_list::*;
pub use pulls::*;
pub use record::{Excerpt, ExcerptLine, Record};
pub use repositories::*;
pub use settings::*;
pub use vault::{Vault, random_token};

pub type Result<T> = std::result::Result<T, Error>;

const DAY: i64 = 24 * 3_600 * 1_000;

pub struct Config {
    /// Where people and forges reach this service, with no slash at its end.
    pub base_url: String,
    /// What the reviewer calls itself.
    pub name: String,
    pub mirrors: PathBuf,
    /// The model for settings that name none, in spaces with no `default` connector.
    pub default_model: std::result::Result<Arc<aicr_model::Model>, String>,
    pub account_tokens_a_day: u64,
    pub author_tokens_a_day: u64,
    /// How often one key may write through this node.
    pub writes_a_minute: u32,
    /// How many reviews this node runs at once.
    pub max_reviews: usize,
    /// How long a silent node keeps its jobs. Waits before a retry grow from a sixth of it.
    pub lease: Duration,
    pub sweep_every: Duration,
    pub retention_days: u32,
}

pub struct Service {
    store: Store,
    pub config: Config,
    pub vault: Vault,
    pub metrics: Metrics,
    /// Tells this node's worker that there is a job.
    wake: Notify,
    /// Bounds the git processes, however many reviews wait for a model.
    git_slots: slots::GitSlots,
    /// Pull requests can share a commit, and forges have no atomic update of its checks.
    commit_slots: slots::Slots<1>,
    writes: rate::Writes,
    parsed: settings::Parsed,
    clients: wiring::Clients,
}

impl Service {
    pub async fn new(store: Store, vault: Vault, config: Config) -> Result<Arc<Self>> {
        let mut db = store.write().await?;
        if db.fix_value("secret key", vault.fingerprint()).await? != vault.fingerprint() {
            return Err(Error::Internal(
                "this database's secrets were sealed with another key; set AICR_SECRET_KEY to that one"
                    .into(),
            ));
        }
        db.commit().await?;
        let (metrics, wake, git_slots, commit_slots, writes, parsed, clients) = Default::default();
        Ok(Arc::new(Self {
            store,
            config,
            vault,
            metrics,
            wake,
            git_slots,
            commit_slots,
            writes,
            parsed,
            clients,
        }))
    }

    pub async fn check_ready(&self) -> Result<()> {
        Ok(self.store.read().await?.ping().await?)
    }

    /// The stable address of a pull request's results.
    pub fn results_url(&self, repo: &RepoPath, number: u64) -> String {
        format!("{}{}", self.config.base_url, results_path(repo, number))
    }
}

pub fn results_path(repo: &RepoPath, number: u64) -> String {
    format!("/results/{number}?repo_path={}", encode(repo.as_str()))
}

/// Text as a value in a URL's query, with its slashes left readable.
pub fn encode(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes())
        .collect::<String>()
        .replace("%2F", "/")
}

/// Unix milliseconds.
pub fn now() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

fn millis(duration: Duration) -> i64 {
    signed(duration.as_millis())
}

/// Numbers as the store keeps them.
fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// A path as the store compares it.
fn key(path: impl std::fmt::Display) -> String {
    path.to_string().to_ascii_lowercase()
}

/// The spaces whose settings, grants and connectors hold for `scope`.
fn spaces_over(scope: &Scope) -> Vec<String> {
    let own = matches!(scope, Scope::Space(_)).then(|| scope.space());
    scope.ancestors().chain(own).map(key).collect()
}
