//! The job of a pull request: it takes the next action until there is none, from whatever state
//! the pull request was left in.

use aicr_forge::ForgeError;
use aicr_git::GitError;
use aicr_pull::Fetched;
use aicr_results::{Action, Circumstances, Request, Stage, next_action};
use aicr_store::RunState;

use super::assignment::{Assignment, Outcome};
use super::commands::{AskAbout, Asked, Commands};
use super::context::Worker;
use super::publish::Publication;
use super::question::Answering;
use super::run::{Ended, Run};
use crate::clock::now;
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::record::{Record, Sighting};

pub(super) struct PullJob<'a> {
    worker: &'a Worker,
    repo: &'a ForgeRepo,
    assignment: &'a mut Assignment,
    seen: Sighting,
    /// What is left of the job's request.
    request: Request,
    /// What to ask for again if the review met an outage.
    retry: Request,
    /// Whether the forge is to be compared with the view even if nothing has changed.
    must_publish: bool,
    /// The commits of `seen`, once they are fetched.
    fetched: Option<Fetched>,
}

impl<'a> PullJob<'a> {
    pub async fn new(
        worker: &'a Worker,
        repo: &'a ForgeRepo,
        assignment: &'a mut Assignment,
        number: u64,
    ) -> Result<Self> {
        let request = assignment.job.request;
        Ok(Self {
            seen: worker.observer.look(repo, number).await?,
            worker,
            repo,
            assignment,
            request,
            retry: Request::Review,
            must_publish: request >= Request::Publish,
            fetched: None,
        })
    }

    pub async fn bring_up_to_date(mut self) -> Result<Outcome> {
        self.end_abandoned_runs().await?;
        let mut question = self.attend_to_commands(AskAbout::WhatWasShown).await?;
        loop {
            let next = next_action(&self.seen.record.view, self.request, self.circumstances());
            tracing::debug!(action = ?next.action, reason = next.reason, "the next action");
            match next.action {
                Action::Publish => self.publish().await?,
                Action::Wait if self.assignment.take_slot() => {}
                Action::Wait => return Ok(Outcome::NeedsSlot),
                Action::Review => match self.review().await? {
                    Ended::Aborted => return Ok(Outcome::Done),
                    Ended::Stored | Ended::NotBegun => {}
                },
                Action::Nothing if self.must_confirm_base() => self.confirm_base().await?,
                Action::Nothing if question.is_none() => return Ok(self.outcome()),
                Action::Nothing => {
                    question = self.attend_to_commands(AskAbout::WhatHoldsNow).await?;
                    if let Some(asked) = &question
                        && let Some(outcome) = self.answer(asked).await?
                    {
                        return Ok(outcome);
                    }
                }
            }
        }
    }

    /// Gives the next question.
    async fn attend_to_commands(&mut self, ask_about: AskAbout) -> Result<Option<Asked>> {
        let publication = Publication::new(self.worker, self.repo, &self.assignment.job);
        let question = match Commands::read(self.worker, self.repo, &self.seen).await {
            Ok(None) => return Ok(None),
            Ok(Some(commands)) => commands.attend(&publication, ask_about).await,
            Err(error) => Err(error),
        };
        self.reload().await?;
        match question {
            // They wait for the next job, and must not keep this one from telling of the cause.
            Err(Error::Forge(ForgeError::Denied(_))) => Ok(None),
            question => question,
        }
    }

    /// Gives an outcome if the job has to end first. The question then waits for the next.
    async fn answer(&mut self, asked: &Asked) -> Result<Option<Outcome>> {
        if !self.assignment.take_slot() {
            return Ok(Some(Outcome::NeedsSlot));
        }
        let Some(fetched) = self.fetched.take() else {
            return self.fetch_for_review().await.map(|()| None);
        };
        let answering = Answering {
            worker: self.worker,
            repo: self.repo,
            seen: &self.seen,
            asked,
        };
        // A push or a bypass must not wait for the model.
        let mut requests = self.assignment.requests.clone();
        tokio::select! {
            answered = answering.answer(fetched) => answered?,
            Ok(()) = requests.changed() => return Ok(Some(Outcome::Done)),
        }
        self.reload().await.map(|()| None)
    }

    fn stage(&self) -> Stage {
        self.seen.stage(&self.repo.row)
    }

    fn is_settled(&self) -> bool {
        self.seen.record.view.is_settled(self.stage())
    }

    fn circumstances(&self) -> Circumstances {
        let row = &self.seen.record.row;
        Circumstances {
            stage: self.stage(),
            is_left_alone: row.is_left_alone,
            has_criteria: self.seen.has_criteria(),
            has_slot: self.assignment.slot.is_some(),
            is_published: row.is_published() && !self.must_publish,
        }
    }

