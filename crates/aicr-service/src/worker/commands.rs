//! Obeys and answers the comments that are addressed to us. Each has a row until it is answered.

use aicr_forge::{CommentId, Comments, ForgeError, PostedCommand, Publisher};
use aicr_render::plan::OurComments;
use aicr_render::{Marker, Style, outcomes_text};
use aicr_results::{Decider, Hearing, Outcome, Question, Request, Said, Text};
use aicr_store::{CommandRow, Db};

use super::context::Worker;
use super::publish::Publication;
use crate::clock::now;
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::record::{Record, Seen, Sighting, add_decisions};
use crate::reviews::{Rerun, request_rerun};

/// A forge may give times in whole seconds.
const TIME_PRECISION: i64 = 1_000;

/// The unanswered comments of one pull request.
pub(super) struct Commands<'a> {
    worker: &'a Worker,
    repo: &'a ForgeRepo,
    seen: &'a Sighting,
    ours: OurComments,
    style: Style,
}

/// A question that may be put to the model.
pub(super) struct Asked {
    pub row: CommandRow,
    pub question: Question,
}

/// When a question is held against which results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    /// On its arrival, against those that its writer saw. One that is refused need not wait.
    Arrival,
    /// Once no review is due, against those that hold now.
    Answering,
}

impl<'a> Commands<'a> {
    /// `None` if there are none, and then the forge is not asked.
    pub async fn read(
        worker: &'a Worker,
        repo: &'a ForgeRepo,
        seen: &'a Sighting,
    ) -> Result<Option<Self>> {
        let mut db = worker.store.read().await?;
        let rows = db.open_commands(repo.row.id, seen.pull.number).await?;
        drop(db);
        if rows.is_empty() || !repo.row.is_active {
            return Ok(None);
        }
        let mut pull = seen.pull.clone();
        pull.forget_comment_counts();
        let publisher = Publisher {
            forge: &*repo.forge,
            pull: &pull,
        };
        let commands = Self {
            ours: publisher.our_comments(Comments::All).await?,
            style: worker.style(repo, pull.number),
            worker,
            repo,
            seen,
        };
        for review in rows.iter().filter(|row| row.text.is_none()) {
            commands.look_through(review).await?;
        }
        Ok(Some(commands))
    }

    /// Obeys them, publishes what that changes, and answers. Gives the questions that are left.
    pub async fn attend(self, publication: &Publication<'_>, turn: Turn) -> Result<Vec<Asked>> {
        let mut questions = vec![];
        for row in self.open_rows().await? {
            if row.answer.is_none() && row.text.is_some() {
                questions.extend(self.hear(row, turn).await?);
            }
        }
        // An answer that tells of a green check comes after that check.
        let mut db = self.worker.store.read().await?;
        let row = db.pull_by_id(self.seen.record.row.id).await?;
        if !row.is_published() && self.seen.agrees_with(&row) {
            let record = Record::load(&mut db, row).await?;
            drop(db);
            publication.publish(&self.seen.with_record(record)).await?;
        } else {
            drop(db);
        }
        self.post_answers().await?;
        Ok(questions)
    }

    async fn open_rows(&self) -> Result<Vec<CommandRow>> {
        let mut db = self.worker.store.read().await?;
        let number = self.seen.pull.number;
        Ok(db.open_commands(self.repo.row.id, number).await?)
    }

    /// Gives a row to each command on a line that has none, since the event of a review tells of
    /// none of its comments.
    async fn look_through(&self, review: &CommandRow) -> Result<()> {
        let mut db = self.worker.store.write().await?;
        for command in self.ours.commands().iter().filter(|it| it.thread.is_some()) {
            let written = command.created.map_or(0, |time| time + TIME_PRECISION);
            let pull_id = self.seen.record.row.id;
            let row = CommandRow {
                key: command.key().0,
                comment_id: command.id.0.clone(),
                author: command.author.clone(),
                text: Some(command.body.clone()),
                is_edited: command.is_edited,
                run_id: db
                    .run_with_results_at(pull_id, written.min(review.created))
                    .await?,
                ..review.clone()
            };
            db.add_command(&row).await?;
        }
        db.finish_command(review).await?;
        Ok(db.commit().await?)
    }

