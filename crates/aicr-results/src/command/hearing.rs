//! Works out what one comment does.

use aicr_settings::Text;

use super::decider::Decider;
use super::naming::{check_named, finding_meant, finding_named};
use super::question::Question;
use super::refused::Refused;
use super::said::{Command, first_word};
use crate::bypass::BypassRefused;
use crate::fingerprint::Fingerprint;
use crate::record::{Fact, View};
use crate::result::CriterionResult;
use crate::subject::Subject;

/// A longer reason is cut, since it goes into checks and comments.
const MAX_REASON_CHARS: usize = 500;
/// Each costs a look at all of the results.
pub(super) const MAX_COMMANDS: usize = 50;
/// What our own comments have in the place of a reason.
const PLACEHOLDER: &str = "REASON";

/// One comment's writer, and what they were looking at.
#[derive(Debug, Clone, Copy)]
pub struct Hearing<'a> {
    /// The writer.
    pub decider: Decider<'a>,
    /// Whether they have write access on the forge.
    pub can_write: bool,
    /// Whether the comment has changed since it was written.
    pub is_edited: bool,
    /// The findings whose comments are in its thread.
    pub thread: &'a [Fingerprint],
    /// What the results that they saw were of.
    pub subject: &'a Subject,
    /// The facts as far as those results, and all decisions.
    pub facts: &'a [Fact],
}

/// What some commands come to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Heard {
    /// To add to the record.
    pub facts: Vec<Fact>,
    /// One for each command.
    pub outcomes: Vec<CommandOutcome>,
}

impl From<CommandOutcome> for Heard {
    fn from(outcome: CommandOutcome) -> Self {
        Self {
            facts: vec![],
            outcomes: vec![outcome],
        }
    }
}

/// What one command did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandOutcome {
    /// A review is to be asked for.
    Rerun,
    /// Checks pass now.
    Bypassed {
        /// Their titles.
        titles: Vec<Text>,
        /// The titles of those that still block.
        left: Vec<Text>,
    },
    /// A finding is set aside.
    Dismissed(Fingerprint),
    /// A finding counts again.
    Undismissed(Fingerprint),
    /// Nothing, and what would have been valid.
    Refused(Refused, Choices),
}

/// What a refused command could have named.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Choices {
    /// No other words would have done better.
    None,
    /// One of the commands.
    Commands,
    /// The checks that can be bypassed.
    Checks(Vec<CriterionResult>),
    /// The findings that the command could apply to, each with its place.
    Findings(Vec<(Fingerprint, String)>),
}

