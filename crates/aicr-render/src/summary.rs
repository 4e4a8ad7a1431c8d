//! The summary comment: the outcome first, then ever more detail for as long as there is room.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CriterionId, CriterionResult, Fingerprint, Review, Skipped, Status, count};

use crate::check::summary_of;
use crate::comment::{Comment, MARKER_ROOM, Marker};
use crate::finding_lists::finding_lists;
use crate::found::what_was_found;
use crate::next_steps::next_steps;
use crate::text::{code, details, first_few, fit, prose};
use crate::{headline::Headline, memo::Memo, style::Style};

/// How many findings stand under each criterion, if any do.
type FindingCounts = BTreeMap<CriterionId, usize>;

/// The summary comment. Findings that are not among the `commented` on their lines are listed
/// first, so that they are the last to be cut.
pub fn summary_comment(
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    style: &Style,
) -> Comment {
    summary(review, commented, style, None, false)
}

/// The summary comment of a reviewer that takes commands, which it then names. It has `memo` hidden
/// at its end, unless that is over [`Memo::limit`].
pub fn summary_comment_with_commands(
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    style: &Style,
    memo: Option<&Memo>,
) -> Comment {
    summary(review, commented, style, memo, true)
}

fn summary(
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    style: &Style,
    memo: Option<&Memo>,
    takes_commands: bool,
) -> Comment {
    let mut counts = FindingCounts::new();
    for finding in review.findings.iter().filter(|it| it.stands()) {
        *counts.entry(finding.criterion_id).or_default() += 1;
    }
    let mut footer = footer(review, style);
    if let Some(memo) = memo.filter(|memo| memo.as_str().len() <= Memo::limit(style.forge)) {
        footer += &memo.hidden();
    }
    let limit = style.forge.comment_limit() - footer.len() - MARKER_ROOM;
    let room_after = |text: &str| limit.saturating_sub(text.len());

    // Each part may take a share of the room that is left.
    let mut text = outcome(review, &counts, style);
    text += &next_steps(review, takes_commands);
    text += &notices_and_overview(review, room_after(&text) / 4);
    text += &table(review, &counts, room_after(&text) / 2);
    text += &suggestions(review, room_after(&text) / 4);
    text += &finding_lists(review, commented, room_after(&text) * 4 / 5);
    text += &unread(&review.coverage.skipped, "not read", room_after(&text));
    text += &unread(&review.coverage.abridged, "abridged", room_after(&text));
    Comment {
        text: text + &footer,
        marker: Marker::Summary,
    }
}

fn outcome(review: &Review, counts: &FindingCounts, style: &Style) -> String {
    let headline = Headline::of(review);
    let (icon, words) = headline.icon_and_words();
    let name = prose(&style.name, 100);
    let risk = review.risk.to_string().to_uppercase();
    let mut text = format!("### {icon} {name}: {words} · Risk: {risk}\n");

    let title = |result: &&CriterionResult| match counts.get(&result.id) {
        Some(findings) => format!("{} ({findings})", prose(&result.title, 80)),
        None => prose(&result.title, 80),
    };
    for (label, results) in [
        ("Failed", headline.failed),
        ("No verdict", headline.without_verdict),
        ("Bypassed", headline.bypassed),
        ("Advisory", headline.advised),
    ] {
        if !results.is_empty() {
            let titles = first_few(results.iter().map(title), 5);
            text += &format!("- **{label}:** {titles}\n");
        }
    }
    text + "\n"
}

fn notices_and_overview(review: &Review, room: usize) -> String {
    let mut paragraphs = vec![];
    for notice in &review.notices {
        paragraphs.push(format!("> **Note:** {}\n", prose(notice, 400)));
    }
    for line in review.overview.lines().filter(|it| !it.trim().is_empty()) {
        paragraphs.push(prose(line, 2_000) + "\n");
    }
    paragraphs.extend(what_was_found(review).map(|found| prose(&found, 500) + "\n"));
    fit(paragraphs.into_iter(), room, |_| "*(Cut to fit.)*\n".into())
}

fn table(review: &Review, counts: &FindingCounts, room: usize) -> String {
    const HEADER: &str = "| | Check | Result | From |\n|---|---|---|---|\n";
    let results = review.results_worst_first().into_iter();
    let rows = results.map(|result| row(result, counts.get(&result.id).copied()));
    let room = room.saturating_sub(HEADER.len() + 1);
    let more = |rest| format!("| | *…and {rest} more, cut to fit* | | |");
    format!("{HEADER}{}\n", fit(rows, room, more))
}

fn row(result: &CriterionResult, findings: Option<usize>) -> String {
    let icon = match result.status {
        _ if result.bypass.is_some() => "☑️",
        Status::Failure | Status::Error if result.advisory => "💡",
        Status::Failure => "❌",
        Status::Error => "⚠️",
        Status::Success => "✅",
    };
    let outcome = match findings {
        Some(findings) if result.shown_status() == Status::Failure && result.complete => {
            count(findings, "finding")
        }
        Some(findings) if result.advisory && result.complete => {
            format!("Advisory: {}", count(findings, "finding"))
        }
        _ => summary_of(result),
    };
    format!(
        "| {icon} | {} | {} | {} |",
        prose(&result.title, 200),
        prose(&outcome, 300),
        code(&result.scope, 200)
    )
}

fn suggestions(review: &Review, room: usize) -> String {
    let reviewers = review.suggested_reviewers.iter().map(|reviewer| {
        let name = reviewer.login.as_ref().unwrap_or(&reviewer.name);
        format!("{} ({})", prose(name, 80), prose(&reviewer.reason, 200))
    });
    let labels = review.suggested_labels.iter().map(|label| code(label, 80));
    let mut lines = vec![];
    for (what, list) in [
        ("reviewers", first_few(reviewers, 5)),
        ("labels", first_few(labels, 10)),
    ] {
        if !list.is_empty() {
            lines.push(format!("**Suggested {what}:** {list}\n"));
        }
    }
    let more = |_| "*(Suggestions cut to fit.)*\n".to_owned();
    fit(lines.into_iter(), room, more)
}

fn unread(files: &[Skipped], remark: &str, room: usize) -> String {
    let items = files
        .iter()
        .map(|file| format!("- {}: {}", code(&file.path, 300), prose(&file.reason, 200)));
    let label = format!("{} {remark}", count(files.len(), "file"));
    details(&label, items.collect(), room)
}

fn footer(review: &Review, style: &Style) -> String {
    let mut parts = vec![];
    if let Some(commit) = &review.commit_sha {
        parts.push(format!("Commit `{}`", commit.short()));
    }
    let files = count(review.coverage.reviewed.len(), "file");
    parts.push(format!("{files} read"));
    parts.extend(style.view_results());
    format!("<sub>{}</sub>", parts.join(" · "))
}
