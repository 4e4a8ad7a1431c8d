//! The summary comment: the outcome first, then ever more detail for as long as there is room.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CriterionId, CriterionResult, Finding, Fingerprint, Review, Status, count};

use crate::check::summary_of;
use crate::comment::MARKER_ROOM;
use crate::text::{code, fit, prose};
use crate::{Comment, Marker, Memo, Style};

/// The summary comment. Findings that are not among the `commented` on their lines are listed first,
/// so that they are the last to be cut.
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
    let mut found = BTreeMap::new();
    for finding in &review.findings {
        *found.entry(finding.criterion_id).or_insert(0) += 1;
    }
    let mut text = outcome(review, &found, style);
    let memo = memo.filter(|memo| memo.as_str().len() <= Memo::limit(style.forge));
    let footer = footer(review, style) + &memo.map(Memo::hidden).unwrap_or_default();
    let limit = style.forge.comment_limit() - footer.len() - MARKER_ROOM;
    let room = |text: &str| limit.saturating_sub(text.len());

    let remarks = review
        .notices
        .iter()
        .map(|notice| format!("> **Note:** {}\n", prose(notice, 400)));
    let remarks: Vec<String> = remarks.chain(overview(review)).collect();
    text += &fit(remarks.into_iter(), room(&text) / 4, |_| {
        "*(Cut to fit.)*\n".to_owned()
    });
    text += &table(review, &found, room(&text) / 2);
    text += &fit(suggestions(review).into_iter(), room(&text) / 4, |_| {
        "*(Suggestions cut to fit.)*\n".to_owned()
    });
    text += &details(
        &count(review.findings.len(), "finding"),
        findings(review, commented),
        room(&text) * 4 / 5,
    );
    text += &details(
        &format!("{} not read", count(review.coverage.skipped.len(), "file")),
        skipped(review),
        room(&text),
    );
    Comment {
        text: text + &footer,
        marker: Marker::Summary,
    }
}

type Found = BTreeMap<CriterionId, usize>;

fn outcome(review: &Review, found: &Found, style: &Style) -> String {
    let with = |wanted: fn(&CriterionResult) -> bool| {
        review
            .criteria
            .iter()
            .filter(|r| wanted(r))
            .collect::<Vec<_>>()
    };
    let failed = with(|result| !result.passes() && result.status == Status::Failure);
    let open = with(|result| !result.passes() && result.status == Status::Error);
    let bypassed = with(|result| result.bypass.is_some());
    let all = count(review.criteria.len(), "check");
    let (icon, verdict) = match (failed.len(), open.len(), bypassed.len()) {
        _ if review.criteria.is_empty() => ("⚠️", "no criterion is enabled".to_owned()),
        (0, 0, 0) => ("✅", format!("{all} passed")),
        (0, 0, bypassed) => ("☑️", format!("{bypassed} of {all} bypassed, none failing")),
        (0, open, _) => ("⚠️", format!("no verdict on {open} of {all}")),
        (failed, _, _) => ("❌", format!("{failed} of {all} failed")),
    };
    let risk = review.risk.to_string().to_uppercase();
    let mut text = format!(
        "### {icon} {}: {verdict} · Risk: {risk}\n",
        prose(&style.name, 100)
    );
    for (label, results) in [
        ("Failed", failed),
        ("No verdict", open),
        ("Bypassed", bypassed),
    ] {
        let name = |result: &&CriterionResult| match found.get(&result.id) {
            Some(findings) => format!("{} ({findings})", prose(&result.title, 80)),
            None => prose(&result.title, 80),
        };
        if !results.is_empty() {
            text += &format!(
                "- **{label}:** {}\n",
                first_few(results.iter().map(name), 5)
            );
        }
    }
    text + "\n"
}

fn overview(review: &Review) -> impl Iterator<Item = String> {
    let paragraphs = review
        .overview
        .lines()
        .filter(|line| !line.trim().is_empty());
    paragraphs.map(|paragraph| prose(paragraph, 2_000) + "\n")
}

