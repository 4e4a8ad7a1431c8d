//! What Prometheus scrapes. No label names an account or a repository.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use aicr_store::Store;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::Registry;

use crate::error::{Error, Result};

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Histogram, fn() -> Histogram>,
    runs: Family<Labels, Counter>,
    pub(crate) tokens: Counter,
    pub(crate) dollars: Counter<f64, AtomicU64>,
    pub(crate) running: Gauge,
    jobs: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let requests: Family<_, _, fn() -> Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 8)));
        let runs = Family::default();
        let tokens = Counter::default();
        let dollars = Counter::default();
        let running = Gauge::default();
        let jobs = Gauge::default();

        let mut registry = Registry::with_prefix("aicr");
        registry.register(
            "request_seconds",
            "Requests by route and status",
            requests.clone(),
        );
        registry.register(
            "runs",
            "Review runs on this node by how they ended",
            runs.clone(),
        );
        registry.register("tokens", "Model tokens spent by this node", tokens.clone());
        registry.register(
            "cost_usd",
            "What those tokens cost, where the model has prices",
            dollars.clone(),
        );
        registry.register(
            "jobs_running",
            "Jobs that this node works on",
            running.clone(),
        );
        registry.register(
            "jobs",
            "Jobs of all nodes, waiting or running",
            jobs.clone(),
        );
        Self {
            registry,
            requests,
            runs,
            tokens,
            dollars,
            running,
            jobs,
        }
    }
}

impl Metrics {
    pub fn count_request(&self, route: &str, status: u16, took: Duration) {
        self.requests
            .get_or_create(&vec![
                ("route", route.to_owned()),
                ("status", status.to_string()),
            ])
            .observe(took.as_secs_f64());
    }

    pub(crate) fn count_run(&self, state: &str) {
        self.runs
            .get_or_create(&vec![("state", state.to_owned())])
            .inc();
    }

    /// In the OpenMetrics format.
    pub(crate) async fn text(&self, store: &Store) -> Result<String> {
        self.jobs.set(store.read().await?.count_jobs().await?);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .map_err(|error| Error::Internal(error.to_string()))?;
        Ok(text)
    }
}
