//! Puts one task to the model.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CriterionId, Usage};

use crate::ledger::Overview;
use crate::reader::read;
use crate::session::{Session, Shared};
use crate::{claim::Claim, packing::Piece, prompt, tools::Basis, verify::verify};

/// The work of one conversation: pieces to judge, cross-checks to settle, or both.
#[derive(Debug, Clone, Default)]
pub(crate) struct Task {
    pub pieces: Vec<Piece>,
    /// The change as a whole. Only a task that has it can settle a cross-check.
    pub briefing: Option<String>,
    pub questions: Vec<Claim>,
    pub wants_overview: bool,
}

impl Task {
    pub fn criteria(&self) -> BTreeSet<CriterionId> {
        let of_pieces = self
            .pieces
            .iter()
            .flat_map(|piece| piece.criteria.iter().copied());
        of_pieces
            .chain(self.questions.iter().map(|question| question.criterion))
            .collect()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub task: Task,
    /// Findings that rest on their own piece and on look-ups.
    pub local: Vec<Claim>,
    /// Findings that rest on the change as a whole.
    pub wide: Vec<Claim>,
    /// Cross-checks that the pieces call for.
    pub questions: Vec<Claim>,
    pub notes: BTreeMap<(usize, usize), String>,
    pub overview: Option<Overview>,
    /// Criteria without a verdict, and why.
    pub unsettled: BTreeMap<CriterionId, String>,
    /// Why there was no answer at all.
    pub failure: Option<String>,
    pub usage: Usage,
    pub basis: Basis,
}

pub(crate) async fn judge(shared: &Shared<'_>, task: Task) -> Outcome {
    let (plan, criteria, mut session) = (shared.plan, task.criteria(), Session::new(shared));
    let instructions = if criteria.is_empty() {
        prompt::DESCRIBE
    } else {
        prompt::JUDGE
    };
    let (system, question) = (
        prompt::system(instructions, plan, &criteria),
        prompt::judging(plan, &task),
    );
    let answer = session
        .ask(system, question, |reply| read(plan, &task, reply))
        .await;
    let mut outcome = answer.unwrap_or_else(|cause| Outcome {
        unsettled: criteria.iter().map(|id| (*id, cause.clone())).collect(),
        failure: Some(cause),
        ..Outcome::default()
    });
    outcome.task = task;
    verify(plan, &mut session, &mut outcome).await;
    Outcome {
        usage: session.usage,
        basis: session.basis,
        ..outcome
    }
}
