//! A review as text: each finding on its code, then the checks, then the outcome.

use std::collections::{BTreeSet, HashMap};

use aicr_agent::Change;
use aicr_render::text::one_line;
use aicr_results::{CriterionResult, Review, Risk, Status, count};

use super::{BOLD, DIM, GREEN, RED, YELLOW, clean, header, mark, snippet, table, thousands, wrap};

const MAX_SKIPPED: usize = 10;

pub fn review(review: &Review, change: &Change) -> String {
    let files: HashMap<&str, _> = change
        .files
        .iter()
        .map(|file| (file.path.as_str(), file))
        .collect();
    let results: HashMap<_, _> = review
        .criteria
        .iter()
        .map(|result| (result.id, result))
        .collect();
    let mut found = HashMap::new();
    let mut blocks = vec![];
    for finding in &review.findings {
        *found.entry(finding.criterion_id).or_insert(0) += 1;
        let title = results
            .get(&finding.criterion_id)
            .map_or("", |result| &result.title);
        blocks.push(snippet::render(
            finding,
            title,
            files.get(finding.path.as_str()).copied(),
        ));
    }
    blocks.push(wrap(&review.overview, 0));

    let row = |result: &CriterionResult| {
        let outcome = match (result.status, found.get(&result.id)) {
            (Status::Failure, Some(findings)) if result.complete => count(*findings, "finding"),
            (Status::Failure, Some(findings)) => {
                format!("{} in the part that was read", count(*findings, "finding"))
            }
            (Status::Error, _) => "No verdict".to_owned(),
            _ => clean(&result.summary),
        };
        vec![
            format!(
                "{} {}",
                mark(result.status),
                one_line(&clean(&result.title), 60)
            ),
            clean(&result.scope),
            outcome,
        ]
    };
    let disabled = review.disabled.iter().map(|off| {
        vec![
            format!("- {}", one_line(&clean(&off.title), 60)),
            clean(&off.scope),
            "Disabled".into(),
        ]
    });
    blocks.push(table(
        [header(&["  Check", "From", "Result"])]
            .into_iter()
            .chain(review.criteria.iter().map(row))
            .chain(disabled)
            .collect(),
    ));
    blocks.push(extras(review));
    blocks.push(
        [outcome(review)]
            .into_iter()
            .chain(remarks(std::slice::from_ref(review)))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn extras(review: &Review) -> String {
    let line = |label: &str, text: String| vec![format!("{DIM}{label}{DIM:#}"), clean(&text)];
    let reviewers = review
        .suggested_reviewers
        .iter()
        .map(|reviewer| line("Reviewer", format!("{} {}", reviewer.name, reviewer.reason)));
    let labels = (!review.suggested_labels.is_empty())
        .then(|| line("Labels", review.suggested_labels.join(", ")));
    let skipped = &review.coverage.skipped;
    let unread = skipped
        .iter()
        .take(MAX_SKIPPED)
        .map(|file| line("Not read", format!("{}: {}", file.path, file.reason)));
    let more = (skipped.len() > MAX_SKIPPED).then(|| {
        line(
            "Not read",
            format!(
                "{} more, listed by `--format json`",
                skipped.len() - MAX_SKIPPED
            ),
        )
    });
    // When no file was read for want of a model, the cause says it all.
    let is_worth_listing = !review.coverage.reviewed.is_empty()
        || review.criteria.iter().all(|result| result.complete);
    table(
        reviewers
            .chain(labels)
            .chain(unread.chain(more).filter(|_| is_worth_listing))
            .collect(),
    )
}

fn outcome(review: &Review) -> String {
    let kinds = [
        (Status::Failure, "failed"),
        (Status::Error, "without a verdict"),
        (Status::Success, "passed"),
    ];
    let counts = kinds.map(|(status, word)| {
        (
            review
                .criteria
                .iter()
                .filter(|result| result.status == status)
                .count(),
            word,
        )
    });
    let counts: Vec<String> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, word)| format!("{number} {word}"))
        .collect();
    let style = match review.risk {
        Risk::Low => GREEN,
        Risk::Medium => YELLOW,
        Risk::High => RED,
    };
    let (read, unread) = (
        review.coverage.reviewed.len(),
        review.coverage.skipped.len(),
    );
    let cached = match review.usage.cache_read_tokens {
        0 if review.usage.total() == 0 && !review.overview.is_empty() => {
            " (judgements reused)".to_owned()
        }
        0 => String::new(),
        tokens => format!(" ({} from the provider's cache)", thousands(tokens)),
    };
    format!(
        "{BOLD}{}{BOLD:#} · risk {style}{}{style:#} · {read} of {} read in full · {} tokens{cached}",
        counts.join(", "),
        review.risk,
        count(read + unread, "file"),
        thousands(review.usage.total())
    )
}

/// The notices, and then each cause of a missing verdict, once.
pub fn remarks(reviews: &[Review]) -> impl Iterator<Item = String> {
    let notices: BTreeSet<&String> = reviews.iter().flat_map(|review| &review.notices).collect();
    notices
        .into_iter()
        .map(|notice| format!("{BOLD}note{BOLD:#}: {}", clean(notice)))
        .chain(causes(reviews))
}

pub fn causes(reviews: &[Review]) -> impl Iterator<Item = String> {
    let errors = reviews
        .iter()
        .flat_map(|review| &review.criteria)
        .filter(|result| result.status == Status::Error);
    let causes: BTreeSet<&str> = errors
        .map(|result| {
            result
                .summary
                .split_once(": ")
                .map_or(&*result.summary, |(_, cause)| cause)
        })
        .collect();
    causes
        .into_iter()
        .map(|cause| format!("{YELLOW}no verdict{YELLOW:#}: {}", clean(cause)))
}
