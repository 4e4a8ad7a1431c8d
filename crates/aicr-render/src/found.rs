//! The sentences that end an overview, and say what the review found.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use aicr_results::{Finding, Review, count};

/// Plain text with code in backticks, or `None` if no finding stands. It is drawn from the review
/// as it is now, so it never names a finding that was refuted, withdrawn or dismissed.
pub fn what_was_found(review: &Review) -> Option<String> {
    let findings: Vec<&Finding> = review.findings.iter().filter(|it| it.stands()).collect();
    let is_advice = |finding: &Finding| {
        let result = review.result(finding.criterion_id);
        result.is_some_and(|result| result.advisory)
    };
    let gravest = findings
        .iter()
        .min_by_key(|it| (is_advice(it), Reverse(it.severity)))?;
    let place = gravest.place();
    if findings.len() == 1 {
        return Some(format!(
            "The review has one finding, at `{place}`: {}",
            gravest.message
        ));
    }
    let paths: BTreeSet<&str> = findings.iter().map(|it| it.path.as_str()).collect();
    Some(format!(
        "The review has {} in {}. Start at `{place}`: {}",
        count(findings.len(), "finding"),
        count(paths.len(), "file"),
        gravest.message
    ))
}
