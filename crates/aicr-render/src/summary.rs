//! The summary comment: the outcome first, then ever more detail for as long as there is room.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CriterionId, CriterionResult, Finding, Fingerprint, Review, Status, count};

use crate::check::summary_of;
use crate::comment::{Comment, MARKER_ROOM, Marker};
use crate::text::{code, fit, prose};
use crate::{headline::Headline, memo::Memo, style::Style};

/// How many findings each criterion has, if it has any.
type FindingCounts = BTreeMap<CriterionId, usize>;

/// The summary comment. Findings that are not among the `commented` on their lines are listed
/// first, so that they are the last to be cut.
pub fn summary_comment(
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    style: &Style,
) -> Comment {
    summary_comment_with_memo(review, commented, style, None)
}

/// The summary comment with `memo` hidden at its end. One that is over [`Memo::limit`] is left out.
pub fn summary_comment_with_memo(
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    style: &Style,
    memo: Option<&Memo>,
) -> Comment {
    let mut counts = FindingCounts::new();
    for finding in &review.findings {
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
    text += &notices_and_overview(review, room_after(&text) / 4);
    text += &table(review, &counts, room_after(&text) / 2);
    text += &suggestions(review, room_after(&text) / 4);
    text += &findings(review, commented, room_after(&text) * 4 / 5);
    text += &skipped(review, room_after(&text));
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
        Status::Failure => "❌",
        Status::Error => "⚠️",
        Status::Success => "✅",
    };
    let outcome = match findings {
        Some(findings) if result.shown_status() == Status::Failure && result.complete => {
            count(findings, "finding")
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

struct Place<'a> {
    finding: &'a Finding,
    is_commented: bool,
}

/// One item for each distinct message, with all its places.
fn findings(review: &Review, commented: &BTreeSet<Fingerprint>, room: usize) -> String {
    let mut by_message: BTreeMap<_, Vec<Place<'_>>> = BTreeMap::new();
    for (finding, id) in review.fingerprinted() {
        let message = (finding.severity, finding.criterion_id, &finding.message);
        by_message.entry(message).or_default().push(Place {
            finding,
            is_commented: commented.contains(&id),
        });
    }
    let mut groups: Vec<Vec<Place<'_>>> = by_message.into_values().collect();
    for places in &mut groups {
        places.sort_by_key(|place| place.is_commented);
    }
    groups.sort_by_key(|places| {
        let first = places.first()?;
        let finding = first.finding;
        let severity = Reverse(finding.severity);
        Some((first.is_commented, severity, &finding.path, finding.lines))
    });

    let titles = review.criteria.iter().map(|it| (it.id, it.title.as_str()));
    let titles: BTreeMap<_, _> = titles.collect();
    let items = groups.iter().filter_map(|places| item(places, &titles));
    let label = count(review.findings.len(), "finding");
    details(&label, items.collect(), room)
}

fn item(places: &[Place<'_>], titles: &BTreeMap<CriterionId, &str>) -> Option<String> {
    let first = places.first()?.finding;
    let title = prose(titles.get(&first.criterion_id).unwrap_or(&"Finding"), 200);
    let places = places.iter().map(|it| code(&it.finding.place(), 300));
    Some(format!(
        "- **{title}** · {} · {}<br>{}",
        first.severity,
        first_few(places, 20),
        prose(&first.message, 600)
    ))
}

fn skipped(review: &Review, room: usize) -> String {
    let files = &review.coverage.skipped;
    let items = files
        .iter()
        .map(|file| format!("- {}: {}", code(&file.path, 300), prose(&file.reason, 200)));
    let label = format!("{} not read", count(files.len(), "file"));
    details(&label, items.collect(), room)
}

fn details(label: &str, items: Vec<String>, room: usize) -> String {
    if items.is_empty() {
        return String::new();
    }
    let opening = format!("<details><summary>{label}</summary>\n\n");
    let closing = "\n</details>\n\n";
    let room = room.saturating_sub(opening.len() + closing.len());
    let more = |rest| format!("- *…and {rest} more, cut to fit*");
    format!("{opening}{}{closing}", fit(items.into_iter(), room, more))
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

fn first_few(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = items.len().saturating_sub(most);
    let list = items.take(most).collect::<Vec<_>>().join(", ");
    if rest == 0 {
        list
    } else {
        format!("{list} and {rest} more")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folded_list_counts_its_own_tags() {
        for room in 90..200 {
            let list = super::details("x", vec!["-".into(); 100], room);
            assert!(list.len() <= room, "over {room} bytes: {list}");
        }
    }
}
