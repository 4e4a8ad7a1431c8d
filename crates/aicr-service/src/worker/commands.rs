//! Obeys and answers the comments that are addressed to us. Each has a row until it is answered.

use std::collections::BTreeMap;

use aicr_forge::{CommentId, Comments, ForgeError, PostedCommand, Publisher};
use aicr_render::plan::{Answer, CommandKey, OurComments};
use aicr_render::{Marker, Style, outcomes_text};
use aicr_results::{CommandOutcome, Decider, Hearing, Question, Request, Said, Text};
use aicr_store::{CommandRow, Db};

use super::context::Worker;
use super::publish::Publication;
use crate::clock::now;
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::record::{Record, Shown, Sighting, add_decisions};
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

/// The results that a question is held against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AskAbout {
    /// On its arrival, so that one that is refused need not wait for a review.
    WhatWasShown,
    /// Once no review is due, and it can be answered.
    WhatHoldsNow,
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

    /// Obeys them, publishes what that changes, and answers. Gives the next question.
    pub async fn attend(
        self,
        publication: &Publication<'_>,
        ask_about: AskAbout,
    ) -> Result<Option<Asked>> {
        let mut next_question = None;
        let mut writers = BTreeMap::new();
        for row in self.open_rows().await? {
            let said = row.text.as_deref().and_then(Said::parse);
            let can_wait = next_question.is_some() && matches!(said, Some(Said::Question(_)));
            if row.answer.is_some() || row.text.is_none() || can_wait {
                continue;
            }
            let can_write = match writers.get(&row.author) {
                Some(can_write) => *can_write,
                None => aicr_pull::can_write(&*self.repo.forge, &row.author).await?,
            };
            writers.insert(row.author.clone(), can_write);
            let asked = self.hear(row, can_write, ask_about).await?;
            next_question = next_question.or(asked);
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
        Ok(next_question)
    }

    async fn open_rows(&self) -> Result<Vec<CommandRow>> {
        let mut db = self.worker.store.read().await?;
        let number = self.seen.pull.number;
        Ok(db.open_commands(self.repo.row.id, number).await?)
    }

    /// Gives a row to each command in a review that has none, since the event of a review tells of
    /// none of its comments.
    async fn look_through(&self, review: &CommandRow) -> Result<()> {
        let mut db = self.worker.store.write().await?;
        let is_in_a_review = |it: &&PostedCommand| it.thread.is_some() || it.id.is_of_review();
        for command in self.ours.commands().iter().filter(is_in_a_review) {
            let row = CommandRow {
                key: command.key().0,
                comment_id: command.id.0.clone(),
                author: command.author.clone(),
                text: Some(aicr_secrets::mask(&command.body).into_owned()),
                is_edited: command.is_edited,
                ..review.clone()
            };
            db.add_command(&row).await?;
        }
        db.finish_command(review).await?;
        Ok(db.commit().await?)
    }

    async fn hear(
        &self,
        row: CommandRow,
        can_write: bool,
        ask_about: AskAbout,
    ) -> Result<Option<Asked>> {
        let command = self.command_of(&row);
        let mut db = self.worker.store.write().await?;
        let answers = db.answers_to_author_of(&row).await?;
        let is_ignored = self.ours.has(Marker::Answer(CommandKey(row.key)))
            || aicr_pull::is_ignored(can_write, answers.try_into().unwrap_or(0));
        let words = command.said().zip(Text::new(&row.author));
        let Some((said, login)) = words.filter(|_| !is_ignored) else {
            db.finish_command(&row).await?;
            db.commit().await?;
            return Ok(None);
        };

        let mut record = Record::lock(&mut db, self.seen.record.row.id).await?;
        let shown = match (&said, ask_about) {
            (Said::Question(_), AskAbout::WhatHoldsNow) => record.as_it_is(),
            _ => {
                // Its event may have come late, and so may the results.
                let written = command.created.unwrap_or(i64::MAX).min(row.created);
                let latest = written + TIME_PRECISION;
                let run = db.run_shown_at(record.row.id, latest, row.run_id).await?;
                record.as_shown(&mut db, run).await?
            }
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
            if heard.outcomes.contains(&CommandOutcome::Rerun) {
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

    async fn rerun(&self, db: &mut Db, record: &mut Record, by: &str, shown: &Shown) -> Result<()> {
        let rerun = Rerun {
            by,
            request: Request::Retry,
            // Not for a commit that was pushed after they asked.
            vouches: shown.has_results_for(&record.row.subject.head),
            detail: "on the forge",
        };
        request_rerun(db, &self.repo.path, record, rerun).await
    }

    /// Its text is that of its event. Its thread and time come from the forge, if that still has it.
    fn command_of(&self, row: &CommandRow) -> PostedCommand {
        let id = CommentId(row.comment_id.clone());
        let posted = self.ours.command(&id);
        PostedCommand {
            thread: posted.and_then(|posted| posted.thread.clone()),
            created: posted.and_then(|posted| posted.created),
            id,
            author: row.author.clone(),
            body: row.text.clone().unwrap_or_default(),
            is_edited: row.is_edited,
        }
    }

    /// Its key is that of the text before credentials were masked.
    fn answer_of(&self, row: &CommandRow) -> Option<Answer> {
        Some(Answer {
            key: CommandKey(row.key),
            ..self.command_of(row).answer(row.answer.as_ref()?)
        })
    }

    async fn post_answers(self) -> Result<()> {
        let mut rows = self.open_rows().await?;
        rows.retain(|row| row.answer.is_some());
        let answers: Vec<_> = rows.iter().filter_map(|row| self.answer_of(row)).collect();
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
