//! Everything that is said to the model. What the team wrote goes in the system message, and what
//! the change's author wrote never does.

use std::collections::BTreeSet;
use std::fmt::Write;

use aicr_results::{CriterionId, Side};

use crate::document::{Numbers, clip, describe, push_line, quoted};
use crate::{claim::Claim, judge::Task, ledger::Ledger, mask_lines, plan::Plan};

pub(crate) const JUDGE: &str = include_str!("prompts/judge.md");
pub(crate) const VERIFY: &str = include_str!("prompts/verify.md");
pub(crate) const DESCRIBE: &str = include_str!("prompts/describe.md");
const INPUT: &str = include_str!("prompts/input.md");
const SETTLE: &str = include_str!("prompts/settle.md");
const OVERVIEW: &str = include_str!("prompts/overview.md");
pub(crate) const ALL: [&str; 6] = [JUDGE, VERIFY, DESCRIBE, INPUT, SETTLE, OVERVIEW];

/// Lines shown on either side of a finding that is being checked.
const SURROUNDINGS: usize = 30;

pub(crate) fn system(
    instructions: &str,
    plan: &Plan<'_>,
    criteria: &BTreeSet<CriterionId>,
) -> String {
    let mut text = format!("{instructions}\n{INPUT}");
    if let Some(prompt) = &plan.effective.system_prompt {
        text.push_str("\n# From the team\n");
        prompt
            .trim()
            .lines()
            .for_each(|line| push_line(&mut text, "  ", line));
    }
    if !criteria.is_empty() {
        text.push_str("\n# Criteria\n");
    }
    for criterion in criteria.iter().filter_map(|id| plan.criteria.get(id)) {
        push_line(&mut text, &format!("[{}] ", criterion.id), &criterion.title);
        criterion
            .description
            .trim()
            .lines()
            .for_each(|line| push_line(&mut text, "  ", line));
    }
    text
}

pub(crate) fn judging(plan: &Plan<'_>, task: &Task) -> String {
    let mut text = task.briefing.clone().unwrap_or_default();
    if !task.questions.is_empty() {
        text.push_str("\n# Cross-checks\n");
        list_claims(plan, &task.questions, &mut text);
    }
    if !task.pieces.is_empty() {
        text.push_str("\n# Files to judge\n");
    }
    let asked = task.criteria();
    for piece in &task.pieces {
        let Some(document) = plan.documents.get(piece.document) else {
            continue;
        };
        if piece.criteria.len() < asked.len() {
            let ids: Vec<String> = piece.criteria.iter().map(CriterionId::to_string).collect();
            let _ = writeln!(
                text,
                "For the next file, only these criteria: {}",
                ids.join(", ")
            );
        }
        document.render(piece.lines.clone(), Numbers::Shown, &mut text);
    }
    text.push_str("\n# Now\n");
    text.push_str(match task.briefing {
        _ if asked.is_empty() => "",
        Some(_) => SETTLE,
        None => "Judge these files, and answer in JSON.\n",
    });
    text + if task.wants_overview { OVERVIEW } else { "" }
}

pub(crate) fn verifying(plan: &Plan<'_>, briefing: Option<&str>, claims: &[Claim]) -> String {
    let mut text = format!("{}\n# Code\n", briefing.unwrap_or_default());
    let mut spans: Vec<_> = claims
        .iter()
        .map(|claim| (claim.document, claim.lines.clone().unwrap_or_default()))
        .collect();
    spans.sort_by_key(|(document, lines)| (*document, lines.start));
    for near in spans.chunk_by(|a, b| a.0 == b.0 && b.1.start <= a.1.end + 2 * SURROUNDINGS) {
        let Some((document, first)) = near
            .first()
            .and_then(|(index, lines)| Some((plan.documents.get(*index)?, lines)))
        else {
            continue;
        };
        let end = near
            .iter()
            .map(|(_, lines)| lines.end + SURROUNDINGS)
            .max()
            .unwrap_or(0)
            .min(document.all().end);
        let wide = first.start.saturating_sub(SURROUNDINGS)..end;
        // An enormous neighbouring line must not crowd out the finding.
        let is_crowded = document.bytes(wide.clone()) > 400 * wide.len();
        for lines in if is_crowded {
            near.iter().map(|(_, lines)| lines.clone()).collect()
        } else {
            vec![wide]
        } {
            document.render(lines, Numbers::Shown, &mut text);
        }
    }
    text.push_str("\n# Findings to check\n");
    list_claims(plan, claims, &mut text);
    text
}

fn list_claims(plan: &Plan<'_>, claims: &[Claim], text: &mut String) {
    for (number, claim) in (1..).zip(claims) {
        let Some(finding) = plan
            .documents
            .get(claim.document)
            .map(|document| claim.to_finding(document))
        else {
            continue;
        };
        let place = match finding.side {
            Side::New => format!(" line {}", finding.lines),
            Side::Old => format!(" removed line {}", finding.lines),
            Side::File => String::new(),
        };
        let (path, code, message) = (
            quoted(&finding.path),
            quoted(clip(&finding.code, 400)),
            quoted(&finding.message),
        );
        let _ = writeln!(
            text,
            "{number}. criterion {}, {path}{place}, code {code}: {message}",
            claim.criterion
        );
    }
}

/// The change as a whole, in at most about `max_bytes`.
pub(crate) fn briefing(plan: &Plan<'_>, ledger: &Ledger, max_bytes: usize) -> String {
    let change = plan.change;
    let mut text = String::from("# The whole change\n");
    let description = format!("{}\n{}", change.title, change.description);
    if !description.trim().is_empty() {
        text.push_str("Its author's title and description:\n");
        let lines = mask_lines(description.trim().lines())
            .collect::<Vec<_>>()
            .join("\n");
        clip(&lines, max_bytes / 4)
            .lines()
            .for_each(|line| push_line(&mut text, "| ", line));
    }
    if !change.labels.is_empty() {
        push_line(
            &mut text,
            "The repository's labels: ",
            clip(&serde_json::json!(change.labels).to_string(), max_bytes / 8),
        );
    }
    let notes = ledger.notes.iter().filter_map(|((document, _), note)| {
        Some((&plan.documents.get(*document)?.file.path, note))
    });
    let mut notes_by_path: std::collections::HashMap<_, String> = Default::default();
    notes.for_each(|(path, note)| notes_by_path.entry(path).or_default().extend([" ", note]));
    text.push_str("Changed files:\n");
    for (shown, file) in change.files.iter().enumerate() {
        if text.len() > max_bytes {
            let _ = writeln!(
                text,
                "…and {} more, which `diff` lists from start {}.",
                change.files.len() - shown,
                shown + 1
            );
            break;
        }
        let note = notes_by_path
            .get(&file.path)
            .map_or("", |note| clip(note, 600));
        let (added, removed) = (file.added().count(), file.removed().count());
        push_line(
            &mut text,
            "- ",
            &format!(
                "{} ({}, +{added} -{removed}){note}",
                quoted(&file.path),
                describe(file)
            ),
        );
    }
    text
}
