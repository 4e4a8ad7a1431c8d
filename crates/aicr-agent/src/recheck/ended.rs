//! Findings that no longer stand, kept in case the very code that they rested on comes back.
//!
//! Otherwise an author could push a fix, undo it, and hope that the model overlooks the fault.

use super::following::follow;
use super::standing::{Standing, StandingGroup};
use crate::claim::Claim;
use crate::ledger::Ledger;
use crate::plan::Plan;

/// The findings of older conversations are forgotten.
const MAX_GROUPS: usize = 30;

/// Those that the next review should know of, from the newest on. `in_doubt` were put to the model
/// again, and `dormant` had ended before and have not come back.
pub(super) fn ended(
    plan: &Plan<'_>,
    ledger: &Ledger,
    earlier: &Standing,
    in_doubt: &[StandingGroup],
    dormant: Vec<StandingGroup>,
) -> Vec<StandingGroup> {
    let mut candidates = in_doubt.to_vec();
    for group in &earlier.groups {
        let mut gone = group.clone();
        gone.findings.retain(|it| follow(plan, it).is_none());
        candidates.push(gone);
    }
    candidates.extend(dormant);

    let stands = |it: &Claim| follow(plan, it).is_some_and(|moved| ledger.has_finding_at(&moved));
    let mut groups = vec![];
    for mut group in candidates {
        group.findings.retain(|finding| !stands(finding));
        if !group.findings.is_empty() && groups.len() < MAX_GROUPS && !groups.contains(&group) {
            groups.push(group);
        }
    }
    groups
}
