//! The recheck stage: decides what becomes of an earlier finding that this review did not come up
//! with.
//!
//! | What has changed since | The finding |
//! |---|---|
//! | Its own code, or its criterion | Is not shown. |
//! | Its evidence: a file shown with it, or a look-up | Is put to the model as a question. |
//! | Something else, such as the description | Stands unless the verifier refutes it. |
//! | Nothing, or a look-up cannot be replayed | Stands. |
//!
//! One that has [`ended`] returns with its evidence, if that is once more exactly as it was.
//!
//! The entry point is [`recheck`].

mod ended;
mod following;
pub(crate) mod refuted;
pub(crate) mod standing;

use std::collections::{BTreeMap, BTreeSet};

use aicr_git::Snapshot;
use aicr_results::CriterionId;

use crate::claim::{Claim, Places, criteria_of};
use crate::conversation::evidence::{Comparison, Evidence, revision, whole_change_digest};
use crate::conversation::prompt::FileList;
use crate::conversation::shared::Shared;
use crate::digest::digest;
use crate::ledger::Ledger;
use crate::plan::Plan;
use crate::recheck::following::follow;
use crate::recheck::standing::{Refuted, Standing, StandingGroup};
use crate::stored::wording::criterion_digest;
use crate::verify::{Ruling, verify};

/// The earlier findings that the recheck has not entered in the ledger.
#[derive(Default)]
pub(crate) struct Left {
    /// Their evidence has changed, so the model is to judge them again.
    pub in_doubt: Vec<StandingGroup>,
    /// They had ended, and have not come back.
    dormant: Vec<StandingGroup>,
}

/// Enters in the ledger those of the `earlier` findings that stand.
pub(crate) async fn recheck(
    shared: &Shared<'_>,
    setup: &str,
    earlier: &Standing,
    ledger: &mut Ledger,
) -> Left {
    let plan = shared.plan;
    let judged = plan.documents.criteria();
    let mut left = Left::default();
    let mut seen = Places::default();
    let standing = earlier.groups.iter().map(|group| (group, false));
    let ended = earlier.ended.iter().map(|group| (group, true));
    for (group, has_ended) in standing.chain(ended) {
        let mut findings = overlooked(plan, &judged, group, ledger);
        findings.retain(|finding| !seen.overlap(finding));
        let comparison = match findings.is_empty() {
            true => None,
            false => Some(group.evidence.compare(plan, shared.tools).await),
        };
        if has_ended && comparison != Some(Comparison::Same) {
            left.dormant.push(group.clone());
            continue;
        }
        seen.add(&findings);
        let evidence = group.evidence.clone();
        let is_untouched = || group.confirmed_under == circumstances(plan, setup);
        match comparison {
            None => {}
            Some(Comparison::Unknown) => ledger.enter_unchecked(findings, evidence),
            Some(Comparison::Same) if is_untouched() => ledger.enter_findings(findings, evidence),
            Some(Comparison::Same) => keep_unless_refuted(shared, findings, evidence, ledger).await,
            Some(Comparison::Changed) => left.in_doubt.push(StandingGroup {
                findings,
                ..group.clone()
            }),
        }
    }
    left
}

/// What the next review should know: the ledger's findings, those in doubt on which the model
/// gave no verdict, and the `earlier` ones that were not this review's to decide.
pub(crate) fn standing(
    plan: &Plan<'_>,
    setup: &str,
    ledger: &Ledger,
    left: Left,
    refuted: Vec<Refuted>,
    earlier: &Standing,
) -> Standing {
    let Left { in_doubt, dormant } = left;
    let ended = ended::ended(plan, ledger, earlier, &in_doubt, dormant);
    let mut groups = vec![];
    for confirmed in &ledger.confirmed {
        let confirmed_under = if confirmed.is_unchecked {
            String::new()
        } else {
            circumstances(plan, setup)
        };
        groups.push(StandingGroup {
            findings: confirmed.findings.clone(),
            evidence: confirmed.evidence.clone(),
            criteria: wordings(plan, &confirmed.findings),
            confirmed_under,
            revision: revision(plan),
        });
    }
    for mut group in in_doubt {
        group
            .findings
            .retain(|finding| ledger.has_gap(finding.criterion) && !ledger.has_finding_at(finding));
        groups.push(group);
    }
    for group in &earlier.groups {
        let others = under_other_settings(plan, group);
        if !groups.contains(&others) {
            groups.push(others);
        }
    }
    groups.retain(|group| !group.findings.is_empty());
    // Conversations end in any order, and the same review should leave the same memo.
    groups.sort_by_cached_key(|group| group.findings.first().map(Claim::sort_key));
    Standing {
        groups,
        refuted,
        ended,
    }
}