fn table(review: &Review, found: &Found, room: usize) -> String {
    let mut results: Vec<&CriterionResult> = review.criteria.iter().collect();
    results.sort_by_key(|result| (result.passes(), Reverse(result.status)));
    let row = |result: &CriterionResult| {
        let (icon, outcome) = match (result.status, found.get(&result.id)) {
            _ if result.bypass.is_some() => ("☑️", summary_of(result)),
            (Status::Failure, Some(findings)) if result.complete => {
                ("❌", count(*findings, "finding"))
            }
            (Status::Failure, _) => ("❌", summary_of(result)),
            (Status::Error, _) => ("⚠️", summary_of(result)),
            (Status::Success, _) => ("✅", summary_of(result)),
        };
        format!(
            "| {icon} | {} | {} | {} |",
            prose(&result.title, 200),
            prose(&outcome, 300),
            code(&result.scope, 200)
        )
    };
    let header = "| | Check | Result | From |\n|---|---|---|---|\n";
    let more = |rest| format!("| | *…and {rest} more, cut to fit* | | |");
    format!(
        "{header}{}\n",
        fit(
            results.into_iter().map(row),
            room.saturating_sub(header.len() + 1),
            more
        )
    )
}

fn suggestions(review: &Review) -> Vec<String> {
    let reviewers = review.suggested_reviewers.iter().map(|reviewer| {
        format!(
            "{} ({})",
            prose(reviewer.login.as_ref().unwrap_or(&reviewer.name), 80),
            prose(&reviewer.reason, 200)
        )
    });
    let labels = review.suggested_labels.iter().map(|label| code(label, 80));
    let lists = [
        ("reviewers", first_few(reviewers, 5)),
        ("labels", first_few(labels, 10)),
    ];
    let shown = lists.into_iter().filter(|(_, list)| !list.is_empty());
    shown
        .map(|(what, list)| format!("**Suggested {what}:** {list}\n"))
        .collect()
}

/// One item for each distinct message, with all its places.
fn findings(review: &Review, commented: &BTreeSet<Fingerprint>) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<(bool, &Finding)>> = BTreeMap::new();
    for (finding, fingerprint) in review.fingerprinted() {
        let key = (
            Reverse(finding.severity),
            finding.criterion_id,
            &finding.message,
        );
        groups
            .entry(key)
            .or_default()
            .push((commented.contains(&fingerprint), finding));
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups
        .iter_mut()
        .for_each(|(_, places)| places.sort_by_key(|(commented, _)| *commented));
    groups.sort_by_key(|((severity, ..), places)| {
        places
            .first()
            .map(|(commented, at)| (*commented, *severity, &at.path, at.lines))
    });
    let titles: BTreeMap<_, _> = review
        .criteria
        .iter()
        .map(|result| (result.id, result.title.as_str()))
        .collect();
    let items = groups
        .into_iter()
        .map(|((Reverse(severity), id, message), places)| {
            let places = first_few(
                places
                    .iter()
                    .map(|(_, finding)| code(&finding.place(), 300)),
                20,
            );
            let title = prose(titles.get(&id).unwrap_or(&"Finding"), 200);
            format!(
                "- **{title}** · {severity} · {places}<br>{}",
                prose(message, 600)
            )
        });
    items.collect()
}

fn skipped(review: &Review) -> Vec<String> {
    let files = review.coverage.skipped.iter();
    files
        .map(|file| format!("- {}: {}", code(&file.path, 300), prose(&file.reason, 200)))
        .collect()
}

fn details(label: &str, items: Vec<String>, room: usize) -> String {
    if items.is_empty() {
        return String::new();
    }
    let (open, close) = (
        format!("<details><summary>{label}</summary>\n\n"),
        "\n</details>\n\n",
    );
    let room = room.saturating_sub(open.len() + close.len());
    format!(
        "{open}{}{close}",
        fit(items.into_iter(), room, |rest| format!(
            "- *…and {rest} more, cut to fit*"
        ))
    )
}

fn footer(review: &Review, style: &Style) -> String {
    let commit = review
        .commit_sha
        .as_ref()
        .map(|sha| format!("Commit `{}`", sha.short()));
    let read = format!("{} read", count(review.coverage.reviewed.len(), "file"));
    let parts: Vec<String> = commit
        .into_iter()
        .chain([read])
        .chain(style.view_results())
        .collect();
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
        assert!(
            (90..200).all(|room| super::details("x", vec!["-".into(); 100], room).len() <= room)
        );
    }
}
