//! Has the model answer one question about a finding, and puts what follows on the record.

use aicr_agent::{Answered, QUESTION_TOKENS};
use aicr_pull::Fetched;
use aicr_render::{explanation_text, refusal_text};
use aicr_results::Reviewed;
use aicr_store::{Db, NewFact, RunState};

use super::commands::Asked;
use super::context::Worker;
use crate::audit::{Action, audit_pull};
use crate::clock::now;
use crate::error::Result;
use crate::forge_repo::ForgeRepo;
use crate::record::{
    Attachment, Record, Sighting, add_decisions, describe_finding, follow_precedents,
};
use crate::spending::Allowance;

pub(super) struct Answering<'a> {
    pub worker: &'a Worker,
    pub repo: &'a ForgeRepo,
    pub seen: &'a Sighting,
    pub asked: &'a Asked,
}

impl Answering<'_> {
    /// Stores the answer, unless the results have changed meanwhile. It is posted like any other.
    pub async fn answer(&self, fetched: Fetched) -> Result<()> {
        let mut db = self.worker.store.read().await?;
        let attachment = self.seen.record.attachment(&mut db).await?;
        drop(db);
        let answered = self.ask(fetched, &attachment).await?;

        let Asked { row, question } = self.asked;
        let text = match &answered {
            Ok(answered) => explanation_text(question, &answered.explanation),
            Err(cause) => refusal_text(cause, &self.worker.style(self.repo, row.number)),
        };
        let mut db = self.worker.store.write().await?;
        let mut record = Record::lock(&mut db, self.seen.record.row.id).await?;
        let is_current = self.seen.agrees_with(&record.row)
            && record.current_run() == self.seen.record.current_run();
        // The same code may have had its try on another pull request. The question is then put again.
        follow_precedents(&mut db, &mut record).await?;
        let has_lost_its_try = question.may_withdraw && record.view.was_questioned(question.id);
        if is_current
            && !has_lost_its_try
            && db.answer_command(row, &text).await?
            && let Ok(answered) = answered
        {
            self.store(&mut db, &mut record, answered, attachment)
                .await?;
        }
        Ok(db.commit().await?)
    }

    /// The inner error is the cause of there being no answer.
    async fn ask(
        &self,
        fetched: Fetched,
        attachment: &Attachment,
    ) -> Result<std::result::Result<Answered, String>> {
        let Self {
            worker, repo, seen, ..
        } = *self;
        let slot = worker.git_slots.acquire(&repo.row.key).await;
        let read = aicr_pull::read(&*repo.forge, &seen.pull, fetched).await?;
        drop(slot);
        let wiring = worker.connectors.wire(&seen.effective).await?;
        let ask = async |allowance: Allowance| {
            let options = allowance.options(wiring.connectors());
            let question = &self.asked.question;
            let standing = &attachment.standing;
            aicr_agent::answer(&read.change, &seen.effective, &options, question, standing).await
        };
        let asker = &self.asked.row.author;
        let spending = &worker.spending;
        spending
            .within_budget(&repo.path.parent(), asker, QUESTION_TOKENS, ask)
            .await
    }

    async fn store(
        &self,
        db: &mut Db,
        record: &mut Record,
        answered: Answered,
        mut attachment: Attachment,
    ) -> Result<()> {
        let Asked { row, question } = self.asked;
        let used_try = Vec::from_iter(question.used_try(&record.view));
        add_decisions(db, &self.repo.path, record, &row.author, used_try).await?;
        if let Some(reviewed) = question.withdrawal(&answered.explanation, record.facts()) {
            attachment.standing = answered.standing;
            return self.withdraw(db, record, reviewed, &attachment).await;
        }
        let charge = (question.id.criterion_id, answered.explanation.usage);
        record.charge(db, &[charge]).await
    }

    /// The review without the finding is a run of its own, so that the earlier one still shows it.
    async fn withdraw(
        &self,
        db: &mut Db,
        record: &mut Record,
        reviewed: Reviewed,
        attachment: &Attachment,
    ) -> Result<()> {
        let Asked { row, question } = self.asked;
        let finding = describe_finding(record, question.id);
        let action = Action::FindingWithdraw;
        audit_pull(
            db,
            &row.author,
            action,
            &self.repo.path,
            row.number,
            &finding,
        )
        .await?;

        let name = format!("aicr-answer-{}", row.key);
        let run_id = db.start_run(&record.row, &name, now()).await?;
        let note = format!("A question by {} withdrew finding {finding}.", row.author);
        db.end_run(run_id, RunState::Complete, &note, now()).await?;
        let fact = NewFact {
            body: reviewed.into(),
            run_id: Some(run_id),
            attachment: Some(serde_json::to_string(attachment)?),
        };
        record.add(db, fact).await
    }
}
