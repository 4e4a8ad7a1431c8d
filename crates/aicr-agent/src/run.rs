//! Drives the model over a plan: recall, judge side by side, conclude.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use aicr_model::{Conversation, ModelError};
use aicr_results::CriterionId;
use futures_util::{StreamExt, stream};

use crate::judge::{Outcome, Task, judge};
use crate::memory::{Memory, Round};
use crate::packing::{Sizes, pack, split};
use crate::{
    Connectors, Options, Progress, budget::Budget, conclusion, ledger::Ledger, plan::Plan, prompt,
};
use crate::{lookups, session::Shared, tools::Tools};

pub(crate) async fn judge_all(plan: &Plan<'_>, options: &Options<'_>) -> Ledger {
    match &options.connectors {
        _ if plan.documents.is_empty() => plan.decided.clone(),
        Ok(connectors) => judge_with(plan, connectors, options).await,
        Err(cause) => unjudged(plan, cause),
    }
}

fn unjudged(plan: &Plan<'_>, cause: &str) -> Ledger {
    let mut ledger = plan.decided.clone();
    for document in &plan.documents {
        document
            .criteria
            .iter()
            .for_each(|id| ledger.gap(*id, cause, Some(&document.file.path)));
    }
    ledger
}

/// Starts over with smaller batches whenever the model's context turns out smaller than we thought.
async fn judge_with(plan: &Plan<'_>, connectors: &Connectors<'_>, options: &Options<'_>) -> Ledger {
    let (model, memory) = (
        connectors.model,
        Memory::new(options.cache, plan, connectors),
    );
    let tools = Tools::new(plan.change, &connectors.mcp_servers);
    let default_budget = Budget::new(Budget::default_limit(plan.estimated_tokens()));
    let budget = options.budget.unwrap_or(&default_budget);
    let instructions = prompt::system(prompt::JUDGE, plan, &BTreeSet::new());
    let overhead = Conversation {
        system: instructions,
        tools: lookups::built_in(true),
        messages: vec![],
        ..Conversation::default()
    }
    .bytes();

    let assumed = memory.context_tokens(model.context_tokens()).await;
    let (mut context, mut usage) = (assumed, Default::default());
    let mut ledger = loop {
        let Some(sizes) = Sizes::new(context, overhead) else {
            let mut ledger = unjudged(plan, &ModelError::TooLong { read_tokens: None }.to_string());
            ledger.usage = usage;
            break ledger;
        };
        let shared = Shared {
            plan,
            model,
            tools: &tools,
            budget,
            sizes,
            halted: OnceLock::new(),
        };
        let mut pass = Pass {
            shared: &shared,
            memory: &memory,
            options,
            ledger: plan.decided.clone(),
            progress: Progress::default(),
        };
        pass.ledger.usage = usage;
        pass.run().await;
        let Some(ModelError::TooLong { read_tokens }) = shared.halted.get() else {
            if context < assumed {
                pass.note_cache(
                    memory
                        .remember_context_tokens(model.context_tokens(), context)
                        .await,
                );
            }
            pass.ledger.outage = matches!(shared.halted.get(), Some(ModelError::Unavailable(_)))
                || tools.had_an_outage();
            break pass.ledger;
        };
        let observed = read_tokens
            .map(|read| read as usize)
            .filter(|read| (4_000..context).contains(read));
        (context, usage) = (observed.unwrap_or(context / 2), pass.ledger.usage);
    };
    if !model.has_tools() {
        ledger
            .notices
            .push("This model takes no tools, so it judged from the diff alone.".to_owned());
    }
    options.cache.inspect(|cache| cache.storage.tidy());
    ledger
}

struct Pass<'a> {
    shared: &'a Shared<'a>,
    memory: &'a Memory<'a>,
    options: &'a Options<'a>,
    ledger: Ledger,
    progress: Progress,
}

