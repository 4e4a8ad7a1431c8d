//! Makes the forge show a record: the checks of its commits, and its comments.

use std::collections::BTreeSet;
use std::time::Duration;

use aicr_forge::{Checks, Comments, ForgeError, Publisher, PullRequest};
use aicr_inherit::Effective;
use aicr_pull::Suggestions;
use aicr_render::plan::{Extras, comment_writes};
use aicr_render::{IN_PROGRESS, MOVED_ON, OpenPull, REMOVED, RunState, Style, commit_checks};
use aicr_results::{CheckIdentifier, CommitSha, Request, Stage, View};
use aicr_store::Job;

use super::context::Worker;
use crate::clock::now;
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::links::results_path;
use crate::queue;
use crate::record::{Record, Sighting};

const CLOSED: &str = "the pull request was closed, or its repository offboarded";

pub(super) struct Publication<'a> {
    worker: &'a Worker,
    repo: &'a ForgeRepo,
    job: &'a Job,
}

/// A commit whose checks are to be written.
pub(super) struct Commit<'a> {
    pub sha: &'a CommitSha,
    /// What to show if no open pull request has this commit.
    pub fallback: Option<&'a View>,
    /// The checks that were written for the pull request before.
    pub earlier: &'a BTreeSet<CheckIdentifier>,
    /// Why a pending check that no view accounts for is ended.
    pub cause: &'a str,
}

impl<'a> Publication<'a> {
    pub fn new(worker: &'a Worker, repo: &'a ForgeRepo, job: &'a Job) -> Self {
        Self { worker, repo, job }
    }

    pub async fn publish(&self, seen: &Sighting) -> Result<()> {
        let began = now();
        let mut shown = self.show_own_checks(seen).await;
        let shows_checks = shown.is_ok();
        if shows_checks {
            shown = self.show_the_rest(seen).await;
        }
        let published = &seen.record.row;
        let mut db = self.worker.store.write().await?;
        if shows_checks {
            seen.record.note_as_shown(&mut db, began).await?;
        }
        if shown.is_ok() {
            let mut row = db.lock_pull(published.id).await?;
            row.published_revision = published.revision;
            // After a takeover they are written once more, since a late write may land on them.
            if row.is_published() && !self.job.was_taken_over {
                row.left_heads.clear();
            }
            db.update_record(&row).await?;
        }
        db.give_up_commit(self.job.lease).await?;
        db.commit().await?;
        shown
    }

    async fn show_own_checks(&self, seen: &Sighting) -> Result<()> {
        let record = &seen.record;
        let is_under_review = self.is_under_review(seen);
        let is_shown = record.has_ended() || is_under_review;
        let head = Commit {
            sha: &seen.pull.head,
            fallback: (!record.is_open() && is_shown).then_some(&record.view),
            earlier: &record.row.check_names,
            cause: if is_under_review { REMOVED } else { CLOSED },
        };
        self.show_checks(&seen.pull, &seen.effective, head).await
    }

    fn is_under_review(&self, seen: &Sighting) -> bool {
        let Record { row, view, .. } = &seen.record;
        match seen.stage(&self.repo.row) {
            Stage::Open | Stage::Draft => true,
            Stage::Merged => !view.is_settled(Stage::Merged) && !row.is_left_alone,
            Stage::Closed => false,
        }
    }

    /// The checks of earlier heads, and the comments.
    async fn show_the_rest(&self, seen: &Sighting) -> Result<()> {
        let Sighting {
            pull,
            effective,
            record,
        } = seen;
        for sha in record.row.left_heads.iter().filter(|it| **it != pull.head) {
            let left = Commit {
                sha,
                fallback: None,
                earlier: &BTreeSet::new(),
                cause: MOVED_ON,
            };
            match self.show_checks(pull, effective, left).await {
                // A commit that the forge no longer has must not hold up those after it.
                Err(Error::Forge(ForgeError::NotFound(_) | ForgeError::Rejected(_))) => {}
                shown => shown?,
            }
        }
        let is_under_review = self.is_under_review(seen);
        if record.view.results.is_some() && (record.has_ended() || is_under_review) {
            self.show_results(seen).await
        } else {
            // The status comment is best effort.
            if let Err(error) = self.show_status(seen, is_under_review).await {
                tracing::warn!(%error, "the status comment could not be set");
            }
            Ok(())
        }
    }

    /// The job keeps the commit to itself until it takes another, or its lease ends.
    pub async fn show_checks(
        &self,
        pull: &PullRequest,
        effective: &Effective,
        commit: Commit<'_>,
    ) -> Result<()> {
        self.take_commit(commit.sha).await?;
        let records = self.open_records(pull, effective, commit.sha).await?;
        let mut pulls = vec![];
        let mut earlier = commit.earlier.clone();
        for record in &records {
            let mut open = record.pull()?;
            // The repository may have been made public since that one was last seen.
            open.is_public = pull.is_public;
            pulls.push(self.open_pull(&open, &record.view, effective));
            earlier.extend(record.row.check_names.iter().cloned());
        }
        if let Some(view) = commit.fallback.filter(|_| pulls.is_empty()) {
            pulls.push(self.open_pull(pull, view, effective));
        }
        let checks = Checks {
            commit: commit.sha,
            wanted: commit_checks(&pulls, &earlier),
            cause: Some(if records.is_empty() {
                commit.cause
            } else {
                REMOVED
            }),
        };
        self.publisher(pull).show_checks(&checks).await?;
        Ok(())
    }

