//! What the operator decides.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub struct Config {
    /// Where people and forges reach this service, with no slash at its end.
    pub base_url: String,
    /// What the reviewer calls itself.
    pub name: String,
    pub data_folder: PathBuf,
    /// Where this node keeps its mirrors.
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
