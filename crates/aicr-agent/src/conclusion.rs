//! The last step: settles the cross-checks, and describes the change as a whole.

use crate::packing::{Piece, fill, group_criteria};
use crate::{claim::Claim, judge::Task, ledger::Ledger, prompt, session::Shared};

/// The tasks that conclude a review. The first also writes the overview.
pub(crate) fn tasks(shared: &Shared<'_>, ledger: &Ledger) -> Vec<Task> {
    let Shared { plan, sizes, .. } = *shared;
    let briefing = prompt::briefing(plan, ledger, sizes.batch / 2);
    let mut questions = ledger.questions.clone();
    // Batches end in any order, and the prompt should not depend on it.
    questions.sort_by_key(|question| {
        (
            question.document,
            question.lines.as_ref().map(|lines| lines.start),
            question.criterion,
        )
    });
    let groups = group_criteria(
        plan,
        questions
            .iter()
            .map(|question| question.criterion)
            .collect(),
        sizes,
    );
    let runs = groups.iter().flat_map(|group| {
        let of_group = questions
            .iter()
            .filter(|question| group.contains(&question.criterion))
            .cloned();
        fill(of_group, weight, sizes.batch / 4)
    });
    let mut runs: Vec<Vec<Claim>> = runs.collect();
    runs.resize(runs.len().max(1), vec![]);
    let task = |(index, questions)| Task {
        pieces: vec![],
        briefing: Some(briefing.clone()),
        questions,
        wants_overview: index == 0,
    };
    runs.into_iter().enumerate().map(task).collect()
}

/// One task that both judges the only batch and concludes, if that fits. It saves a wait.
pub(crate) fn combined(shared: &Shared<'_>, ledger: &Ledger, batch: &[Piece]) -> Option<Task> {
    let [task] = <[Task; 1]>::try_from(tasks(shared, ledger)).ok()?;
    let task = Task {
        pieces: batch.to_vec(),
        ..task
    };
    let parts = batch
        .iter()
        .map(|piece| piece.bytes)
        .chain(task.questions.iter().map(weight))
        .chain(task.briefing.iter().map(String::len));
    let fits = parts.sum::<usize>() <= shared.sizes.batch * 5 / 4;
    (fits && group_criteria(shared.plan, task.criteria(), shared.sizes).len() == 1).then_some(task)
}

fn weight(question: &Claim) -> usize {
    question.message.len() + 300
}
