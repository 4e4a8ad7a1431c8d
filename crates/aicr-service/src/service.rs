//! Puts the service together from its parts.

use std::sync::Arc;

use aicr_store::Store;

use crate::audit::Audit;
use crate::backtests::Backtests;
use crate::config::Config;
use crate::connectors::Connectors;
use crate::error::Result;
use crate::forge_repo::ForgeRepos;
use crate::health::Health;
use crate::identity::Identity;
use crate::insights::Insights;
use crate::merges::Merges;
use crate::metrics::Metrics;
use crate::queue::Queue;
use crate::record::Observer;
use crate::repositories::Repositories;
use crate::reviews::Reviews;
use crate::settings::Settings;
use crate::slots::GitSlots;
use crate::spending::Spending;
use crate::troubles::Troubles;
use crate::tunings::Tunings;
use crate::upgrade;
use crate::vault::Vault;
use crate::webhooks::Webhooks;
use crate::worker::Worker;

pub struct Service {
    pub identity: Identity,
    pub connectors: Connectors,
    pub settings: Settings,
    pub repositories: Repositories,
    pub troubles: Troubles,
    pub reviews: Reviews,
    pub webhooks: Webhooks,
    pub backtests: Backtests,
    pub insights: Insights,
    pub merges: Merges,
    pub tunings: Tunings,
    pub audit: Audit,
    pub health: Health,
    pub worker: Arc<Worker>,
    pub config: Arc<Config>,
    pub vault: Vault,
    pub metrics: Arc<Metrics>,
    store: Store,
}

impl Service {
    /// Upgrades the database first, if it is of an older format.
    pub async fn new(store: Store, vault: Vault, config: Config) -> Result<Arc<Self>> {
        upgrade::run(&store, &vault, &config.base_url).await?;

        let config = Arc::new(config);
        let metrics = Arc::new(Metrics::default());
        let git_slots = Arc::new(GitSlots::default());
        let queue = Queue::new(store.clone());
        let identity = Identity::new(store.clone(), config.writes_a_minute);
        let connectors = Connectors::new(store.clone(), vault.clone(), &config);
        let settings = Settings::new(store.clone());
        let spending = Spending::new(store.clone(), metrics.clone(), &config);
        let forge_repos = ForgeRepos {
            store: store.clone(),
            connectors: connectors.clone(),
            mirrors: config.mirrors.clone(),
        };
        let observer = Observer {
            store: store.clone(),
            settings: settings.clone(),
            queue: queue.clone(),
            git_slots: git_slots.clone(),
        };
        let troubles = Troubles {
            store: store.clone(),
            identity: identity.clone(),
            connectors: connectors.clone(),
            settings: settings.clone(),
            forge_repos: forge_repos.clone(),
            base_url: config.base_url.clone(),
        };
        let reviews = Reviews {
            store: store.clone(),
            queue: queue.clone(),
            forge_repos: forge_repos.clone(),
            observer: observer.clone(),
        };
        let webhooks = Webhooks {
            store: store.clone(),
            vault: vault.clone(),
            queue: queue.clone(),
            connectors: connectors.clone(),
        };
        let repositories = Repositories {
            troubles: troubles.clone(),
            store: store.clone(),
            vault: vault.clone(),
            connectors: connectors.clone(),
            settings: settings.clone(),
            forge_repos: forge_repos.clone(),
            git_slots: git_slots.clone(),
            base_url: config.base_url.clone(),
            sweep_every: config.sweep_every,
        };
        let backtests = Backtests {
            store: store.clone(),
            connectors: connectors.clone(),
            settings: settings.clone(),
            forge_repos: forge_repos.clone(),
            spending: spending.clone(),
        };
        let insights = Insights {
            store: store.clone(),
            settings: settings.clone(),
            retention_days: config.retention_days,
        };
        let tunings = Tunings {
            store: store.clone(),
            connectors: connectors.clone(),
            settings: settings.clone(),
            insights: insights.clone(),
            spending: spending.clone(),
        };
        let worker = Worker {
            store: store.clone(),
            config: config.clone(),
            metrics: metrics.clone(),
            queue,
            identity: identity.clone(),
            connectors: connectors.clone(),
            settings: settings.clone(),
            forge_repos,
            spending,
            observer,
            git_slots,
        };
        Ok(Arc::new(Self {
            identity,
            connectors,
            settings,
            repositories,
            troubles,
            reviews,
            webhooks,
            backtests,
            insights,
            merges: Merges {
                store: store.clone(),
            },
            tunings,
            audit: Audit::new(store.clone()),
            health: Health::new(store.clone(), config.data_folder.clone()),
            worker: Arc::new(worker),
            config,
            vault,
            metrics,
            store,
        }))
    }

    pub async fn metrics_text(&self) -> Result<String> {
        self.metrics.text(&self.store).await
    }
}
