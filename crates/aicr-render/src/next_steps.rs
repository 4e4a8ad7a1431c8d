//! What to do about checks that block.

use aicr_results::{CriterionResult, Review};

use crate::headline::Headline;

/// A paragraph for the summary. It is empty if nothing blocks.
pub(crate) fn next_steps(review: &Review, takes_commands: bool) -> String {
    let Headline {
        failed,
        without_verdict,
        ..
    } = Headline::of(review);
    let mut steps = vec![];
    if !failed.is_empty() {
        steps.push("Fix what was found, and push.");
    }
    if !without_verdict.is_empty() {
        steps.push(match takes_commands {
            true => "Once the cause of a missing verdict is gone, `/aicr rerun` tries again.",
            false => "Once the cause of a missing verdict is gone, run the review again.",
        });
    }
    if takes_commands {
        steps.extend(ways_past(review, &failed, &without_verdict));
    }
    if steps.is_empty() {
        return String::new();
    }
    format!("**What to do:** {}\n\n", steps.join(" "))
}

fn ways_past(
    review: &Review,
    failed: &[&CriterionResult],
    without_verdict: &[&CriterionResult],
) -> Vec<&'static str> {
    let is_bypassable = |results: &[&CriterionResult]| results.iter().any(|it| it.bypassable);
    let has_findings = review.findings.iter().any(|finding| finding.stands());
    let mut ways = vec![];
    if has_findings && !failed.is_empty() {
        ways.push("If a finding seems wrong, write `/aicr` and a question in its thread.");
    }
    if has_findings && is_bypassable(failed) {
        ways.push(
            "Someone else with write access can set it aside with `/aicr dismiss ID REASON`, or \
             let a whole check pass with `/aicr bypass CHECK REASON`.",
        );
    } else if is_bypassable(failed) || is_bypassable(without_verdict) {
        ways.push(
            "If this cannot wait, someone else with write access can write \
             `/aicr bypass all REASON`.",
        );
    }
    ways
}