/// A finding that failed its criterion does not become a note by another throw of the dice.
pub(crate) fn keep_severities(plan: &Plan<'_>, earlier: &Standing, ledger: &mut Ledger) {
    for group in &earlier.groups {
        let wordings = wordings(plan, &group.findings);
        for finding in &group.findings {
            if let Some(criterion) = plan.criteria.get(&finding.criterion)
                && criterion.fail_at.is_some()
                && criterion.is_failed_by(finding.severity)
                && group.was_worded(finding.criterion, &wordings)
                && let Some(moved) = follow(plan, finding)
            {
                ledger.raise_severity(&moved);
            }
        }
    }
}

/// The group's findings under criteria that this review lacks, or words differently. They show
/// nowhere, but another job on the same pull request may still have those criteria.
fn under_other_settings(plan: &Plan<'_>, group: &StandingGroup) -> StandingGroup {
    let wordings = wordings(plan, &group.findings);
    let mut others = group.clone();
    others.findings.retain(|finding| {
        let is_other = !group.was_worded(finding.criterion, &wordings);
        is_other && plan.documents.of_path(&finding.path).next().is_some()
    });
    others
}

/// The group's findings whose code is still there and which the ledger lacks, at their present
/// places.
fn overlooked(
    plan: &Plan<'_>,
    judged: &BTreeSet<CriterionId>,
    group: &StandingGroup,
    ledger: &Ledger,
) -> Vec<Claim> {
    let wordings = wordings(plan, &group.findings);
    let is_still_asked = |id: &CriterionId| {
        let covers_a_file = judged.contains(id) || ledger.has_gap(*id);
        let needs_model = plan.criteria.get(id).is_some_and(|it| it.pattern.is_none());
        covers_a_file && needs_model && group.was_worded(*id, &wordings)
    };
    let mut findings: Vec<Claim> = vec![];
    for finding in &group.findings {
        if is_still_asked(&finding.criterion)
            && let Some(moved) = follow(plan, finding)
            && !ledger.has_finding_at(&moved)
            && !findings.contains(&moved)
        {
            findings.push(moved);
        }
    }
    findings
}

/// They were confirmed on evidence that holds, so a verifier that cannot be reached takes none
/// away. It leaves a gap, so that the review is retried.
async fn keep_unless_refuted(
    shared: &Shared<'_>,
    findings: Vec<Claim>,
    mut evidence: Evidence,
    ledger: &mut Ledger,
) {
    let verified = verify(shared, &findings, FileList::Shown).await;
    ledger.charge(&criteria_of(&findings), verified.usage);
    let mut confirmed = vec![];
    let mut unchecked = vec![];
    for (finding, ruling) in findings.into_iter().zip(verified.rulings) {
        match ruling {
            Ruling::Confirmed { .. } => confirmed.push(finding),
            Ruling::Refuted => {}
            Ruling::Unchecked { cause } => {
                let cause = format!("an earlier finding could not be checked again: {cause}");
                ledger.gaps.add(finding.criterion, &cause, None);
                unchecked.push(finding);
            }
        }
    }
    evidence.join(verified.evidence);
    ledger.enter_unchecked(unchecked, evidence.clone());
    ledger.enter_findings(confirmed, evidence);
}

fn wordings(plan: &Plan<'_>, findings: &[Claim]) -> BTreeMap<CriterionId, String> {
    criteria_of(findings)
        .into_iter()
        .filter_map(|id| Some((id, criterion_digest(plan.criteria.get(&id)?))))
        .collect()
}

/// Differs once the change, its base, the model or a prompt does.
fn circumstances(plan: &Plan<'_>, setup: &str) -> String {
    let base = plan.change.snapshot.as_ref().map(Snapshot::base_id);
    digest(&format!("{setup} {base:?} {}", whole_change_digest(plan)))
}
