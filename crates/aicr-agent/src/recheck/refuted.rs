//! Findings that an answer to a question has withdrawn.
//!
//! One stays withdrawn only while the code that refuted it does. Otherwise an author could add a
//! guard, have the finding withdrawn, and take the guard out again.

use std::slice;

use aicr_results::Usage;
use serde_json::json;

use super::following::follow;
use super::standing::Refuted;
use crate::claim::{Claim, criteria_of};
use crate::conversation::evidence::{Comparison, Evidence, revision};
use crate::conversation::grounds::{self, Citation};
use crate::conversation::prompt::FileList;
use crate::conversation::shared::Shared;
use crate::digest::digest;
use crate::ledger::Ledger;
use crate::stored::wording::criterion_digest;
use crate::verify::{Ruling, verify_with};

/// What the verifier made of a finding.
pub(crate) enum Tried {
    Refuted(Box<Refuted>),
    Confirmed(Evidence),
    Unchecked { cause: String },
}

/// Puts a finding to the verifier, with the cited code in view.
pub(crate) async fn try_to_refute(
    shared: &Shared<'_>,
    claim: &Claim,
    cited: &[Citation],
) -> (Tried, Usage) {
    let read = match grounds::read(shared, cited).await {
        Ok(read) => read,
        Err(cause) => return (Tried::Unchecked { cause }, Usage::default()),
    };
    let claims = slice::from_ref(claim);
    let mut verified = verify_with(shared, claims, FileList::Shown, &read.grounds).await;
    verified.evidence.join(read.evidence);
    let tried = match verified.rulings.pop() {
        Some(Ruling::Refuted) => Tried::Refuted(Box::new(Refuted {
            claim: claim.clone(),
            cited: cited.to_vec(),
            evidence: verified.evidence,
            wording: wording(shared, claim).unwrap_or_default(),
            reviewer: reviewer(shared),
            revision: revision(shared.plan),
        })),
        Some(Ruling::Unchecked { cause }) => Tried::Unchecked { cause },
        Some(Ruling::Confirmed { .. }) | None => Tried::Confirmed(verified.evidence),
    };
    (tried, verified.usage)
}

/// Takes out of the ledger the findings that are still refuted, and puts back those that no longer
/// are. Gives the refutations for the next review.
pub(crate) async fn keep_withdrawn(
    shared: &Shared<'_>,
    earlier: &[Refuted],
    ledger: &mut Ledger,
) -> Vec<Refuted> {
    let mut kept = vec![];
    for refuted in earlier {
        let is_same_rule = wording(shared, &refuted.claim).as_ref() == Some(&refuted.wording);
        let Some(claim) = follow(shared.plan, &refuted.claim).filter(|_| is_same_rule) else {
            continue;
        };
        let criterion = shared.plan.criteria.get(&claim.criterion);
        if criterion.is_some_and(|it| it.bypassable) {
            let refuted = Refuted {
                claim,
                ..refuted.clone()
            };
            kept.extend(keep_one_withdrawn(shared, refuted, ledger).await);
        } else {
            ledger.enter_unchecked(vec![claim], refuted.evidence.clone());
        }
    }
    kept
}

async fn keep_one_withdrawn(
    shared: &Shared<'_>,
    earlier: Refuted,
    ledger: &mut Ledger,
) -> Option<Refuted> {
    // In other words it may be another fault on the same lines.
    let found = ledger.finding_at(&earlier.claim).cloned();
    let claim = found.unwrap_or_else(|| earlier.claim.clone());
    let is_same_finding =
        claim.message == earlier.claim.message && claim.code == earlier.claim.code;
    let comparison = earlier.evidence.compare(shared.plan, shared.tools).await;
    // A pull request can be retargeted to a branch whose settings ask for leniency, and back.
    let is_same_reviewer = earlier.reviewer == reviewer(shared);
    if is_same_finding && is_same_reviewer && comparison == Comparison::Same {
        ledger.remove_finding(&claim);
        return Some(earlier);
    }

    let (tried, usage) = try_to_refute(shared, &claim, &earlier.cited).await;
    ledger.charge(&criteria_of(slice::from_ref(&claim)), usage);
    match tried {
        Tried::Refuted(refuted) => {
            ledger.remove_finding(&claim);
            Some(*refuted)
        }
        Tried::Confirmed(evidence) => {
            ledger.enter_findings(vec![claim], evidence);
            None
        }
        Tried::Unchecked { cause } => {
            let cause = format!("a withdrawn finding could not be checked again: {cause}");
            ledger.gaps.add(claim.criterion, &cause, None);
            Some(earlier)
        }
    }
}

fn wording(shared: &Shared<'_>, claim: &Claim) -> Option<String> {
    Some(criterion_digest(
        shared.plan.criteria.get(&claim.criterion)?,
    ))
}

fn reviewer(shared: &Shared<'_>) -> String {
    let effective = shared.plan.effective;
    let connector = effective.connector_path.as_deref();
    digest(&json!([connector, effective.system_prompt.as_deref()]).to_string())
}
