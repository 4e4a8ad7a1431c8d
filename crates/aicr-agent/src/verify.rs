//! Has a fresh conversation try to refute findings. Nothing found, nothing spent.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::session::{Reading, Session, unusable_answer};
use crate::{answer::extract, claim::Claim, judge::Outcome, plan::Plan, prompt};

#[derive(Deserialize)]
struct Rulings {
    findings: BTreeMap<String, String>,
}

/// Keeps the confirmed findings. One that could not be checked leaves its criterion without a verdict.
pub(crate) async fn verify(plan: &Plan<'_>, session: &mut Session<'_>, outcome: &mut Outcome) {
    let claims: Vec<Claim> = outcome.local.iter().chain(&outcome.wide).cloned().collect();
    if claims.is_empty() {
        return;
    }
    let system = prompt::system(
        prompt::VERIFY,
        plan,
        &claims.iter().map(|claim| claim.criterion).collect(),
    );
    let briefing = outcome
        .task
        .briefing
        .as_deref()
        .filter(|_| !outcome.wide.is_empty());
    let rulings = session
        .ask(
            system,
            prompt::verifying(plan, briefing, &claims),
            |reply| read(reply, claims.len()),
        )
        .await;

    let mut index = 0;
    let mut is_confirmed = |claim: &Claim| {
        let ruling = rulings.as_ref().map_err(Clone::clone).and_then(|rulings| {
            rulings
                .get(index)
                .copied()
                .flatten()
                .ok_or_else(|| unusable_answer("it left a finding unchecked"))
        });
        index += 1;
        ruling.unwrap_or_else(|cause| {
            outcome.unsettled.insert(
                claim.criterion,
                format!("a suspected violation could not be checked: {cause}"),
            );
            false
        })
    };
    outcome.local.retain(&mut is_confirmed);
    outcome.wide.retain(&mut is_confirmed);
}

/// For each finding, whether it is confirmed.
fn read(reply: &str, count: usize) -> Reading<Vec<Option<bool>>> {
    let given = match extract::<Rulings>(reply, "findings") {
        Ok(rulings) => rulings.findings,
        Err(problem) => return Reading::unusable(problem),
    };
    let ruling = |number: usize| {
        let word = given.get(&number.to_string())?.trim().to_lowercase();
        [("confirmed", true), ("refuted", false)]
            .into_iter()
            .find(|(start, _)| word.starts_with(start))
            .map(|(_, holds)| holds)
    };
    let rulings: Vec<_> = (1..=count).map(ruling).collect();
    let missing = (1..).zip(&rulings).filter(|(_, ruling)| ruling.is_none());
    Reading {
        problems: missing
            .map(|(number, _)| format!("finding {number} is neither confirmed nor refuted"))
            .collect(),
        usable: Some(rulings),
    }
}
