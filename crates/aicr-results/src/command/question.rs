//! A question about a finding, and its answer.

use crate::finding::{Finding, Lines};
use crate::fingerprint::Fingerprint;
use crate::record::{Fact, View};
use crate::usage::Usage;

/// A question that is to be answered.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// The id of the finding.
    pub id: Fingerprint,
    /// The finding, as the repository's readers may see it.
    pub finding: Finding,
    /// The asker's words.
    pub text: String,
    /// Whether this is the finding's one try at being withdrawn.
    pub may_withdraw: bool,
}

impl Question {
    /// What `explanation` adds to the record: the review without the finding, or that the finding
    /// has used up its try.
    pub fn fact(&self, explanation: &Explanation, view: &View, facts: &[Fact]) -> Option<Fact> {
        if !self.may_withdraw {
            return None;
        }
        if explanation.ruling != Ruling::Refuted {
            return Some(view.used_try(self.id));
        }
        let reviewed = Fact::newest_review(facts)?.clone();
        Some(reviewed.refuting(self.id, explanation.usage).into())
    }
}

/// A reviewer's answer to a [`Question`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Explanation {
    /// In the reviewer's words.
    pub text: String,
    /// The code that it rests on.
    pub grounds: Vec<Ground>,
    /// What becomes of the finding.
    pub ruling: Ruling,
    /// What the answer cost.
    pub usage: Usage,
}

/// Lines of a file after the change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ground {
    /// The file.
    pub path: String,
    /// The lines.
    pub lines: Lines,
    /// Their text, with credentials masked.
    pub code: String,
}

/// What an answer does to its finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    /// Nothing speaks against it.
    Stands,
    /// The answer speaks against it, but the code alone did not bear that out.
    Upheld,
    /// The answer speaks against it, but may not withdraw it.
    Doubted,
    /// Code refutes it, and it is withdrawn.
    Refuted,
}
