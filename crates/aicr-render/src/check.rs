//! Status checks, one per enabled criterion.

use std::collections::BTreeMap;

use aicr_results::{CheckIdentifier, Criterion, CriterionResult, Finding, Review, Status};

use crate::Style;
use crate::text::{code, fit, one_line, prose};

/// A check as a forge shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    /// Its name.
    pub identifier: CheckIdentifier,
    /// `None` while the review runs. A bypassed check is a success.
    pub status: Option<Status>,
    /// One line of plain text.
    pub summary: String,
    /// Markdown, for forges that give a check a page.
    pub details: String,
}

/// The check of a criterion that is being judged.
pub fn pending_check(criterion: &Criterion) -> Check {
    let summary = "Review in progress".to_owned();
    Check {
        identifier: criterion.check_identifier(),
        status: None,
        details: summary.clone(),
        summary,
    }
}

/// The check of a criterion whose run ended early. `cause` is the caller's own text.
pub fn stopped_check(identifier: CheckIdentifier, cause: &str) -> Check {
    let summary = one_line(&format!("No verdict: {cause}"), 140);
    Check {
        identifier,
        status: Some(Status::Error),
        details: prose(&summary, 140),
        summary,
    }
}

/// The finished checks.
pub fn checks(review: &Review, style: &Style) -> Vec<Check> {
    let mut findings: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in &review.findings {
        findings
            .entry(finding.criterion_id)
            .or_default()
            .push(finding);
    }
    let each = review.criteria.iter();
    each.map(|result| {
        check(
            result,
            &findings.remove(&result.id).unwrap_or_default(),
            style,
        )
    })
    .collect()
}

fn check(result: &CriterionResult, findings: &[&Finding], style: &Style) -> Check {
    let summary = summary_of(result);
    let (title, scope) = (prose(&result.title, 200), code(&result.scope, 200));
    let lead = format!(
        "**{title}**, from {scope}\n\n{}\n\n",
        prose(&summary, 1_000)
    );
    let items = findings.iter().map(|finding| {
        format!(
            "- {} {}",
            code(&finding.place(), 300),
            prose(&finding.message, 600)
        )
    });
    let list = fit(items, style.forge.comment_limit() - lead.len(), |rest| {
        format!("- …and {rest} more")
    });
    // GitHub refuses a status whose description has a character beyond the basic plane.
    let plain = summary.replace(|c| c > '\u{FFFF}', "\u{FFFD}");
    Check {
        identifier: result.check_identifier.clone(),
        status: Some(if result.passes() {
            Status::Success
        } else {
            result.status
        }),
        summary: one_line(&plain, style.forge.check_summary_limit()),
        details: (lead + &list).trim_end().to_owned(),
    }
}

pub(crate) fn summary_of(result: &CriterionResult) -> String {
    match &result.bypass {
        Some(bypass) => format!(
            "Bypassed by {}: {} ({})",
            bypass.by, bypass.reason, result.summary
        ),
        None => result.summary.clone(),
    }
}
