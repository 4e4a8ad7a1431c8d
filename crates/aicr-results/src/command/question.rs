//! A question about a finding, and its answer.

use crate::finding::{Finding, Lines};
use crate::fingerprint::Fingerprint;
use crate::record::{Fact, Reviewed, View};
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
    /// That the finding has used up its try, however the answer turns out.
    pub fn used_try(&self, view: &View) -> Option<Fact> {
        self.may_withdraw.then(|| view.used_try(self.id))
    }

    /// The newest review among `facts` without the finding, if `explanation` withdraws it.
    pub fn withdrawal(&self, explanation: &Explanation, facts: &[Fact]) -> Option<Reviewed> {
        let is_withdrawn = self.may_withdraw && explanation.ruling == Ruling::Refuted;
        let reviewed = Fact::newest_review(facts).filter(|_| is_withdrawn)?;
        Some(reviewed.clone().refuting(self.id, explanation.usage))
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
    /// The answer speaks against it, but rests on no code that was looked up.
    Unfounded,
    /// The answer speaks against it, but the code alone did not bear that out.
    Upheld,
    /// The answer speaks against it, but may not withdraw it.
    Doubted,
    /// Code refutes it, and it is withdrawn.
    Refuted,
}
