//! The parts of the service that the worker uses.

use std::sync::Arc;

use aicr_store::Store;

use crate::config::Config;
use crate::connectors::Connectors;
use crate::forge_repo::ForgeRepos;
use crate::identity::Identity;
use crate::metrics::Metrics;
use crate::queue::Queue;
use crate::record::Observer;
use crate::settings::Settings;
use crate::slots::GitSlots;
use crate::spending::Spending;

pub struct Worker {
    pub(crate) store: Store,
    pub(crate) config: Arc<Config>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) queue: Queue,
    pub(crate) identity: Identity,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) observer: Observer,
    pub(crate) spending: Spending,
    pub(crate) git_slots: Arc<GitSlots>,
}