    async fn hear(&self, row: CommandRow, turn: Turn) -> Result<Option<Asked>> {
        let command = self.command_of(&row);
        let can_write = aicr_pull::can_write(&*self.repo.forge, &row.author).await?;
        let mut db = self.worker.store.write().await?;
        let answers = db.answers_to_author_of(&row).await?;
        let is_ignored = self.ours.has(Marker::Answer(command.key()))
            || aicr_pull::is_ignored(can_write, answers.try_into().unwrap_or(0));
        let (Some(said), Some(login), false) = (command.said(), Text::new(&row.author), is_ignored)
        else {
            db.finish_command(&row).await?;
            db.commit().await?;
            return Ok(None);
        };

        let mut record = Record::lock(&mut db, self.seen.record.row.id).await?;
        let shown = match (&said, turn) {
            (Said::Question(_), Turn::Answering) => record.as_it_is(),
            _ => record.as_seen(&mut db, row.run_id).await?,
        };
        let hearing = Hearing {
            decider: self.decider(&login),
            can_write,
            is_edited: row.is_edited,
            thread: &self.ours.findings_beside(&command),
            subject: &shown.subject,
            facts: &shown.facts,
        };
        let heard = match said {
            Said::Commands(commands) => hearing.obey(&commands),
            Said::Question(text) => match hearing.question(&text, self.seen.pull.is_public) {
                Ok(question) => return Ok(Some(Asked { row, question })),
                Err(refusal) => refusal.into(),
            },
        };

        let outdated = (shown.subject != record.row.subject).then_some(&shown.subject.head);
        let answer = outcomes_text(&heard.outcomes, outdated, &self.style);
        if db.answer_command(&row, &answer).await? {
            add_decisions(&mut db, &self.repo.path, &mut record, &login, heard.facts).await?;
            if heard.outcomes.contains(&Outcome::Rerun) {
                self.rerun(&mut db, &mut record, &login, &shown).await?;
            }
        }
        self.worker.queue.commit_and_wake(db).await?;
        Ok(None)
    }

    fn decider<'d>(&'d self, login: &'d Text) -> Decider<'d> {
        Decider {
            login,
            forge_login: login,
            author: &self.seen.pull.author,
            stage: self.seen.stage(&self.repo.row),
            effective: &self.seen.effective,
            at: now(),
        }
    }

    async fn rerun(&self, db: &mut Db, record: &mut Record, by: &str, shown: &Seen) -> Result<()> {
        let rerun = Rerun {
            by,
            request: Request::Retry,
            // Not for a commit that was pushed after they asked.
            vouches: shown.has_results_for(&record.row.subject.head),
            detail: "on the forge",
        };
        request_rerun(db, &self.repo.path, record, rerun).await
    }

    /// Its text is that of its event. Only its thread comes from the forge, if that still has it.
    fn command_of(&self, row: &CommandRow) -> PostedCommand {
        let id = CommentId(row.comment_id.clone());
        PostedCommand {
            thread: self.ours.thread_of(&id).cloned(),
            id,
            author: row.author.clone(),
            body: row.text.clone().unwrap_or_default(),
            is_edited: row.is_edited,
            created: None,
        }
    }

    async fn post_answers(self) -> Result<()> {
        let mut rows = self.open_rows().await?;
        rows.retain(|row| row.answer.is_some());
        let answer = |row: &CommandRow| Some(self.command_of(row).answer(row.answer.as_ref()?));
        let answers: Vec<_> = rows.iter().filter_map(answer).collect();
        let publisher = Publisher {
            forge: &*self.repo.forge,
            pull: &self.seen.pull,
        };
        match publisher.show_answers(&answers, self.ours).await {
            Err(error @ ForgeError::Unavailable(_)) => return Err(Error::Forge(error)),
            Err(error) => tracing::warn!(%error, "a command could not be answered"),
            Ok(()) => {}
        }
        for row in &rows {
            let mut db = self.worker.store.write().await?;
            db.finish_command(row).await?;
            db.commit().await?;
        }
        Ok(())
    }
}
