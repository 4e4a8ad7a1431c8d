//! A review as text: each finding on its code, then the checks, then the outcome.

use std::collections::{BTreeSet, HashMap};
use std::slice;

use aicr_agent::Change;
use aicr_render::text::one_line;
use aicr_results::{CriterionId, CriterionResult, Review, Risk, Status, count};

use super::{BOLD, DIM, GREEN, RED, Table, YELLOW, clean, mark, snippet, thousands, wrap};

const MAX_UNREAD_FILES_LISTED: usize = 10;
const MAX_TITLE_LENGTH: usize = 60;

pub fn review(review: &Review, change: &Change) -> String {
    let mut closing_lines = vec![outcome(review)];
    closing_lines.extend(notices(slice::from_ref(review)));
    closing_lines.extend(causes(slice::from_ref(review)));

    let mut blocks = findings(review, change);
    blocks.push(wrap(&review.overview, 0));
    blocks.push(checks(review).to_string());
    blocks.push(details(review).to_string());
    blocks.push(closing_lines.join("\n"));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn findings(review: &Review, change: &Change) -> Vec<String> {
    let files: HashMap<&str, _> = change
        .files
        .iter()
        .map(|file| (file.path.as_str(), file))
        .collect();
    let results: HashMap<CriterionId, _> = review.criteria.iter().map(|it| (it.id, it)).collect();
    let mut blocks = vec![];
    for finding in &review.findings {
        let result = results.get(&finding.criterion_id);
        let file = files.get(finding.path.as_str()).copied();
        blocks.extend(result.map(|result| snippet::render(finding, result, file)));
    }
    blocks
}

fn checks(review: &Review) -> Table {
    let mut finding_counts: HashMap<CriterionId, usize> = HashMap::new();
    for finding in review.findings.iter().filter(|it| it.stands()) {
        *finding_counts.entry(finding.criterion_id).or_default() += 1;
    }
    let short = |title: &str| one_line(&clean(title), MAX_TITLE_LENGTH);

    let mut table = Table::with_header(&["  Check", "From", "Result"]);
    for result in &review.criteria {
        table.row([
            format!("{} {}", mark_of(result), short(&result.title)),
            clean(&result.scope),
            check_result(result, finding_counts.get(&result.id).copied()),
        ]);
    }
    for disabled in &review.disabled {
        table.row([
            format!("- {}", short(&disabled.title)),
            clean(&disabled.scope),
            "Disabled".to_owned(),
        ]);
    }
    table
}

fn mark_of(result: &CriterionResult) -> String {
    if result.passes() && result.status != Status::Success {
        format!("{YELLOW}!{YELLOW:#}")
    } else {
        mark(result.status)
    }
}

fn check_result(result: &CriterionResult, findings: Option<usize>) -> String {
    let text = match (result.status, findings) {
        (Status::Failure, Some(findings)) if result.complete => count(findings, "finding"),
        (Status::Failure, Some(findings)) => {
            format!("{} in the part that was read", count(findings, "finding"))
        }
        (Status::Error, _) => "No verdict".to_owned(),
        _ => clean(&result.summary),
    };
    match &result.bypass {
        Some(bypass) => format!("{text}, bypassed by {}", clean(&bypass.by)),
        None if result.advisory => format!("{text} (advisory)"),
        None => text,
    }
}

/// Suggested reviewers and labels, and the files that were not read.
fn details(review: &Review) -> Table {
    let mut table = Table::default();
    let mut add = |label: &str, text: String| {
        table.row([format!("{DIM}{label}{DIM:#}"), clean(&text)]);
    };
    for reviewer in &review.suggested_reviewers {
        add("Reviewer", format!("{} {}", reviewer.name, reviewer.reason));
    }
    if !review.suggested_labels.is_empty() {
        add("Labels", review.suggested_labels.join(", "));
    }

    // When no file was read for want of a model, the cause says it all.
    let is_complete = review.criteria.iter().all(|result| result.complete);
    if is_complete || !review.coverage.reviewed.is_empty() {
        for (label, files) in [
            ("Not read", &review.coverage.skipped),
            ("Abridged", &review.coverage.abridged),
        ] {
            for file in files.iter().take(MAX_UNREAD_FILES_LISTED) {
                add(label, format!("{}: {}", file.path, file.reason));
            }
            let more = files.len().saturating_sub(MAX_UNREAD_FILES_LISTED);
            if more > 0 {
                add(label, format!("{more} more, listed by `--format json`"));
            }
        }
    }
    table
}

fn outcome(review: &Review) -> String {
    let risk_style = match review.risk {
        Risk::Low => GREEN,
        Risk::Medium => YELLOW,
        Risk::High => RED,
    };
    let files_read = review.coverage.reviewed.len();
    let files = count(files_read + review.coverage.skipped.len(), "file");
    let in_full = files_read.saturating_sub(review.coverage.abridged.len());
    let parts = [
        format!("{BOLD}{}{BOLD:#}", status_counts(review)),
        format!("risk {risk_style}{}{risk_style:#}", review.risk),
        format!("{in_full} of {files} read in full"),
        cost(review),
    ];
    parts.join(" · ")
}

/// Such as `1 failed, 3 passed`.
fn status_counts(review: &Review) -> String {
    let word = |result: &CriterionResult| match result.status {
        Status::Success => "passed",
        _ if result.advisory => "advisory",
        _ if result.bypass.is_some() => "bypassed",
        Status::Failure => "failed",
        Status::Error => "without a verdict",
    };
    let mut counts = vec![];
    for words in [
        "failed",
        "without a verdict",
        "bypassed",
        "advisory",
        "passed",
    ] {
        let number = review
            .criteria
            .iter()
            .filter(|it| word(it) == words)
            .count();
        if number > 0 {
            counts.push(format!("{number} {words}"));
        }
    }
    counts.join(", ")
}

fn cost(review: &Review) -> String {
    let usage = review.usage;
    let spent = super::spent(usage);
    // Only a model writes an overview, so one that cost nothing was stored.
    let was_reused = usage.total() == 0 && !review.overview.is_empty();
    if usage.cache_read_tokens > 0 {
        let cached = thousands(usage.cache_read_tokens);
        format!("{spent} ({cached} tokens from the provider's cache)")
    } else if was_reused {
        format!("{spent} (judgements reused)")
    } else {
        spent
    }
}

/// Each notice, once.
pub fn notices(reviews: &[Review]) -> impl Iterator<Item = String> {
    let notices: BTreeSet<&String> = reviews.iter().flat_map(|review| &review.notices).collect();
    notices
        .into_iter()
        .map(|notice| format!("{BOLD}note{BOLD:#}: {}", clean(notice)))
}

/// Each cause of a missing verdict, once.
pub fn causes(reviews: &[Review]) -> impl Iterator<Item = String> {
    let causes: BTreeSet<&str> = reviews
        .iter()
        .flat_map(|review| &review.criteria)
        .filter(|result| result.status == Status::Error)
        .map(|result| result.cause().unwrap_or(&result.summary))
        .collect();
    causes
        .into_iter()
        .map(|cause| format!("{YELLOW}no verdict{YELLOW:#}: {}", clean(cause)))
}
