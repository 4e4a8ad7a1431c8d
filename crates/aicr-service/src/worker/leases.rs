//! Leases jobs and runs them side by side. A worker that cannot renew a lease stops its work.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use aicr_store::{Job, Lease, RepoId};
use tokio::sync::watch;
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, timeout};
use tracing::Instrument;

use super::assignment::Assignment;
use super::context::Worker;
use super::job::serve;
use super::slots::{ReviewSlot, ReviewSlots};
use crate::clock::{millis, now};
use crate::error::Result;
use crate::vault::random_token;

/// A long queue must not hold up the renewals.
const JOBS_AT_A_TIME: usize = 8;

struct Leases {
    worker: Arc<Worker>,
    /// The name under which this node holds them.
    node: String,
    slots: ReviewSlots,
    tasks: JoinSet<()>,
    held: HashMap<task::Id, Held>,
    /// Also true after a lease that we may have got without hearing of it.
    may_hold_any: bool,
}

struct Held {
    lease: Lease,
    repo_id: RepoId,
    task: AbortHandle,
    /// Tells the task of each new request for its job.
    generation: watch::Sender<i64>,
    valid_until: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    TakingJobs,
    /// It ends once the last job has.
    Draining,
}

impl Worker {
    /// Works until `stop`, then gives running jobs `grace` to end, and hands back the rest.
    pub async fn work(
        self: Arc<Self>,
        stop: impl Future<Output = ()>,
        grace: Duration,
    ) -> Result<()> {
        let mut leases = Leases {
            worker: self.clone(),
            node: random_token()?,
            slots: ReviewSlots::new(self.config.max_reviews),
            tasks: JoinSet::new(),
            held: HashMap::new(),
            may_hold_any: false,
        };
        tokio::select! {
            () = stop => {}
            () = leases.run(Mode::TakingJobs) => {}
            () = self.keep_sweeping() => {}
            () = self.keep_expiring() => {}
        }
        let _ = timeout(grace, leases.run(Mode::Draining)).await;
        leases.tasks.shutdown().await;
        leases.held.clear();
        leases.renew().await
    }
}

impl Leases {
    async fn run(&mut self, mode: Mode) {
        let worker = self.worker.clone();
        let lease = worker.config.lease;
        let mut ticks = tokio::time::interval((lease / 6).min(Duration::from_millis(500)));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while mode == Mode::TakingJobs || !self.tasks.is_empty() {
            let is_tick = tokio::select! {
                _ = ticks.tick() => true,
                () = worker.queue.wake.notified() => false,
                Some(ended) = self.tasks.join_next_with_id() => {
                    self.held.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                    false
                }
            };
            if let Ok(Err(error)) = timeout(lease / 2, self.step(mode, is_tick)).await {
                tracing::warn!(%error, "the queue could not be reached");
            }
            for held in self.held.values() {
                if held.valid_until <= Instant::now() {
                    held.task.abort();
                }
            }
            worker.metrics.running.set(self.held.len() as i64);
        }
    }

    async fn step(&mut self, mode: Mode, is_tick: bool) -> Result<()> {
        if is_tick && self.may_hold_any {
            self.renew().await?;
            self.may_hold_any = !self.held.is_empty();
        }
        for _ in 0..JOBS_AT_A_TIME {
            let has_room = mode == Mode::TakingJobs && self.held.len() < self.slots.max_jobs();
            if !has_room || !self.lease_next().await? {
                return Ok(());
            }
        }
        self.worker.queue.wake.notify_one();
        Ok(())
    }

    /// False if there is no job to be had.
    async fn lease_next(&mut self) -> Result<bool> {
        let Worker { store, config, .. } = &*self.worker;
        let capacity = self.slots.capacity(self.held.values().map(|it| it.repo_id));
        let Some(due) = store.read().await?.next_job(now(), &capacity).await? else {
            return Ok(false);
        };
        // Taken now, so that a job which has waited is not overtaken by a new one.
        let slot = due.needs_slot.then(|| self.slots.try_take(due.repo_id));

        self.may_hold_any = true;
        let valid_until = Instant::now() + config.lease;
        let mut db = store.write().await?;
        let until = now() + millis(config.lease);
        let job = db.lease_job(due.id, &self.node, now(), until).await?;
        db.commit().await?;
        if let Some(job) = job {
            self.start(job, slot.flatten(), valid_until);
        }
        Ok(true)
    }

    fn start(&mut self, job: Job, slot: Option<ReviewSlot>, valid_until: Instant) {
        let Job { lease, repo_id, .. } = job;
        let (generation, requests) = watch::channel(job.generation);
        let span = tracing::info_span!("job", repo_id = repo_id.0, pull = job.task.number());
        let assignment = Assignment {
            job,
            requests,
            slots: self.slots.clone(),
            slot,
        };
        let work = serve(self.worker.clone(), assignment).instrument(span);
        let task = self.tasks.spawn(work);
        let held = Held {
            lease,
            repo_id,
            task,
            generation,
            valid_until,
        };
        self.held.insert(held.task.id(), held);
    }

    /// Renews the leases of running jobs, stops those whose lease is lost, and gives up any other.
    async fn renew(&mut self) -> Result<()> {
        let Worker { store, config, .. } = &*self.worker;
        let valid_until = Instant::now() + config.lease;
        let mut db = store.write().await?;
        let until = now() + millis(config.lease);
        let mut generations = HashMap::new();
        for job in db.renew_leases(&self.node, until).await? {
            if self.held.values().any(|held| held.lease == job.lease) {
                generations.insert(job.lease, job.generation);
            } else {
                db.abandon_job(job.lease).await?;
            }
        }
        db.commit().await?;

        for held in self.held.values_mut() {
            let Some(&generation) = generations.get(&held.lease) else {
                held.task.abort();
                continue;
            };
            held.valid_until = valid_until;
            if *held.generation.borrow() != generation {
                held.generation.send_replace(generation);
            }
        }
        Ok(())
    }
}
