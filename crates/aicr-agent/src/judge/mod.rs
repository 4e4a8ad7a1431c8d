//! The judge stage: puts one task to the model, and has its findings anchored and verified.
//!
//! The entry point is [`judge`].

pub(crate) mod outcome;
mod reader;

use aicr_model::{Conversation, Message};
use aicr_results::Usage;

use crate::conversation::grounds::{self, Citation};
use crate::conversation::prompt::FileList;
use crate::conversation::session::{NoAnswer, Session};
use crate::conversation::shared::Shared;
use crate::conversation::{prompt, schema};
use crate::judge::outcome::Outcome;
use crate::judge::reader::Reader;
use crate::task::Task;
use crate::verify::{Ruling, Verified, verify_with};

const UNPLACED: &str = "the model reported a violation and did not say where; run again";

pub(crate) struct Judged {
    pub outcome: Outcome,
    pub usage: Usage,
    /// Set if the conversation broke off, or no answer in it could be read.
    pub failure: Option<NoAnswer>,
}

/// `is_system_shared` says that a later task starts as this one does.
pub(crate) async fn judge(shared: &Shared<'_>, task: &Task<'_>, is_system_shared: bool) -> Judged {
    let plan = shared.plan;
    let conversation = opening(shared, task, is_system_shared);
    let mut session = Session::new(shared);
    let mut reader = Reader::new(plan, task);
    let asked = session.ask(conversation, |reply| reader.read(reply)).await;

    let reading = reader.finish();
    let failure = match asked {
        // What is wrong with the last answer is recorded for the criteria that it concerns.
        Err(NoAnswer::Unusable { .. }) if reading.is_some() => None,
        asked => asked.err(),
    };
    let reading = reading.unwrap_or_default();
    let mut outcome = reading.outcome;
    if let Some(failure) = &failure {
        for id in &task.criteria {
            outcome.unsettled.insert(*id, failure.to_string());
        }
    }

    outcome.evidence = session.evidence;
    outcome.evidence.is_confidential |= task.whole.iter().any(|whole| whole.is_confidential);
    for question in &outcome.questions {
        outcome.evidence.add_file(plan, &question.path);
    }
    let checking = keep_confirmed(shared, task, &reading.cited, &mut outcome).await;
    for id in reading.unplaced {
        if !outcome.findings.iter().any(|it| it.criterion == id) {
            outcome
                .unsettled
                .entry(id)
                .or_insert_with(|| UNPLACED.to_owned());
        }
    }
    Judged {
        outcome,
        usage: session.usage + checking,
        failure,
    }
}

fn opening(shared: &Shared<'_>, task: &Task<'_>, is_system_shared: bool) -> Conversation {
    let instructions = if task.criteria.is_empty() {
        prompt::DESCRIBE
    } else {
        prompt::JUDGE
    };
    Conversation {
        system: prompt::system(instructions, shared.plan, &task.criteria),
        is_system_shared,
        answer_schema: Some(schema::of_judging(shared.plan, task)),
        messages: vec![Message::User(prompt::judging(shared, task))],
        ..Conversation::default()
    }
}

/// A finding that could not be checked leaves its criterion without a verdict.
async fn keep_confirmed(
    shared: &Shared<'_>,
    task: &Task<'_>,
    cited: &[Vec<Citation>],
    outcome: &mut Outcome,
) -> Usage {
    let suspects = std::mem::take(&mut outcome.findings);
    let is_cross_file = task.whole.is_some() || suspects.iter().any(|claim| claim.is_cross_file);
    let file_list = if is_cross_file {
        FileList::Shown
    } else {
        FileList::Hidden
    };
    let verified = match grounds::read_for_verifier(shared, cited).await {
        Ok(read) => {
            outcome.evidence.join(read.evidence);
            verify_with(shared, &suspects, file_list, &read.grounds).await
        }
        Err(cause) => Verified {
            rulings: vec![Ruling::Unchecked { cause }; suspects.len()],
            ..Verified::default()
        },
    };
    for (mut claim, ruling) in suspects.into_iter().zip(verified.rulings) {
        match ruling {
            Ruling::Confirmed { severity } => {
                // A finding is only as severe as both conversations hold it to be.
                claim.severity = claim.severity.min(severity.unwrap_or(claim.severity));
                outcome.findings.push(claim);
            }
            Ruling::Refuted => {}
            Ruling::Unchecked { cause } => {
                let cause = format!("a suspected violation could not be checked: {cause}");
                outcome.unsettled.insert(claim.criterion, cause);
            }
        }
    }
    outcome.evidence.join(verified.evidence);
    verified.usage
}
