//! One finding over the life of a pull request.

use std::collections::BTreeSet;

use aicr_settings::CriterionId;
use serde::{Deserialize, Serialize};

use super::moves::{Fate, Moves};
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
    /// Whether it has been found on other code than at first sight.
    pub is_edited: bool,
    /// Whether its code has changed since it was last found.
    pub has_changed: bool,
    pub ending: Option<Ending>,
}

/// A thread in the new head, waiting to be found again.
pub(super) struct Moved {
    pub thread: Thread,
    pub fate: Fate,
}

/// The code of the findings that continue no thread.
#[derive(Default)]
pub(super) struct Newcomers(BTreeSet<(CriterionId, String)>);

impl Newcomers {
    pub fn add(&mut self, finding: &Finding) {
        self.0.insert((finding.criterion_id, code_of(finding)));
    }

    /// Whether one has the thread's code, perhaps with more or less at its end.
    fn has_code_of(&self, thread: &Thread) -> bool {
        let own = (thread.id.criterion_id, thread.code.clone());
        let neighbours = [
            self.0.range(&own..).next(),
            self.0.range(..&own).next_back(),
        ];
        neighbours
            .into_iter()
            .flatten()
            .any(|(criterion_id, code)| {
                let has_code = !code.is_empty() && !thread.code.is_empty();
                let is_alike = code.starts_with(&thread.code) || thread.code.starts_with(code);
                *criterion_id == thread.id.criterion_id && has_code && is_alike
            })
    }
}

impl Thread {
    /// `earlier` is the thread that the finding continues, if there is one.
    pub fn found(id: Fingerprint, finding: &Finding, earlier: Option<&Thread>) -> Self {
        let code = code_of(finding);
        Self {
            id,
            path: finding.path.clone(),
            side: finding.side,
            lines: finding.lines,
            is_edited: earlier.is_some_and(|it| it.is_edited || it.code != code),
            code,
            has_changed: false,
            ending: None,
        }
    }

    pub fn moved(&self, moves: &Moves) -> Moved {
        let destination = moves.destination(&self.path, self.side, self.lines);
        let is_touched = matches!(destination.fate, Fate::Edited | Fate::Deleted);
        let thread = Self {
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
    pub fn end(&mut self, newcomers: &Newcomers) {
        self.ending = Some(if !self.has_changed {
            Ending::Withdrawn
        } else if newcomers.has_code_of(self) {
            Ending::Moved
        } else {
            Ending::Fixed
        });
    }
}

pub(super) fn code_of(finding: &Finding) -> String {
    finding.bare_code().chars().take(CODE_CHARS).collect()
}
