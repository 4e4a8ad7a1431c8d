//! Leases jobs and runs them side by side. A worker that cannot renew a lease stops its work.

mod commands;
mod job;
mod run;
mod upkeep;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use aicr_store::{Lease, Store};
use tokio::sync::watch;
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, timeout};
use tracing::Instrument;

use crate::clock::{millis, now};
use crate::config::Config;
use crate::connectors::Connectors;
use crate::error::Result;
use crate::forge_repo::ForgeRepos;
use crate::identity::Identity;
use crate::metrics::Metrics;
use crate::queue::Queue;
use crate::reviews::Reviews;
use crate::settings::Settings;
use crate::slots::GitSlots;
use crate::spending::Spending;
use crate::vault::random_token;

/// However many pull requests one repository has, it leaves room for the others.
const MAX_PER_REPO: usize = 16;

pub struct Worker {
    pub(crate) store: Store,
    pub(crate) config: Arc<Config>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) queue: Queue,
    pub(crate) identity: Identity,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) spending: Spending,
    pub(crate) reviews: Reviews,
    pub(crate) git_slots: Arc<GitSlots>,
}

struct Held {
    lease: Lease,
    task: AbortHandle,
    /// Tells the task of each new request for its pull request.
    generation: watch::Sender<i64>,
    valid_until: Instant,
}

struct Leases {
    service: Arc<Worker>,
    node: String,
    tasks: JoinSet<()>,
    held: HashMap<Id, Held>,
}

impl Worker {
    /// Works until `stop`, then gives running jobs `grace` to end, and hands back the rest.
    pub async fn work(
        self: Arc<Self>,
        stop: impl Future<Output = ()>,
        grace: Duration,
    ) -> Result<()> {
        let mut worker = Leases {
            service: self.clone(),
            node: random_token()?,
            tasks: JoinSet::new(),
            held: HashMap::new(),
        };
        tokio::select! {
            () = stop => {}
            () = worker.run(true) => {}
            () = self.keep_up() => {}
        }
        let _ = timeout(grace, worker.run(false)).await;
        worker.tasks.shutdown().await;
        worker.held.clear();
        worker.renew().await
    }
}

impl Leases {
    /// Without `takes_jobs`, it ends once it has none.
    async fn run(&mut self, takes_jobs: bool) {
        let (service, lease) = (self.service.clone(), self.service.config.lease);
        let mut tick = tokio::time::interval((lease / 6).min(Duration::from_millis(500)));
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut may_hold_leases = false;
        while takes_jobs || !self.tasks.is_empty() {
            let is_tick = tokio::select! {
                _ = tick.tick() => true,
                () = service.queue.wake.notified() => false,
                Some(ended) = self.tasks.join_next_with_id() => {
                    self.held.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                    false
                }
            };
            let step = async {
                if is_tick && may_hold_leases {
                    self.renew().await?;
                    may_hold_leases = !self.held.is_empty();
                }
                // A bounded number at a time, so that a long queue does not hold up the renewals.
                for _ in 0..8 {
                    if !takes_jobs
                        || self.held.len() >= service.config.max_reviews
                        || !self.lease_next(&mut may_hold_leases).await?
                    {
                        return Ok(());
                    }
                }
                service.queue.wake.notify_one();
                Result::Ok(())
            };
            if let Ok(Err(error)) = timeout(lease / 2, step).await {
                tracing::warn!(%error, "the queue could not be reached");
            }
            self.held
                .values()
                .filter(|held| held.valid_until <= Instant::now())
                .for_each(|held| held.task.abort());
            service.metrics.running.set(self.held.len() as i64);
        }
    }

    /// False if there is no job to be had.
    async fn lease_next(&mut self, may_hold_leases: &mut bool) -> Result<bool> {
        let Worker { store, config, .. } = &*self.service;
        let most_per_repo = MAX_PER_REPO.min(config.max_reviews.div_ceil(2)) as i64;
        let Some(id) = store.read().await?.next_job(now(), most_per_repo).await? else {
            return Ok(false);
        };
        *may_hold_leases = true;
        let (valid_until, mut db) = (Instant::now() + config.lease, store.write().await?);
        let job = db
            .lease_job(id, &self.node, now(), now() + millis(config.lease))
            .await?;
        db.commit().await?;
        let Some(job) = job else { return Ok(true) };
        let (lease, (generation, requests)) = (
            Lease {
                id,
                lease: job.lease,
                generation: job.generation,
            },
            watch::channel(job.generation),
        );
        let span = tracing::info_span!("job", repo_id = job.repo_id.0, pull = job.number);
        let task = self
            .tasks
            .spawn(self.service.clone().serve(job, requests).instrument(span));
        self.held.insert(
            task.id(),
            Held {
                lease,
                task,
                generation,
                valid_until,
            },
        );
        Ok(true)
    }

    /// Renews the leases of running jobs, stops those whose lease is lost, and gives up any other.
    async fn renew(&mut self) -> Result<()> {
        let Worker { store, config, .. } = &*self.service;
        let (valid_until, mut db) = (Instant::now() + config.lease, store.write().await?);
        let renewed = db
            .renew_leases(&self.node, now() + millis(config.lease))
            .await?;
        let mut renewed: HashMap<_, _> = renewed
            .into_iter()
            .map(|lease| ((lease.id, lease.lease), lease.generation))
            .collect();
        let generations: Vec<_> = self
            .held
            .values()
            .map(|held| renewed.remove(&(held.lease.id, held.lease.lease)))
            .collect();
        for (id, lease) in renewed.into_keys() {
            db.abandon_job(id, lease).await?;
        }
        db.commit().await?;
        for (held, generation) in self.held.values_mut().zip(generations) {
            match generation {
                Some(generation) => {
                    held.valid_until = valid_until;
                    held.generation.send_if_modified(|known| {
                        std::mem::replace(known, generation) != generation
                    });
                }
                None => held.task.abort(),
            }
        }
        Ok(())
    }
}
