//! One review run, from the fact that it began to the fact of its results.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use aicr_agent::Progress;
use aicr_insights::Sketch;
use aicr_pull::Fetched;
use aicr_results::{Fact, Fingerprint, Request, Reviewed, Stage, Usage, View};
use aicr_store::{Db, Job, NewFact, RunId, RunState};
use tokio::sync::watch;

use super::commands::{AskAbout, Commands};
use super::context::Worker;
use super::judging::{Judged, Judging, unfinished};
use super::publish::Publication;
use crate::clock::now;
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::record::{Attachment, Record, Sighting, follow_precedents};

pub(super) struct Run<'a> {
    pub worker: &'a Worker,
    pub repo: &'a ForgeRepo,
    pub job: &'a Job,
    /// Changes with each new request for the job.
    pub requests: watch::Receiver<i64>,
    /// What is reviewed.
    pub seen: &'a Sighting,
    pub is_afresh: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ended {
    /// It has put results on the record.
    Stored,
    /// The record was not yet, or no longer, that of the change that was fetched.
    NotBegun,
    /// The pull request moved on. Its job has a newer request, and so comes round again at once.
    Aborted,
}

impl Run<'_> {
    pub async fn judge(self, fetched: Fetched) -> Result<Ended> {
        let Some((run_id, record)) = self.begin().await? else {
            return Ok(Ended::NotBegun);
        };
        let begun = self.seen.with_record(record);
        if !begun.record.row.is_published() {
            self.publication().publish(&begun).await?;
        }
        let earlier = self.earlier().await?;
        let (progress, progressed) = watch::channel(Progress::default());
        let judging = Judging {
            worker: self.worker,
            repo: self.repo,
            pull: &self.seen.pull,
            effective: &self.seen.effective,
            subject: &self.view().subject,
            is_afresh: self.is_afresh,
            budget: OnceLock::new(),
        };
        let judge = judging.judge(fetched, &earlier.standing, &progress);
        let judged = tokio::select! {
            judged = self.unless_it_moves(judge) => judged,
            never = self.keep_noting(run_id, progressed) => match never {},
        };
        match judged {
            None => self.abort(judging.usage_so_far()).await,
            Some(Ok(judged)) => self.store_review(run_id, judged).await,
            Some(Err(error @ Error::Store(_))) => Err(error),
            Some(Err(error)) => self.store_failure(run_id, &error).await,
        }
    }

    /// What it has spent was for all the criteria that the model judges.
    async fn abort(&self, usage: Usage) -> Result<Ended> {
        if usage.total() > 0 {
            let criteria = self.seen.effective.enabled_criteria();
            let ids: Vec<_> = criteria
                .filter(|it| it.pattern.is_none())
                .map(|it| it.id)
                .collect();
            let shares = usage.shares(ids.len());
            let charges: Vec<_> = ids.into_iter().zip(shares).collect();
            let mut db = self.worker.store.write().await?;
            let record = Record::lock(&mut db, self.seen.record.row.id).await?;
            record.charge(&mut db, &charges).await?;
            db.commit().await?;
        }
        Ok(Ended::Aborted)
    }

    /// Puts on the record that no review could be made, and why.
    pub async fn fail(self, error: &Error) -> Result<Ended> {
        match self.begin().await? {
            Some((run_id, _)) => self.store_failure(run_id, error).await,
            None => Ok(Ended::NotBegun),
        }
    }

    fn view(&self) -> &View {
        &self.seen.record.view
    }

    fn publication(&self) -> Publication<'_> {
        Publication::new(self.worker, self.repo, self.job)
    }

    /// From here on the record itself says that a review is due, whatever becomes of this node.
    async fn begin(&self) -> Result<Option<(RunId, Record)>> {
        let (mut db, mut record) = self.take_up_request().await?;
        if !self.seen.agrees_with(&record.row) {
            return Ok(None);
        }
        let lease = self.job.lease;
        let name = format!("aicr-{}-{}", lease.job_id, lease.serial);
        let run_id = db.start_run(&record.row, &name, now()).await?;
        let began = NewFact {
            body: Fact::Began {
                subject: record.row.subject.clone(),
                is_afresh: self.is_afresh,
            },
            run_id: Some(run_id),
            attachment: None,
        };
        record.add(&mut db, began).await?;
        record.stop_leaving_alone(&mut db).await?;
        db.commit().await?;
        Ok(Some((run_id, record)))
    }

    /// Locks the record, and notes that the job's request is served, since the record says from now
    /// on what is left to do. A worker that has lost its lease gets no further than this.
    async fn take_up_request(&self) -> Result<(Db, Record)> {
        let mut db = self.worker.store.write().await?;
        let record = Record::lock(&mut db, self.seen.record.row.id).await?;
        if !db.advance_job(self.job.lease, Request::Look).await? {
            return Err(Error::Conflict("another worker has taken the job".into()));
        }
        Ok((db, record))
    }

    /// What the last review left for this one. Judging afresh forgets the findings that stood.
    async fn earlier(&self) -> Result<Attachment> {
        if self.is_afresh {
            return Ok(Attachment::default());
        }
        let mut db = self.worker.store.read().await?;
        let record = &self.seen.record;
        let mut attachment = record.attachment(&mut db).await?;
        // Opening the same change again must not be another throw of the dice.
        if Fact::newest_review(record.facts()).is_none() {
            for json in db.attachments_by_same_author(record.row.id).await? {
                let other: Attachment = serde_json::from_str(&json)?;
                attachment.standing.watch_for(other.standing);
            }
        }
        Ok(attachment)
    }

    /// Attends to each request that comes while `work` runs. `None` if the pull request moves on.
    async fn unless_it_moves<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        let mut requests = self.requests.clone();
        loop {
            tokio::select! {
                done = &mut work => return Some(done),
                Ok(()) = requests.changed() => {}
            }
            // Attending is never cut short, or one of its writes could land after our results.
            let mut attending = pin!(self.attend());
            tokio::select! {
                done = &mut work => {
                    let _ = attending.await;
                    return Some(done);
                }
                is_current = &mut attending => {
                    if matches!(is_current, Ok(false)) {
                        return None;
                    }
                }
            }
        }
    }

    /// Obeys commands, and publishes what others have added. False if the pull request is no longer what is reviewed.
    async fn attend(&self) -> Result<bool> {
        let number = self.seen.pull.number;
        let now = self.worker.observer.look(self.repo, number).await?;
        let repo = self
            .worker
            .store
            .read()
            .await?
            .repo(self.repo.row.id)
            .await?;
        if now.stage(&repo) == Stage::Closed || now.record.row.subject != self.view().subject {
            return Ok(false);
        }
        if let Some(commands) = Commands::read(self.worker, self.repo, &now).await? {
            // Questions wait until the review has ended, and the job comes round again.
            commands
                .attend(&self.publication(), AskAbout::WhatWasShown)
                .await?;
        } else if !now.record.row.is_published() {
            self.publication().publish(&now).await?;
        }
        Ok(true)
    }

    /// At most one write a second, and none for a run that is over sooner.
    async fn keep_noting(
        &self,
        run_id: RunId,
        mut progress: watch::Receiver<Progress>,
    ) -> Infallible {
        while progress.changed().await.is_ok() {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let Progress { done, total } = *progress.borrow_and_update();
            let note = async {
                let mut db = self.worker.store.write().await?;
                let note = format!("{done} of {total} steps done");
                db.note_progress(run_id, &note).await?;
                db.commit().await
            };
            // The next note, or the results, will do as well.
            let _ = note.await;
        }
        std::future::pending().await
    }

    async fn store_review(&self, run_id: RunId, judged: Judged) -> Result<Ended> {
        let earlier = &self.view().trail;
        let moves = judged.moves_from(self.repo, &self.seen.pull, earlier).await;
        let subject = self.view().subject.clone();
        let change = &judged.read.change;
        let reviewed = Reviewed::new(subject, judged.review, earlier, &moves);
        let reviewed = aicr_pull::with_sites(reviewed, change).await;
        let attachment = Attachment::new(reviewed.review(), &change.files, judged.standing);
        let sketches = aicr_agent::sketches(reviewed.review(), &change.files);
        self.store(run_id, reviewed, &attachment, sketches, None)
            .await
    }

    /// The findings that stood are handed on, since nothing has decided about them.
    async fn store_failure(&self, run_id: RunId, error: &Error) -> Result<Ended> {
        let subject = self.view().subject.clone();
        let review = unfinished(&self.seen.effective, &subject, error);
        let reviewed = Reviewed::unfinished(subject, review, &self.view().trail);
        let attachment = Attachment::new(reviewed.review(), &[], self.earlier().await?.standing);
        let cause = error.public_message();
        self.store(run_id, reviewed, &attachment, BTreeMap::new(), Some(&cause))
            .await
    }

    async fn store(
        &self,
        run_id: RunId,
        reviewed: Reviewed,
        attachment: &Attachment,
        sketches: BTreeMap<Fingerprint, Sketch>,
        failure: Option<&str>,
    ) -> Result<Ended> {
        let attachment = serde_json::to_string(attachment)?;
        let review = reviewed.review();
        let findings = review.findings.len();
        let tokens = review.usage.total();
        let cost_usd = review.usage.cost_usd.map(f64::from);
        let state = failure.map_or(RunState::Complete, |_| RunState::Failed);

        let (mut db, mut record) = self.take_up_request().await?;
        let note = failure.unwrap_or_default();
        db.end_run(run_id, state, note, now()).await?;
        let fact = NewFact {
            body: reviewed.into(),
            run_id: Some(run_id),
            attachment: Some(attachment),
        };
        record.add(&mut db, fact).await?;
        follow_precedents(&mut db, &mut record).await?;
        for (id, sketch) in &sketches {
            db.set_sketch(record.row.id, *id, sketch).await?;
        }
        db.commit().await?;

        let state = state.as_str();
        self.worker.metrics.count_run(state);
        let repo = self.repo.path.as_str();
        tracing::info!(
            run = run_id.0,
            state,
            repo,
            findings,
            tokens,
            cost_usd,
            "a run ended"
        );
        Ok(Ended::Stored)
    }
}
