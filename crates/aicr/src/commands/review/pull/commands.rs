//! Obeys and answers the comments that are addressed to us.
//!
//! A comment is new until it has an answer. Each run answers all that it finds before it publishes,
//! so a new one was written while the results in the memo were shown, and is about those.

use aicr_forge::{Comments, ForgeError, Publisher, PullRequest};
use aicr_pull::Remembered;
use aicr_render::plan::{Answer, OurComments};
use aicr_render::{Marker, explanation_text, outcomes_text, refusal_text};
use aicr_results::{Command, Decider, Fact, Hearing, Question, Said, Stage, Subject};

use super::memo::remembered_in;
use super::movement::{Movement, is_outrun, movement};
use super::prepared::Prepared;
use super::results::Results;
use super::unanswered::Unanswered;
use crate::commands::review;

/// Gives the pull request and its comments as they are once no command is left, or once it moved.
pub async fn hear_all(
    args: &review::Args,
    prepared: &Prepared<'_>,
    results: &mut Results,
) -> anyhow::Result<(PullRequest, OurComments, Movement)> {
    let forge = prepared.forge;
    let mut memo = prepared.ours.memo();
    let mut has_heard = false;
    loop {
        let pull = forge.pull(prepared.pull.number).await?;
        let publisher = Publisher { forge, pull: &pull };
        let ours = publisher.our_comments(Comments::All).await?;
        let shown = remembered_in(&ours).unwrap_or_default();
        let mut movement = movement(prepared, &pull).await?;
        if movement == Movement::None && ours.memo() != memo {
            // Another run has written the memo. Taking its decisions would drop those that we have
            // heard, and its review is newer than one that we have reused.
            if has_heard || results.is_reused || is_outrun(results, &shown.facts) {
                movement = Movement::SameHead;
            }
            results.catch_up_with(&shown);
            memo = ours.memo();
        }
        let commands = Commands {
            args,
            prepared,
            ours: &ours,
        };
        if movement != Movement::None || !commands.hear(&shown, results).await? {
            return Ok((pull, ours, movement));
        }
        has_heard = true;
    }
}

pub struct Commands<'a> {
    pub args: &'a review::Args,
    pub prepared: &'a Prepared<'a>,
    pub ours: &'a OurComments,
}

impl Commands<'_> {
    /// For a run that has no results to decide about, so that every decision is refused.
    pub fn refuse(&self, unanswered: &[Unanswered], stage: Stage) -> Vec<Answer> {
        let refuse = |comment: &Unanswered| {
            let mut hearing = self.hearing(comment, &self.prepared.subject, &[]);
            hearing.decider.stage = stage;
            let outcomes = match &comment.said {
                Said::Commands(commands) => hearing.obey(commands).outcomes,
                Said::Question(text) => Vec::from_iter(hearing.question(text, true).err()),
            };
            let text = outcomes_text(&outcomes, None, &self.prepared.style);
            comment.command.answer(&text)
        };
        // It waits for the draft's review, or else the dismissal would outlive it.
        let waits = |it: &Unanswered| stage == Stage::Draft && it.said.has_undismissal();
        let due = unanswered.iter().filter(|comment| !waits(comment));
        due.map(refuse).collect()
    }

    /// Adds their decisions and answers to `results`. `shown` is the memo as it stands. False if
    /// there were none.
    async fn hear(&self, shown: &Remembered, results: &mut Results) -> Result<bool, ForgeError> {
        let forge = self.prepared.forge;
        let mut unanswered =
            Unanswered::among(forge, self.ours, &results.heard, &results.answers).await?;
        // A review that was asked for after this one began is left to the next run.
        unanswered.retain(|comment| !comment.is_rerun() || self.prepared.knows_of(comment));
        for comment in &unanswered {
            let text = match &comment.said {
                Said::Commands(commands) => self.obey(comment, commands, shown, results),
                Said::Question(text) => self.answer(comment, text, results).await,
            };
            results.answers.push(comment.command.answer(&text));
        }
        self.note_as_heard(results);
        Ok(!unanswered.is_empty())
    }

    fn note_as_heard(&self, results: &mut Results) {
        for command in self.ours.commands() {
            let key = command.key();
            let is_answered = self.ours.has(Marker::Answer(key))
                || results.answers.iter().any(|answer| answer.key == key);
            if is_answered && command.said().is_some_and(|said| said.has_decision()) {
                results.heard.insert(key);
            }
        }
        let is_posted = |answer: &Answer| self.ours.has(Marker::Answer(answer.key));
        results.answers.retain(|answer| !is_posted(answer));
    }

    fn obey(
        &self,
        comment: &Unanswered,
        commands: &[Command],
        shown: &Remembered,
        results: &mut Results,
    ) -> String {
        let now = results.reviewed.subject();
        let subject = shown.subject().unwrap_or(now);
        let mut facts = results.decisions.clone();
        if shown.is_whole() {
            facts.extend(Fact::newest_review(&shown.facts).cloned().map(Fact::from));
        } else if shown.subject() == Some(now) {
            // The memo had no room for the findings, so they have been found again.
            facts.push(results.reviewed.clone().into());
        }
        let heard = self.hearing(comment, subject, &facts).obey(commands);
        let outdated = (subject != now).then_some(&subject.head);
        let text = outcomes_text(&heard.outcomes, outdated, &self.prepared.style);
        results.decisions.extend(heard.facts);
        text
    }

    async fn answer(&self, comment: &Unanswered, text: &str, results: &mut Results) -> String {
        let style = &self.prepared.style;
        let is_public = self.prepared.pull.is_public;
        let subject = results.reviewed.subject();
        let question = self
            .hearing(comment, subject, &results.facts())
            .question(text, is_public);
        match question {
            Ok(question) => match self.ask(&question, results).await {
                Ok(text) => text,
                Err(cause) => refusal_text(&cause, style),
            },
            Err(refusal) => outcomes_text(&[refusal], None, style),
        }
    }

    /// An error is the cause of there being no answer.
    async fn ask(&self, question: &Question, results: &mut Results) -> Result<String, String> {
        let Prepared {
            read,
            effective,
            wiring,
            ..
        } = self.prepared;
        let standing = &results.standing;
        let ask = async |options: aicr_agent::Options<'_>| {
            aicr_agent::answer(&read.change, effective, &options, question, standing).await
        };
        let answered = self.args.with_options(wiring, ask).await?;
        results.decisions.extend(question.used_try(&results.view()));
        if let Some(reviewed) = question.withdrawal(&answered.explanation, &results.facts()) {
            results.reviewed = reviewed;
        }
        results.standing = answered.standing;
        Ok(explanation_text(question, &answered.explanation))
    }

    fn hearing<'h>(
        &'h self,
        comment: &'h Unanswered,
        subject: &'h Subject,
        facts: &'h [Fact],
    ) -> Hearing<'h> {
        let prepared = self.prepared;
        Hearing {
            decider: Decider {
                login: &comment.login,
                forge_login: &comment.login,
                author: &prepared.pull.author,
                stage: prepared.stage,
                effective: &prepared.effective,
                at: comment.command.created.unwrap_or_default(),
            },
            can_write: comment.can_write,
            is_edited: comment.command.is_edited,
            thread: &comment.thread,
            subject,
            facts,
        }
    }
}
