//! A review as a Code Quality report, which GitLab shows on a merge request.

use std::collections::HashMap;

use aicr_results::{CheckIdentifier, Review, Severity, Side, Status};
use serde::Serialize;

use crate::settings::DEFAULT_FILE;

#[derive(Serialize)]
pub struct Issue<'a> {
    check_name: &'a CheckIdentifier,
    description: String,
    fingerprint: String,
    severity: &'static str,
    location: Location<'a>,
}

#[derive(Serialize)]
struct Location<'a> {
    path: &'a str,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: u32,
}

pub fn report(review: &Review) -> Vec<Issue<'_>> {
    let mut issues = vec![];
    // Without these, a criterion with no verdict would read as one with no findings.
    for result in &review.criteria {
        if result.status == Status::Error {
            issues.push(Issue {
                check_name: &result.check_identifier,
                description: format!("{} has no verdict: {}", result.title, result.summary),
                fingerprint: format!("{}:error", result.id),
                severity: if result.passes() { "info" } else { "blocker" },
                location: location(DEFAULT_FILE, 1),
            });
        }
    }
    let results: HashMap<_, _> = review.criteria.iter().map(|it| (it.id, it)).collect();
    for (finding, fingerprint) in review.fingerprinted() {
        let Some(result) = results.get(&finding.criterion_id) else {
            continue;
        };
        let mut description = format!("{}: {}", result.title, finding.message);
        let mut line = finding.lines.start();
        // A report counts lines only in the file after the change.
        if finding.side == Side::Old {
            description += &format!(" (removed line {})", finding.lines);
            line = 1;
        }
        let blocks = finding.stands() && !result.passes();
        issues.push(Issue {
            check_name: &result.check_identifier,
            description,
            fingerprint: fingerprint.to_string(),
            severity: if blocks {
                name(finding.severity)
            } else {
                "info"
            },
            location: location(&finding.path, line),
        });
    }
    issues
}

fn location(path: &str, begin: u32) -> Location<'_> {
    let lines = Lines { begin };
    Location { path, lines }
}

fn name(severity: Severity) -> &'static str {
    match severity {
        Severity::Low => "minor",
        Severity::Medium => "major",
        Severity::High => "critical",
    }
}
