//! The steps of a review at one size of context: judge the batches, conclude, recheck earlier
//! findings.

use std::collections::BTreeSet;

use aicr_results::CriterionId;
use futures_util::{FutureExt, StreamExt, stream};

use crate::conversation::session::{NoAnswer, Session};
use crate::conversation::shared::Shared;
use crate::judge::outcome::Outcome;
use crate::judge::{Judged, judge};
use crate::ledger::Ledger;
use crate::options::Progress;
use crate::plan::packing;
use crate::recheck::refuted::keep_withdrawn;
use crate::recheck::standing::{Standing, StandingGroup};
use crate::stored::{Judgements, Recalled};
use crate::task::Task;
use crate::{conclude, recheck};

/// What the stages came to.
pub(crate) struct Attempted {
    pub ledger: Ledger,
    /// The findings that stand afterwards.
    pub standing: Standing,
}

pub(crate) struct Attempt<'a> {
    shared: &'a Shared<'a>,
    stored: &'a Judgements<'a>,
    on_progress: &'a (dyn Fn(Progress) + Sync),
    ledger: Ledger,
    progress: Progress,
    /// Whether any task has an outcome, new or stored, that is more than a failure.
    has_answer: bool,
}

impl<'a> Attempt<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        stored: &'a Judgements<'a>,
        on_progress: &'a (dyn Fn(Progress) + Sync),
        ledger: Ledger,
    ) -> Self {
        Self {
            shared,
            stored,
            on_progress,
            ledger,
            progress: Progress::default(),
            has_answer: false,
        }
    }

    pub async fn run(mut self, earlier: &Standing) -> Attempted {
        let shared = self.shared;
        let batches = packing::batches(shared.plan, shared.sizes, &mut self.ledger.gaps);
        let combined = match batches.as_slice() {
            [only] => conclude::combined(shared, only),
            _ => None,
        };
        // The halves of a combined task are plain batches, which need a conclusion like any others.
        let batches = match combined {
            Some(combined) => self.perform_once(vec![combined]).await,
            None => batches,
        };
        if !batches.is_empty() {
            self.perform(batches).await;
            // With no answer at all, every criterion already has its gap.
            if self.has_answer {
                self.perform(conclude::tasks(shared, &self.ledger)).await;
            }
        }

        let setup = &self.stored.setup;
        let left = recheck::recheck(shared, setup, earlier, &mut self.ledger).await;
        self.ask_again(&left.in_doubt).await;
        recheck::keep_severities(shared.plan, earlier, &mut self.ledger);
        let refuted = keep_withdrawn(shared, &earlier.refuted, &mut self.ledger).await;
        let standing = recheck::standing(shared.plan, setup, &self.ledger, left, refuted, earlier);
        Attempted {
            ledger: self.ledger,
            standing,
        }
    }

    async fn ask_again(&mut self, in_doubt: &[StandingGroup]) {
        let findings = in_doubt.iter().flat_map(|group| &group.findings);
        let findings: Vec<_> = findings.cloned().collect();
        if findings.is_empty() {
            return;
        }
        let is_confidential = in_doubt.iter().any(|group| group.evidence.is_confidential);
        let tasks = conclude::rechecking(self.shared, &findings, is_confidential);
        self.perform(tasks).await;
    }

    async fn perform(&mut self, mut tasks: Vec<Task<'a>>) {
        while !tasks.is_empty() {
            tasks = self.perform_once(tasks).await;
        }
    }

    /// Gives the halves of the tasks that have to be split, so that a refusal costs only the files
    /// that caused it.
    async fn perform_once(&mut self, mut tasks: Vec<Task<'a>>) -> Vec<Task<'a>> {
        for task in &mut tasks {
            self.recall(task).await;
        }
        tasks.retain(|task| !task.is_empty());
        self.judge_side_by_side(&tasks).await
    }

    /// Enters what is stored about `task`, and leaves it the rest.
    async fn recall(&mut self, task: &mut Task<'a>) {
        let mut session = Session::new(self.shared);
        let recalled = self.stored.recall(task, &mut session).await;
        if session.usage.total() > 0 {
            self.ledger
                .charge(&self.concerned(&task.criteria), session.usage);
        }
        for Recalled { criteria, outcome } in recalled {
            self.has_answer = true;
            self.ledger.conversations.spared += 1;
            self.enter(task, &criteria, outcome);
        }
    }

    /// Stores each outcome as it ends, so that an interrupted review keeps it.
    async fn judge_side_by_side(&mut self, tasks: &[Task<'a>]) -> Vec<Task<'a>> {
        let shared = self.shared;
        let concurrency = shared.model.concurrency();
        // A provider's cache can be read only once the first reply has begun.
        let is_system_shared = tasks.len() > concurrency;
        let conversations: Vec<_> = tasks
            .iter()
            .map(|task| judge(shared, task, is_system_shared).map(move |judged| (task, judged)))
            .collect();
        let mut running = stream::iter(conversations).buffer_unordered(concurrency);

        let mut smaller_tasks = vec![];
        self.progress.total += tasks.len();
        (self.on_progress)(self.progress);
        while let Some((task, judged)) = running.next().await {
            let payers = self.concerned(&task.criteria);
            self.ledger.charge(&payers, judged.usage);
            let is_too_much = judged
                .failure
                .iter()
                .any(NoAnswer::calls_for_smaller_batches);
            // What was confirmed before a conversation broke off is not thrown away with it.
            let has_findings = !judged.outcome.findings.is_empty();
            if is_too_much
                && !has_findings
                && let Some(halves) = task.halves()
            {
                smaller_tasks.extend(halves);
            } else {
                self.finish(task, judged).await;
            }
            self.progress.done += 1;
            (self.on_progress)(self.progress);
        }
        smaller_tasks
    }

    async fn finish(&mut self, task: &Task<'a>, judged: Judged) {
        let Judged {
            outcome, failure, ..
        } = judged;
        if let Err(error) = self.stored.remember(self.shared, task, &outcome).await {
            self.ledger.notice(format!(
                "Judgements could not be stored ({}), so the next review pays again.",
                error.kind()
            ));
        }
        if failure.is_none() {
            let has_looked_up = outcome.evidence.lookups().next().is_some();
            self.ledger.conversations.all += 1;
            self.ledger.conversations.with_lookups += u32::from(has_looked_up);
            self.has_answer = true;
        }
        if let Some(failure) = failure
            && task.criteria.is_empty()
        {
            // The cause may quote the model.
            self.ledger.notice(if outcome.evidence.is_confidential {
                "There is no overview.".to_owned()
            } else {
                format!("There is no overview: {failure}.")
            });
        }
        self.enter(task, &task.criteria, outcome);
    }

    /// Enters what `outcome` says about `criteria`, which are the task's or were.
    fn enter(&mut self, task: &Task<'a>, criteria: &BTreeSet<CriterionId>, outcome: Outcome) {
        for (id, cause) in &outcome.unsettled {
            self.ledger.gaps.add(*id, cause, None);
            for piece in task.pieces.iter().filter(|piece| piece.is_covered_by(*id)) {
                self.ledger.gaps.add(*id, cause, Some(piece.path()));
            }
        }
        let concerned = self.concerned(criteria);
        self.ledger.enter_evidence(&concerned, &outcome.evidence);
        self.ledger.questions.extend(outcome.questions);
        for (path, note) in outcome.notes {
            self.ledger.notes.entry(path).or_default().insert(note);
        }
        if outcome.overview.is_some() {
            self.ledger.overview = outcome.overview;
        }
        if !outcome.findings.is_empty() {
            let mut evidence = outcome.evidence;
            for piece in &task.pieces {
                evidence.add_file(self.shared.plan, piece.path());
            }
            self.ledger.enter_findings(outcome.findings, evidence);
        }
    }

    /// A task that only writes the overview works for every criterion.
    fn concerned(&self, criteria: &BTreeSet<CriterionId>) -> BTreeSet<CriterionId> {
        if criteria.is_empty() {
            self.shared.plan.documents.criteria()
        } else {
            criteria.clone()
        }
    }
}
