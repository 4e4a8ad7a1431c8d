//! One finding over the life of a pull request.

use std::collections::BTreeMap;

use aicr_settings::{CriterionId, Severity};
use serde::{Deserialize, Serialize};

use super::moves::{Fate, Moves};
use crate::commit::CommitSha;
use crate::finding::{Finding, Lines, Side};
use crate::fingerprint::Fingerprint;

/// Enough of a finding's code to tell it from its neighbours, and little enough for a comment.
const CODE_CHARS: usize = 160;

/// How a finding came to be gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Its code changed, and a complete review no longer finds it.
    Fixed,
    /// A complete review no longer finds it, although its code is not known to have changed.
    Withdrawn,
    /// Its code has gone from its place, and is a new finding in another.
    Moved,
    /// Someone questioned it, and code was found that refutes it.
    Refuted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Thread {
    pub id: Fingerprint,
    pub path: String,
    pub side: Side,
    #[serde(flatten)]
    pub lines: Lines,
    /// The start of its code when it was last found.
    pub code: String,
    pub severity: Severity,
    /// Whether it has been found on other code than at first sight.
    pub is_edited: bool,
    /// Whether its code has changed since it was last found.
    pub has_changed: bool,
    /// Whether a push since then could not be followed.
    pub is_lost: bool,
    pub ending: Option<Ending>,
    pub origin: Origin,
    pub site: Option<Site>,
}

/// Where and what a finding's code was when it was first seen or last touched. While this stays the
/// same, it is the very same code, whatever has been pushed around it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Origin {
    head: Option<CommitSha>,
    #[serde(flatten)]
    lines: Lines,
    code: String,
}

/// Where a finding is. Unlike an id, it means the same in every pull request. Make its digests with
/// a cryptographic hash, or an author could write other code with the site of a dismissed finding.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    /// Stands for what its lines are inside of, such as a function.
    pub enclosure: String,
    /// Stands for all of it: its criterion, file, enclosure and code, and the lines around that.
    pub whole: String,
}

/// A thread in the new head, waiting to be found again.
pub(super) struct Moved {
    pub thread: Thread,
    pub fate: Fate,
}

impl Moved {
    /// Whether `finding` is on most of the thread's lines and on no others, and no push has touched
    /// those. One on a small part of them is likely about something else.
    fn has_code_of(&self, finding: &Finding) -> bool {
        let thread = &self.thread;
        // Removed lines are counted in the merge base, which may have moved under them.
        let has_same_base = finding.side != Side::Old || thread.code == code_of(finding);
        let is_untouched = !thread.has_changed && !thread.is_lost;
        let is_on_most = 2 * finding.lines.count() >= thread.lines.count();
        is_untouched && has_same_base && is_on_most && thread.lines.contains(finding.lines)
    }
}

/// The code of the findings that continue no thread, with how many have it.
#[derive(Default)]
pub(super) struct Newcomers(BTreeMap<(CriterionId, String), usize>);

impl Newcomers {
    pub fn add(&mut self, finding: &Finding) {
        let key = (finding.criterion_id, code_of(finding));
        *self.0.entry(key).or_default() += 1;
    }

    /// Takes one that has the thread's code, perhaps with more or less at its end. One newcomer is
    /// where one thread went, so of five like lines that become one, four were fixed.
    fn take_like(&mut self, thread: &Thread) -> bool {
        let own = (thread.id.criterion_id, thread.code.clone());
        let neighbours = [
            self.0.range(&own..).next(),
            self.0.range(..&own).next_back(),
        ];
        let like = neighbours.into_iter().flatten().find(|(key, _)| {
            let (criterion_id, code) = key;
            let has_code = !code.is_empty() && !thread.code.is_empty();
            let is_alike = code.starts_with(&thread.code) || thread.code.starts_with(code);
            *criterion_id == thread.id.criterion_id && has_code && is_alike
        });
        let Some((key, count)) = like.map(|(key, count)| (key.clone(), *count)) else {
            return false;
        };
        match count {
            1 => self.0.remove(&key),
            _ => self.0.insert(key, count - 1),
        };
        true
    }
}

impl Thread {
    /// `earlier` is the thread that the finding continues, if there is one.
    pub fn found(
        id: Fingerprint,
        finding: &Finding,
        head: Option<&CommitSha>,
        earlier: Option<&Moved>,
    ) -> Self {
        let code = code_of(finding);
        let origin = match earlier {
            Some(earlier) if earlier.has_code_of(finding) => earlier.thread.origin.clone(),
            _ => Origin {
                head: head.cloned(),
                lines: finding.lines,
                code: code.clone(),
            },
        };
        Self {
            id,
            path: finding.path.clone(),
            side: finding.side,
            lines: finding.lines,
            is_edited: earlier.is_some_and(|it| it.thread.is_edited || it.thread.code != code),
            code,
            severity: finding.severity,
            has_changed: false,
            is_lost: false,
            ending: None,
            origin,
            site: None,
        }
    }

    pub fn moved(&self, moves: &Moves) -> Moved {
        let destination = moves.destination(&self.path, self.side, self.lines);
        let is_touched = matches!(destination.fate, Fate::Edited | Fate::Deleted);
        let thread = Self {
            is_lost: self.is_lost || destination.fate == Fate::Unknown,
            path: destination.path,
            lines: destination.lines,
            has_changed: self.has_changed || is_touched,
            ..self.clone()
        };
        Moved {
            thread,
            fate: destination.fate,
        }
    }

    /// For a thread that a complete review did not find.
    pub fn end(&mut self, newcomers: &mut Newcomers) {
        self.ending = Some(if !self.has_changed {
            Ending::Withdrawn
        } else if newcomers.take_like(self) {
            Ending::Moved
        } else {
            Ending::Fixed
        });
    }
}

pub(super) fn code_of(finding: &Finding) -> String {
    finding.bare_code().chars().take(CODE_CHARS).collect()
}
