//! What Prometheus scrapes. No label names an account or a repository.

use std::time::Duration;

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
    pub(crate) running: Gauge,
    jobs: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let requests = Family::<_, _, fn() -> Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.001, 4.0, 8))
        });
        let (runs, tokens, running, jobs) = Default::default();
        let mut metrics = Self {
            registry: Registry::with_prefix("aicr"),
            requests,
            runs,
            tokens,
            running,
            jobs,
        };
        metrics.registry.register(
            "request_seconds",
            "Requests by route and status",
            metrics.requests.clone(),
        );
        metrics.registry.register(
            "runs",
            "Review runs on this node by how they ended",
            metrics.runs.clone(),
        );
        metrics.registry.register(
            "tokens",
            "Model tokens spent by this node",
            metrics.tokens.clone(),
        );
        metrics.registry.register(
            "jobs_running",
            "Jobs that this node works on",
            metrics.running.clone(),
        );
        metrics.registry.register(
            "jobs",
            "Jobs of all nodes, waiting or running",
            metrics.jobs.clone(),
        );
        metrics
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
}

impl Metrics {
    pub(crate) async fn text(&self, store: &aicr_store::Store) -> Result<String> {
        let (jobs, mut text) = (store.read().await?.count_jobs().await?, String::new());
        self.jobs.set(jobs);
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .map_err(|error| Error::Internal(error.to_string()))?;
        Ok(text)
    }
}
