//! The conclude stage: sets the tasks that hold the change as a whole against every criterion, and
//! that write the overview, the risk and the labels. The judge stage carries them out.
//!
//! The entry point is [`tasks`].

use std::collections::BTreeSet;

use aicr_results::CriterionId;

use crate::claim::{Claim, criteria_of};
use crate::conversation::prompt;
use crate::conversation::shared::Shared;
use crate::ledger::Ledger;
use crate::plan::packing::{fill, group_criteria};
use crate::task::{Task, WholeChange};

/// The tasks that conclude a review. The first also writes the overview.
///
/// Every criterion is asked, and not only those with a cross-check: one that calls for a test or a
/// changelog entry must not pass because no batch thought to raise the question.
pub(crate) fn tasks<'a>(shared: &Shared<'a>, ledger: &Ledger) -> Vec<Task<'a>> {
    let mut questions = ledger.questions.clone();
    // Batches end in any order, and the prompt should not depend on it.
    questions.sort_by_cached_key(|question| (question.sort_key(), question.message.clone()));
    questions.dedup();
    let whole = WholeChange {
        file_list: prompt::file_list(shared, &ledger.notes),
        questions: vec![],
        wants_overview: false,
        is_recheck: false,
        is_confidential: !ledger.confidential.is_empty(),
    };
    let mut tasks = vec![];
    for group in group_criteria(shared.plan, shared.sizes) {
        let mut runs = runs_of_questions(shared, &questions, &group).into_iter();
        tasks.push(task(group, runs.next().unwrap_or_default(), &whole));
        tasks.extend(runs.map(|run| task(criteria_of(&run), run, &whole)));
    }
    if let Some(whole) = tasks.first_mut().and_then(|task| task.whole.as_mut()) {
        whole.wants_overview = true;
    }
    tasks
}

/// One task that both judges the only batch and concludes, if that fits. It saves a call.
pub(crate) fn combined<'a>(shared: &Shared<'a>, batch: &Task<'a>) -> Option<Task<'a>> {
    let [conclusion] = <[Task<'a>; 1]>::try_from(tasks(shared, &Ledger::default())).ok()?;
    let list_bytes = conclusion.whole.as_ref()?.file_list.len();
    let piece_bytes: usize = batch.pieces.iter().map(|piece| piece.bytes).sum();
    if list_bytes + piece_bytes > shared.sizes.batch * 5 / 4 {
        return None;
    }
    Some(Task {
        pieces: batch.pieces.clone(),
        ..conclusion
    })
}

/// Tasks that ask whether earlier `findings` still hold, and nothing else.
pub(crate) fn rechecking<'a>(
    shared: &Shared<'a>,
    findings: &[Claim],
    is_confidential: bool,
) -> Vec<Task<'a>> {
    let whole = WholeChange {
        file_list: prompt::file_list(shared, &Default::default()),
        questions: vec![],
        wants_overview: false,
        is_recheck: true,
        is_confidential,
    };
    group_criteria(shared.plan, shared.sizes)
        .iter()
        .flat_map(|group| runs_of_questions(shared, findings, group))
        .map(|run| task(criteria_of(&run), run, &whole))
        .collect()
}

/// The questions about `criteria`, in as many runs as it takes for each to fit a conversation.
fn runs_of_questions(
    shared: &Shared<'_>,
    questions: &[Claim],
    criteria: &BTreeSet<CriterionId>,
) -> Vec<Vec<Claim>> {
    let own = questions
        .iter()
        .filter(|question| criteria.contains(&question.criterion));
    fill(own.cloned(), prompt::claim_bytes, shared.sizes.batch / 4)
}

fn task<'a>(
    criteria: BTreeSet<CriterionId>,
    questions: Vec<Claim>,
    whole: &WholeChange,
) -> Task<'a> {
    Task {
        criteria,
        pieces: vec![],
        whole: Some(WholeChange {
            questions,
            ..whole.clone()
        }),
    }
}