    /// Forges cannot update a check atomically, so the jobs of all nodes take turns on a commit.
    async fn take_commit(&self, commit: &CommitSha) -> Result<()> {
        let mut pause = Duration::from_millis(10);
        loop {
            let mut db = self.worker.store.write().await?;
            if db.take_commit(self.job, commit, now()).await? {
                return Ok(db.commit().await?);
            }
            drop(db);
            // The job that we wait for may be waiting for the commit that we have.
            let mut db = self.worker.store.write().await?;
            db.give_up_commit(self.job.lease).await?;
            db.commit().await?;
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    /// Those of the open pull requests on `commit`. One that was last seen under other settings has
    /// no results, since either its settings or ours are out of date.
    async fn open_records(
        &self,
        own: &PullRequest,
        effective: &Effective,
        commit: &CommitSha,
    ) -> Result<Vec<Record>> {
        let is_active = self.repo.row.is_active;
        let settings = aicr_pull::settings_digest(effective);
        let has_other_settings = |it: &Record| is_active && it.row.subject.settings != settings;
        let mut db = self.worker.store.read().await?;
        let mut records = vec![];
        for row in db.open_pulls_on(self.repo.row.id, commit).await? {
            let mut record = Record::load(&mut db, row).await?;
            if has_other_settings(&record) {
                record.view = View::new(&record.row.subject, &[]);
            }
            records.push(record);
        }
        drop(db);
        let wants_no_checks = |it: &Record| it.row.is_left_alone && it.view.results.is_none();
        // After offboarding no review follows, so a check that would wait for one is ended instead.
        let waits_in_vain = |it: &Record| !is_active && !it.has_ended();
        if records.iter().all(wants_no_checks) || records.iter().any(waits_in_vain) {
            return Ok(vec![]);
        }
        // The commit cannot pass until these are reviewed, so they must not be forgotten.
        for record in &records {
            if record.row.number == own.number || record.view.results.is_some() {
                continue;
            }
            if has_other_settings(record) && !record.row.is_left_alone {
                self.ask_to_publish(record).await?;
            } else {
                self.ask_for_review(record).await?;
            }
        }
        Ok(records)
    }

    /// Its job may have published already, and would not know that we have written over that.
    async fn ask_to_publish(&self, record: &Record) -> Result<()> {
        let mut db = self.worker.store.write().await?;
        queue::request(&mut db, &record.row, Request::Publish).await?;
        self.worker.queue.commit_and_wake(db).await
    }

    async fn ask_for_review(&self, record: &Record) -> Result<()> {
        let row = &record.row;
        let mut db = self.worker.store.write().await?;
        if row.is_left_alone {
            let mut record = Record::lock(&mut db, row.id).await?;
            record.stop_leaving_alone(&mut db).await?;
            queue::request(&mut db, row, Request::Look).await?;
        } else {
            db.ensure_job(row.repo_id, row.number, now()).await?;
        }
        self.worker.queue.commit_and_wake(db).await
    }

    async fn show_results(&self, seen: &Sighting) -> Result<()> {
        let Sighting {
            pull,
            effective,
            record,
        } = seen;
        let mut db = self.worker.store.read().await?;
        let attachment = record.attachment(&mut db).await?;
        drop(db);
        let suggestions = match &record.view.results {
            Some(review) if self.repo.client.spec.apply_suggestions => {
                Suggestions::new(review, pull, self.repo.forge.labels(pull).await?)
            }
            _ => Suggestions::default(),
        };
        let extras = Extras {
            is_public: pull.is_public,
            lacks_checks: record.is_open()
                && !self.repo.forge.has_place_for_checks(&pull.head).await?,
            commentable: attachment.commentable,
            labels: suggestions.labels,
            reviewers: suggestions.reviewers,
            earlier_checks: record.row.check_names.clone(),
            memo: None,
        };
        let style = self.style(pull.number);
        let plan = |ours: &_| comment_writes(&record.view, effective, &extras, ours, &style);
        let publisher = self.publisher(pull);
        Ok(publisher.show_comments(Comments::OnLinesToo, plan).await?)
    }

    async fn show_status(&self, seen: &Sighting, is_under_review: bool) -> Result<()> {
        let Record { row, view, .. } = &seen.record;
        let is_skipped = seen.pull.is_draft && seen.effective.skips_drafts();
        let is_due = seen.has_criteria() && !is_skipped;
        let awaits_review = !row.is_left_alone && (is_due || view.has_history);
        if !awaits_review && !view.is_overview_current {
            return Ok(());
        }
        let is_held = view.is_held_as_draft(seen.stage(&self.repo.row));
        let state = match RunState::of(view) {
            RunState::InProgress if is_held => RunState::Superseded,
            RunState::InProgress if !is_under_review => RunState::Failed,
            state => state,
        };
        let style = self.style(row.number);
        Ok(self
            .publisher(&seen.pull)
            .show_status(state, &style)
            .await?)
    }

    fn open_pull<'v>(
        &self,
        pull: &PullRequest,
        view: &'v View,
        effective: &'v Effective,
    ) -> OpenPull<'v> {
        OpenPull {
            number: (pull.number > 0).then_some(pull.number),
            view,
            effective,
            stage: aicr_pull::stage(pull, effective),
            style: self.style(pull.number),
            is_public: pull.is_public,
            waiting_text: IN_PROGRESS,
        }
    }

    fn publisher<'p>(&'p self, pull: &'p PullRequest) -> Publisher<'p> {
        Publisher {
            forge: &*self.repo.forge,
            pull,
        }
    }

    fn style(&self, number: u64) -> Style {
        self.worker.style(self.repo, number)
    }
}

impl Worker {
    pub(super) fn style(&self, repo: &ForgeRepo, number: u64) -> Style {
        let config = &self.config;
        let link = format!("{}{}", config.base_url, results_path(&repo.path, number));
        Style {
            name: config.name.clone(),
            link: link.parse().ok().filter(|_| number > 0),
            forge: repo.client.kind.limits(),
        }
    }
}