impl Hearing<'_> {
    /// Obeys each command, in the light of those before it.
    pub fn obey(&self, commands: &[Command]) -> Heard {
        if commands.len() > MAX_COMMANDS {
            return CommandOutcome::Refused(Refused::TooMany, Choices::None).into();
        }
        let mut facts = self.facts.to_vec();
        let mut outcomes = vec![];
        for command in commands {
            let seen = View::new(self.subject, &facts);
            let outcome = self.obey_one(command, &seen, &mut facts);
            outcomes.push(outcome.unwrap_or_else(|why| self.refusal(why, command, &seen)));
        }
        Heard {
            facts: facts.split_off(self.facts.len()),
            outcomes,
        }
    }

    /// The question that `text` puts, or else its refusal. The author may always ask.
    pub fn question(&self, text: &str, is_public: bool) -> Result<Question, CommandOutcome> {
        let seen = View::new(self.subject, self.facts);
        self.read_question(text, is_public, &seen).map_err(|why| {
            let choices = match why {
                Refused::NotACommand => Choices::Commands,
                Refused::UnknownFinding | Refused::AmbiguousFinding => findings(&seen, |_| true),
                _ => Choices::None,
            };
            CommandOutcome::Refused(why, choices)
        })
    }

    fn read_question(&self, text: &str, is_public: bool, seen: &View) -> Result<Question, Refused> {
        let meant = finding_meant(&seen.finding_ids(), self.thread, text);
        if meant == Err(Refused::UnknownFinding) && self.thread.is_empty() {
            return Err(Refused::NotACommand);
        }
        self.require(self.can_write || self.decider.is_author())?;
        let results = self.decider.results_today(seen)?;
        let (id, text) = meant?;
        let results = results.for_readers(is_public);
        let finding = results.finding(id).ok_or(Refused::UnknownFinding)?;
        let result = results.result(id.criterion_id);
        // Code cannot refute what rests on another system.
        let may_be_refuted = result.is_some_and(|it| it.bypassable && !it.confidential);
        Ok(Question {
            id,
            finding: finding.clone(),
            text: text.to_owned(),
            may_withdraw: may_be_refuted && finding.stands() && !seen.was_questioned(id),
        })
    }

    fn obey_one(
        &self,
        command: &Command,
        seen: &View,
        facts: &mut Vec<Fact>,
    ) -> Result<CommandOutcome, Refused> {
        if !matches!(command, Command::Unknown | Command::Misplaced) {
            self.require(self.can_write)?;
        }
        match command {
            Command::Unknown => Err(Refused::NotACommand),
            Command::Misplaced => Err(Refused::Misplaced),
            Command::Rerun if seen.is_settled(self.decider.stage) => Err(Refused::Closed),
            Command::Rerun => Ok(CommandOutcome::Rerun),
            Command::Bypass(words) => self.bypass(words, seen, facts),
            Command::Dismiss(words) => {
                self.decider.results_today(seen)?;
                let (id, words) = self.one_finding(words, seen)?;
                facts.push(self.decider.dismiss(seen, id, reason(words)?)?);
                Ok(CommandOutcome::Dismissed(id))
            }
            Command::Undismiss(words) => {
                let (id, _) = self.one_finding(words, seen)?;
                facts.push(self.decider.undismiss(seen, id)?);
                Ok(CommandOutcome::Undismissed(id))
            }
        }
    }

    /// The finding that `words` are about, and the words after its id.
    fn one_finding<'w>(
        &self,
        words: &'w str,
        seen: &View,
    ) -> Result<(Fingerprint, &'w str), Refused> {
        let ids = seen.finding_ids();
        if ids.is_empty() {
            self.decider.require_open()?;
        }
        let (id, words) = finding_meant(&ids, self.thread, words)?;
        match finding_named(&ids, first_word(words).0) {
            Ok(_) => Err(Refused::SeveralFindings),
            Err(_) => Ok((id, words)),
        }
    }

    fn bypass(
        &self,
        words: &str,
        seen: &View,
        facts: &mut Vec<Fact>,
    ) -> Result<CommandOutcome, Refused> {
        let results = self.decider.results_today(seen)?;
        let (checks, words) = check_named(self.decider.effective, words)?;
        let given = self.decider.bypass(seen, checks, reason(words)?)?;
        let mut titles = vec![];
        let mut left = vec![];
        for result in results.criteria.iter().filter(|result| !result.passes()) {
            let is_own =
                |fact: &Fact| matches!(fact, Fact::Bypassed(it) if it.criterion_id() == result.id);
            if given.iter().any(is_own) {
                titles.push(result.title.clone());
            } else {
                left.push(result.title.clone());
            }
        }
        facts.extend(given);
        Ok(CommandOutcome::Bypassed { titles, left })
    }

    fn require(&self, has_the_right: bool) -> Result<(), Refused> {
        if self.is_edited {
            Err(Refused::Edited)
        } else if !has_the_right {
            Err(Refused::NoWriteAccess)
        } else {
            Ok(())
        }
    }

    fn refusal(&self, why: Refused, command: &Command, seen: &View) -> CommandOutcome {
        let choices = match (why, command) {
            (Refused::NotACommand | Refused::Misplaced | Refused::NoReason, _) => Choices::Commands,
            (Refused::Edited | Refused::NoWriteAccess | Refused::ByAuthor, _)
            | (Refused::Bypass(BypassRefused::ByAuthor) | Refused::Closed, _) => Choices::None,
            (_, Command::Undismiss(_)) => findings(seen, |id| !seen.dismissals_of(id).is_empty()),
            _ => self.choices_of(command, seen).unwrap_or(Choices::None),
        };
        CommandOutcome::Refused(why, choices)
    }

    fn choices_of(&self, command: &Command, seen: &View) -> Option<Choices> {
        let results = self.decider.results_today(seen).ok()?;
        if let Command::Bypass(_) = command {
            let open = results.criteria.iter().filter(|it| it.can_be_bypassed());
            return Some(Choices::Checks(open.cloned().collect()));
        }
        let findings = results.fingerprinted();
        let open = findings.filter(|(finding, _)| results.is_dismissible(finding));
        let choices = open.map(|(finding, id)| (id, finding.place())).collect();
        Some(Choices::Findings(choices))
    }
}

fn findings(view: &View, is_wanted: impl Fn(Fingerprint) -> bool) -> Choices {
    let findings = view.results.iter().flat_map(|it| it.fingerprinted());
    let wanted = findings.filter(|(_, id)| is_wanted(*id));
    Choices::Findings(wanted.map(|(it, id)| (id, it.place())).collect())
}

fn reason(words: &str) -> Result<Text, Refused> {
    let reason: String = words.chars().take(MAX_REASON_CHARS).collect();
    let reason = Text::new(reason).filter(|it| it.as_str() != PLACEHOLDER);
    reason.ok_or(Refused::NoReason)
}
