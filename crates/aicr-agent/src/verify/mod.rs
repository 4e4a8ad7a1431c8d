//! The verify stage: has a fresh conversation try to refute findings. With none, nothing is spent.
//!
//! The entry point is [`verify`].

use std::collections::BTreeMap;

use aicr_model::{Conversation, Message};
use aicr_results::{Ground, Severity, Usage};
use serde::Deserialize;

use crate::claim::{Claim, criteria_of};
use crate::conversation::answer::extract;
use crate::conversation::evidence::Evidence;
use crate::conversation::prompt::FileList;
use crate::conversation::session::Session;
use crate::conversation::shared::Shared;
use crate::conversation::{prompt, schema};
use crate::rating;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Ruling {
    /// With the severity that follows from the verifier's own rating, if it gave one.
    Confirmed {
        severity: Option<Severity>,
    },
    Refuted,
    Unchecked {
        cause: String,
    },
}

#[derive(Default)]
pub(crate) struct Verified {
    /// One for each finding, in order.
    pub rulings: Vec<Ruling>,
    pub evidence: Evidence,
    pub usage: Usage,
}

#[derive(Deserialize)]
struct Answer {
    findings: BTreeMap<String, String>,
}

pub(crate) async fn verify(
    shared: &Shared<'_>,
    findings: &[Claim],
    file_list: FileList,
) -> Verified {
    verify_with(shared, findings, file_list, &[]).await
}

/// The same, with further code in view that is said to bear on the findings.
pub(crate) async fn verify_with(
    shared: &Shared<'_>,
    findings: &[Claim],
    file_list: FileList,
    grounds: &[Ground],
) -> Verified {
    if findings.is_empty() {
        return Verified::default();
    }
    let plan = shared.plan;
    let question = prompt::verifying(shared, findings, file_list, grounds);
    let conversation = Conversation {
        system: prompt::system(prompt::VERIFY, plan, &criteria_of(findings)),
        answer_schema: Some(schema::of_verifying(findings.len())),
        messages: vec![Message::User(question)],
        ..Conversation::default()
    };
    let mut session = Session::new(shared);
    let mut rulings = vec![None; findings.len()];
    let asked = session
        .ask(conversation, |reply| read(reply, &mut rulings))
        .await;

    let mut evidence = session.evidence;
    for finding in findings {
        evidence.add_file(plan, &finding.path);
    }
    if findings.iter().any(|finding| finding.is_cross_file) {
        evidence.add_whole_change(plan);
    }
    let unchecked = Ruling::Unchecked {
        cause: asked.err().map(|why| why.to_string()).unwrap_or_default(),
    };
    Verified {
        rulings: rulings
            .into_iter()
            .map(|ruling| ruling.unwrap_or_else(|| unchecked.clone()))
            .collect(),
        evidence,
        usage: session.usage,
    }
}

/// Fills in the rulings that are still missing, and says what the model should mend.
fn read(reply: &str, rulings: &mut [Option<Ruling>]) -> Vec<String> {
    let given = match extract::<Answer>(reply, "findings") {
        Ok(answer) => answer.findings,
        Err(problem) => return vec![problem],
    };
    let mut problems = vec![];
    for (number, ruling) in (1_usize..).zip(rulings) {
        if ruling.is_none() {
            *ruling = given.get(&number.to_string()).and_then(|text| parse(text));
        }
        if ruling.is_none() {
            problems.push(format!("finding {number} is neither confirmed nor refuted"));
        }
    }
    problems
}

fn parse(text: &str) -> Option<Ruling> {
    let text = text.trim().to_lowercase();
    if let Some(rest) = text.strip_prefix("confirmed") {
        let severity = rating::severity_stated_in(rest);
        Some(Ruling::Confirmed { severity })
    } else if text.starts_with("refuted") {
        Some(Ruling::Refuted)
    } else {
        None
    }
}
