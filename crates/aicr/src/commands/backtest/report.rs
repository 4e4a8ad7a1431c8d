//! What a backtest found, commit by commit and criterion by criterion.

use aicr_git::Commit;
use aicr_inherit::Effective;
use aicr_results::{CriterionId, Review, Status, Usage};
use serde::Serialize;

use crate::output::{self, BOLD, DIM, Table, clean, spent, terminal, wrap};

/// How one criterion fared over all the commits.
#[derive(Serialize)]
pub struct Tally<'a> {
    id: CriterionId,
    title: &'a str,
    failed: usize,
    pub no_verdict: usize,
    findings: usize,
    tokens: u64,
    usage: Usage,
}

pub fn tally<'a>(effective: &'a Effective, reviews: &[Review]) -> Vec<Tally<'a>> {
    let mut tallies: Vec<Tally<'a>> = effective
        .enabled_criteria()
        .map(|criterion| Tally {
            id: criterion.id,
            title: &criterion.title,
            failed: 0,
            no_verdict: 0,
            findings: 0,
            tokens: 0,
            usage: Usage::default(),
        })
        .collect();
    for review in reviews {
        // A review has a result for each enabled criterion, in their order.
        for (tally, result) in tallies.iter_mut().zip(&review.criteria) {
            match result.status {
                Status::Failure => tally.failed += 1,
                Status::Error => tally.no_verdict += 1,
                Status::Success => {}
            }
            let findings = review.findings.iter();
            tally.findings += findings
                .filter(|finding| finding.criterion_id == result.id && finding.stands())
                .count();
            tally.usage = tally.usage + result.usage;
            tally.tokens = tally.usage.total();
        }
    }
    tallies
}

pub fn describe(commits: &[Commit], reviews: &[Review], tallies: &[Tally<'_>]) -> String {
    let mut lines = vec![];
    for (commit, review) in commits.iter().zip(reviews) {
        lines.push(describe_commit(commit, review));
    }
    lines.push(format!("\n{}", table(tallies, reviews.len())));
    let usage = tallies.iter().map(|tally| tally.usage).sum();
    lines.push(format!(
        "\nIn all: {}. For each change: {}.",
        spent(usage),
        per_change(usage, reviews.len())
    ));
    lines.extend(terminal::notices(reviews));
    lines.extend(terminal::causes(reviews));
    lines.join("\n")
}

fn describe_commit(commit: &Commit, review: &Review) -> String {
    // An advisory criterion counts too, since this is how a team decides whether to make it block.
    let worst = review.criteria.iter().map(|result| result.status).max();
    let mark = output::mark(worst.unwrap_or(Status::Error));
    let sha = commit.sha.short();
    let subject = clean(&commit.subject);
    let spent = spent(review.usage);
    let heading = format!("{mark} {sha} {BOLD}{subject}{BOLD:#} {DIM}{spent}{DIM:#}");

    let mut lines = vec![heading];
    for finding in &review.findings {
        let result = review.result(finding.criterion_id);
        let title = result.map_or("", |result| &result.title);
        let kind = if finding.note { "note: " } else { "" };
        let text = format!("{} [{title}] {kind}{}", finding.place(), finding.message);
        lines.push(wrap(&text, 4));
    }
    lines.join("\n")
}

fn table(tallies: &[Tally<'_>], changes: usize) -> Table {
    let mut table = Table::with_header(&[
        "Criterion",
        "Would have failed",
        "Findings",
        "No verdict",
        "For each change",
    ]);
    for tally in tallies {
        let percent = 100 * tally.failed / changes.max(1);
        table.row([
            clean(tally.title),
            format!("{} of {changes} ({percent}%)", tally.failed),
            tally.findings.to_string(),
            tally.no_verdict.to_string(),
            per_change(tally.usage, changes),
        ]);
    }
    table
}

fn per_change(usage: Usage, changes: usize) -> String {
    spent(usage.shares(changes).next().unwrap_or_default())
}