impl Pass<'_> {
    async fn run(&mut self) {
        let Shared {
            plan, sizes, tools, ..
        } = *self.shared;
        let mut pieces = split(plan, sizes, &mut self.ledger);
        for piece in &mut pieces {
            self.memory.recall(piece, tools, &mut self.ledger).await;
        }
        let batches = pack(plan, pieces, sizes);
        if let [batch] = batches.as_slice()
            && let Some(task) = conclusion::combined(self.shared, &self.ledger, batch)
        {
            self.progress.total = 1;
            return self.conclude(vec![task]).await;
        }

        self.progress.total = batches.len() + 1;
        let any_to_judge = !batches.is_empty();
        let outcomes = self
            .perform(
                batches
                    .into_iter()
                    .map(|pieces| Task {
                        pieces,
                        ..Task::default()
                    })
                    .collect(),
            )
            .await;
        if any_to_judge
            && outcomes.iter().all(|outcome| outcome.failure.is_some())
            && self.ledger.questions.is_empty()
        {
            return;
        }
        match self.memory.recall_conclusion(&self.ledger, tools).await {
            Some(round) => self.enter_conclusion(round),
            None => {
                let tasks = conclusion::tasks(self.shared, &self.ledger);
                self.progress.total += tasks.len() - 1;
                self.conclude(tasks).await;
            }
        }
    }

    async fn conclude(&mut self, tasks: Vec<Task>) {
        let (mut round, mut is_whole) = (Round::default(), true);
        for outcome in self.perform(tasks).await {
            is_whole &= outcome.unsettled.is_empty();
            if let Some(cause) = outcome
                .failure
                .filter(|_| outcome.task.criteria().is_empty())
            {
                self.ledger
                    .notices
                    .push(format!("There is no overview: {cause}."));
            }
            round.claims.extend(outcome.wide);
            round.overview = round.overview.or(outcome.overview);
            round.basis.join(outcome.basis);
        }
        if is_whole && round.overview.is_some() {
            let stored = self.memory.remember_conclusion(&self.ledger, &round).await;
            self.note_cache(stored);
        }
        self.enter_conclusion(round);
    }

    fn enter_conclusion(&mut self, round: Round) {
        round.basis.enter(&self.everyone(), &mut self.ledger);
        for claim in round.claims {
            let mut known = self.ledger.claims.iter();
            if !known.any(|other| {
                (other.criterion, other.document, &other.lines)
                    == (claim.criterion, claim.document, &claim.lines)
            }) {
                self.ledger.claims.push(claim);
            }
        }
        self.ledger.overview = round.overview;
    }

    /// Runs tasks side by side, and stores each as it ends, so that an interrupted review keeps them.
    async fn perform(&mut self, tasks: Vec<Task>) -> Vec<Outcome> {
        let shared = self.shared;
        let mut running = stream::iter(tasks)
            .map(|task| judge(shared, task))
            .buffer_unordered(shared.model.concurrency());
        let mut outcomes = vec![];
        (self.options.on_progress)(self.progress);
        while let Some(outcome) = running.next().await {
            let stored = self.memory.remember(&outcome).await;
            self.note_cache(stored);
            self.enter(&outcome);
            outcomes.push(outcome);
            self.progress.done += 1;
            (self.options.on_progress)(self.progress);
        }
        outcomes
    }

    fn enter(&mut self, outcome: &Outcome) {
        let Task {
            pieces, questions, ..
        } = &outcome.task;
        let judged = pieces
            .iter()
            .flat_map(|piece| piece.criteria.iter().map(|id| (*id, piece.document)));
        for (id, document) in judged.chain(
            questions
                .iter()
                .map(|question| (question.criterion, question.document)),
        ) {
            if let Some((cause, document)) = outcome
                .unsettled
                .get(&id)
                .zip(self.shared.plan.documents.get(document))
            {
                self.ledger.gap(id, cause, Some(&document.file.path));
            }
        }
        self.ledger.claims.extend_from_slice(&outcome.local);
        self.ledger.questions.extend_from_slice(&outcome.questions);
        self.ledger.notes.extend(outcome.notes.clone());

        let criteria = Some(outcome.task.criteria())
            .filter(|ids| !ids.is_empty())
            .unwrap_or_else(|| self.everyone());
        outcome.basis.enter(&criteria, &mut self.ledger);
        for (id, share) in criteria.iter().zip(outcome.usage.shares(criteria.len())) {
            self.ledger
                .usage
                .entry(*id)
                .and_modify(|usage| *usage = *usage + share)
                .or_insert(share);
        }
    }

    /// The criteria that the model judges.
    fn everyone(&self) -> BTreeSet<CriterionId> {
        self.shared
            .plan
            .documents
            .iter()
            .flat_map(|document| document.criteria.iter().copied())
            .collect()
    }

    fn note_cache(&mut self, stored: std::io::Result<()>) {
        let Err(error) = stored else { return };
        let notice = format!(
            "Judgements could not be stored ({}), so the next review pays again.",
            error.kind()
        );
        if !self.ledger.notices.contains(&notice) {
            self.ledger.notices.push(notice);
        }
    }
}
