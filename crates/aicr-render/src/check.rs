//! Status checks, one per enabled criterion.

use std::collections::BTreeMap;

use aicr_results::{CheckIdentifier, Criterion, CriterionResult, Finding, Review, Status};

use crate::style::{Link, Style};
use crate::text::{code, fit, one_line, prose};

/// What a check says while its review runs.
pub const IN_PROGRESS: &str = "Review in progress";
/// What a check says while its pull request is a draft that is skipped.
pub(crate) const DRAFT: &str =
    "Not reviewed while it is a draft; mark it ready, or comment /aicr rerun";
/// Why a pending check is ended when its commit is no longer the head.
pub const MOVED_ON: &str = "the pull request has moved on";
/// Why a pending check is ended when no criterion has its name.
pub const REMOVED: &str = "this criterion was renamed or removed";

/// A check as a forge shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// Its name.
    pub identifier: CheckIdentifier,
    /// `None` while the review runs. A bypassed or advisory check is a success.
    pub status: Option<Status>,
    /// One line of plain text.
    pub summary: String,
    /// Markdown, for forges that give a check a page.
    pub details: String,
    /// The results page, if there is one.
    pub link: Option<Link>,
    /// When it is written.
    pub when: When,
}

/// When a check is written, by whether the commit has one of its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// Either way.
    Always,
    /// Only in the place of one.
    IfPresent,
    /// Never in the place of one.
    IfAbsent,
}

impl Check {
    /// One with no more to say than its summary.
    pub(crate) fn plain(identifier: CheckIdentifier, status: Option<Status>, text: &str) -> Self {
        let summary = summary_line(text, 140);
        Self {
            identifier,
            status,
            details: prose(&summary, 140),
            summary,
            link: None,
            when: When::Always,
        }
    }

    /// That of a criterion with no result yet. An advisory one passes from the start.
    pub(crate) fn waiting(criterion: &Criterion, text: &str) -> Self {
        let identifier = criterion.check_identifier();
        if criterion.advisory {
            Self::plain(
                identifier,
                Some(Status::Success),
                "Advisory: not judged yet",
            )
        } else {
            Self::plain(identifier, None, text)
        }
    }

    pub(crate) fn pending(identifier: CheckIdentifier) -> Self {
        Self::plain(identifier, None, IN_PROGRESS)
    }
}

/// The check of a criterion that is being judged.
pub fn pending_check(criterion: &Criterion) -> Check {
    Check::waiting(criterion, IN_PROGRESS)
}

/// The check of a criterion whose run ended early. `cause` is the caller's own text.
pub fn stopped_check(identifier: CheckIdentifier, cause: &str) -> Check {
    let text = format!("No verdict: {cause}");
    Check::plain(identifier, Some(Status::Error), &text)
}

/// The finished checks.
pub fn checks(review: &Review, style: &Style) -> Vec<Check> {
    let mut findings: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in &review.findings {
        let of_criterion = findings.entry(finding.criterion_id).or_default();
        of_criterion.push(finding);
    }
    let mut checks = vec![];
    for result in &review.criteria {
        let findings = findings.remove(&result.id).unwrap_or_default();
        checks.push(check(result, &findings, style));
    }
    checks
}

fn check(result: &CriterionResult, findings: &[&Finding], style: &Style) -> Check {
    let summary = summary_of(result);
    let mut details = format!(
        "**{}**, from {}\n\n{}\n\n",
        prose(&result.title, 200),
        code(&result.scope, 200),
        prose(&summary, 1_000)
    );
    let items = findings.iter().map(|finding| {
        let place = code(&finding.place(), 300);
        let standing = match &finding.dismissal {
            Some(_) => "*(dismissed)* ",
            None if finding.note => "*(note)* ",
            None => "",
        };
        format!("- {place} {standing}{}", prose(&finding.message, 600))
    });
    let room = style.forge.comment_limit() - details.len();
    details += &fit(items, room, |rest| format!("- …and {rest} more"));

    Check {
        identifier: result.check_identifier.clone(),
        status: Some(result.shown_status()),
        summary: summary_line(&summary, style.forge.check_summary_limit()),
        details: details.trim_end().to_owned(),
        link: style.link.clone(),
        when: When::Always,
    }
}

/// GitHub refuses a status whose description has a character beyond the basic plane.
fn summary_line(text: &str, max_bytes: usize) -> String {
    one_line(&text.replace(|c| c > '\u{FFFF}', "\u{FFFD}"), max_bytes)
}

pub(crate) fn summary_of(result: &CriterionResult) -> String {
    match &result.bypass {
        Some(bypass) => format!(
            "Bypassed by {}: {} ({})",
            bypass.by, bypass.reason, result.summary
        ),
        None if result.advisory => format!("Advisory ({}): {}", result.status, result.summary),
        None => result.summary.clone(),
    }
}