    fn outcome(&self) -> Outcome {
        let results = self.seen.record.view.results.as_ref();
        if !self.is_settled() && results.is_some_and(|results| results.outage) {
            Outcome::Outage { retry: self.retry }
        } else {
            Outcome::Done
        }
    }

    async fn publish(&mut self) -> Result<()> {
        let publication = Publication::new(self.worker, self.repo, &self.assignment.job);
        let Err(error) = publication.publish(&self.seen).await else {
            self.must_publish = false;
            return self.reload().await;
        };
        // Nothing is spent on a review that could not be shown, and the results page says why.
        let is_refused = matches!(error, Error::Forge(ForgeError::Denied(_)));
        if is_refused && self.stage() == Stage::Open && !self.seen.record.view.is_judged {
            self.run().fail(&error).await?;
        }
        Err(error)
    }

    /// Fetches first, since the merge base may show that no review is needed.
    async fn review(&mut self) -> Result<Ended> {
        let ended = match self.fetched.take() {
            Some(fetched) => self.run().judge(fetched).await?,
            None => match self.fetch_for_review().await {
                Ok(()) => return Ok(Ended::NotBegun),
                Err(error @ Error::Store(_)) => return Err(error),
                // A retry that cannot begin takes no results away.
                Err(error) if self.is_retry() => return Err(error),
                Err(error) => self.run().fail(&error).await?,
            },
        };
        if ended == Ended::Stored {
            self.retry = if self.is_afresh() {
                Request::Afresh
            } else {
                Request::Review
            };
            self.request = Request::Look;
        }
        if ended != Ended::Aborted {
            self.look().await?;
        }
        Ok(ended)
    }

    fn is_retry(&self) -> bool {
        let view = &self.seen.record.view;
        view.is_judged && !view.is_running && self.request < Request::Afresh
    }

    fn is_afresh(&self) -> bool {
        self.request == Request::Afresh || self.seen.record.view.is_afresh
    }

    fn run(&self) -> Run<'_> {
        Run {
            worker: self.worker,
            repo: self.repo,
            job: &self.assignment.job,
            requests: self.assignment.requests.clone(),
            seen: &self.seen,
            is_afresh: self.is_afresh(),
        }
    }

    async fn fetch_for_review(&mut self) -> Result<()> {
        self.worker.identity.require_agent(&self.repo.path).await?;
        self.fetch().await
    }

    /// The forge does not say when a push to the target branch has changed the merge base.
    fn must_confirm_base(&self) -> bool {
        let has_base = self.seen.record.row.subject.merge_base.is_some();
        let is_open = matches!(self.stage(), Stage::Open | Stage::Draft);
        self.request >= Request::Review && is_open && has_base && self.fetched.is_none()
    }

    async fn confirm_base(&mut self) -> Result<()> {
        match self.fetch().await {
            Err(Error::Git(GitError::Unrelated)) => {
                let mut db = self.worker.store.write().await?;
                let mut record = Record::lock(&mut db, self.seen.record.row.id).await?;
                record.set_base(&mut db, None).await?;
                db.commit().await?;
                self.look().await
            }
            fetched => fetched,
        }
    }

    async fn fetch(&mut self) -> Result<()> {
        match self
            .worker
            .observer
            .fetch(self.repo, &mut self.seen)
            .await?
        {
            Some(fetched) => self.fetched = Some(fetched),
            None => self.look().await?,
        }
        Ok(())
    }

    async fn look(&mut self) -> Result<()> {
        self.fetched = None;
        let number = self.seen.pull.number;
        self.seen = self.worker.observer.look(self.repo, number).await?;
        Ok(())
    }

    /// Reads the record again, and asks the forge only if someone else has seen it change.
    async fn reload(&mut self) -> Result<()> {
        let mut db = self.worker.store.read().await?;
        let row = db.pull_by_id(self.seen.record.row.id).await?;
        if self.seen.agrees_with(&row) {
            self.seen.record = Record::load(&mut db, row).await?;
            return Ok(());
        }
        drop(db);
        self.look().await
    }

    /// Only this job runs reviews of the pull request, so any that has not ended never will.
    async fn end_abandoned_runs(&self) -> Result<()> {
        let record = &self.seen.record;
        let store = &self.worker.store;
        let runs = store.read().await?.unended_runs(record.row.id).await?;
        for run in runs {
            let mut db = store.write().await?;
            let is_superseded = !record.view.is_running && record.is_open();
            let (state, note) = if is_superseded {
                (RunState::Superseded, "")
            } else {
                (RunState::Failed, "It was interrupted.")
            };
            db.end_run(run.id, state, note, now()).await?;
            db.commit().await?;
            self.worker.metrics.count_run(state.as_str());
            tracing::info!(run = run.id.0, state = state.as_str(), "a run ended");
        }
        Ok(())
    }
}
