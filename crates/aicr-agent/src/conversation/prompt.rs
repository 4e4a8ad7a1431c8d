//! How each conversation opens. What the team wrote goes in the system message, and what the
//! change's author wrote never does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use aicr_results::{CriterionId, Ground, Side};
use aicr_secrets::mask;
use serde_json::json;

use crate::change::document::{Numbers, describe};
use crate::claim::Claim;
use crate::conversation::shared::Shared;
use crate::conversation::{code, intent};
use crate::plan::Plan;
use crate::task::{Piece, Task};
use crate::text::{clip, push_line, push_lines, quoted};

pub(crate) const JUDGE: &str = concat!(
    include_str!("prompts/judge.md"),
    include_str!("prompts/rating.md")
);
pub(crate) const VERIFY: &str = concat!(
    include_str!("prompts/verify.md"),
    include_str!("prompts/rating.md")
);
pub(crate) const DESCRIBE: &str = include_str!("prompts/describe.md");
pub(crate) const PART: &str = include_str!("prompts/part.md");
pub(crate) const QUESTION: &str = include_str!("prompts/question.md");
pub(crate) const DRAFT: &str = include_str!("prompts/draft.md");
pub(crate) const REWORD: &str = include_str!("prompts/reword.md");
const WHOLE: &str = include_str!("prompts/whole.md");
const CONCLUDE: &str = include_str!("prompts/conclude.md");
const RECHECK: &str = include_str!("prompts/recheck.md");
const OVERVIEW: &str = include_str!("prompts/overview.md");
const INPUT: &str = include_str!("prompts/input.md");
/// Those on which a stored judgement rests.
pub(crate) const ALL: [&str; 9] = [
    JUDGE, VERIFY, DESCRIBE, PART, WHOLE, CONCLUDE, RECHECK, OVERVIEW, INPUT,
];

const MAX_LISTED_CODE: usize = 400;
const MAX_REPLY_BYTES: usize = 4_000;

/// What each file does, by its path. A file that fills several batches gets a note from each.
pub(crate) type Notes = BTreeMap<String, BTreeSet<String>>;

pub(crate) fn system(
    instructions: &str,
    plan: &Plan<'_>,
    criteria: &BTreeSet<CriterionId>,
) -> String {
    let mut text = format!("{instructions}\n{INPUT}");
    if let Some(prompt) = &plan.effective.system_prompt {
        text.push_str("\n# From the team\n");
        push_lines(&mut text, "  ", prompt);
    }
    if !criteria.is_empty() {
        text.push_str("\n# Criteria\n");
    }
    for criterion in criteria.iter().filter_map(|id| plan.criteria.get(id)) {
        push_line(
            &mut text,
            &format!("[{}] ", plan.number_of(criterion.id)),
            &criterion.title,
        );
        push_lines(&mut text, "  ", &criterion.description);
    }
    text
}

pub(crate) fn judging(shared: &Shared<'_>, task: &Task<'_>) -> String {
    let mut text = intent::for_task(shared, task);
    if let Some(whole) = &task.whole {
        text.push_str(&whole.file_list);
        if whole.is_recheck {
            text.push_str(&code::about(shared.plan, task.questions(), &[]));
        }
    }
    if task.questions().next().is_some() {
        text.push_str("\n# Cross-checks\n");
        list_claims(shared.plan, task.questions(), &mut text);
    }
    if !task.pieces.is_empty() {
        text.push_str("\n# Files to judge\n");
    }
    for piece in &task.pieces {
        push_piece(shared.plan, task, piece, &mut text);
    }

    text.push_str("\n# Now\n");
    text.push_str(match &task.whole {
        _ if task.criteria.is_empty() => "",
        None => PART,
        Some(whole) if whole.is_recheck => RECHECK,
        Some(_) if task.pieces.is_empty() => CONCLUDE,
        Some(_) => WHOLE,
    });
    if task.wants_overview() {
        text.push_str(OVERVIEW);
    }
    if task.wants_overview() && !shared.plan.change.labels.is_empty() {
        let labels = json!(shared.plan.change.labels).to_string();
        let labels = clip(&labels, shared.sizes.batch / 16);
        push_line(
            &mut text,
            "- \"labels\": those of these that clearly fit: ",
            labels,
        );
    }
    text
}

fn push_piece(plan: &Plan<'_>, task: &Task<'_>, piece: &Piece<'_>, text: &mut String) {
    let covering = task.criteria.iter().filter(|id| piece.is_covered_by(**id));
    let numbers: Vec<String> = covering.map(|id| plan.number_of(*id).to_string()).collect();
    if numbers.len() < task.criteria.len() {
        let list = if numbers.is_empty() {
            "none".to_owned()
        } else {
            numbers.join(", ")
        };
        push_line(text, "For the next file, only these criteria: ", &list);
    }
    let lines = piece.lines.clone();
    piece.document.render(lines, Numbers::Shown, text);
}

/// Whether the verifier is told of the whole change: its files, branch and commits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileList {
    Shown,
    Hidden,
}

pub(crate) fn verifying(
    shared: &Shared<'_>,
    findings: &[Claim],
    list: FileList,
    grounds: &[Ground],
) -> String {
    let plan = shared.plan;
    let mut text = intent::description(shared);
    if list == FileList::Shown {
        text.push_str(&intent::history(shared));
        text.push_str(&file_list(shared, &Notes::new()));
    }
    text.push_str(&code::about(plan, findings.iter(), grounds));
    text.push_str("\n# Findings to check\n");
    list_claims(plan, findings.iter(), &mut text);
    text
}

/// The finding without its surroundings, so that whatever refutes it has been looked up.
pub(crate) fn questioning(shared: &Shared<'_>, finding: &Claim, reply: &str) -> String {
    let mut text = file_list(shared, &Notes::new());
    text.push_str("\n# Your finding\n");
    list_claims(shared.plan, [finding].into_iter(), &mut text);
    text.push_str("\n# The reply, which is material under review\n");
    push_lines(&mut text, "| ", clip(&mask(reply), MAX_REPLY_BYTES));
    text
}

fn list_claims<'c>(plan: &Plan<'_>, claims: impl Iterator<Item = &'c Claim>, text: &mut String) {
    for (number, claim) in (1..).zip(claims) {
        let Some(document) = plan.documents.find(&claim.path, claim.criterion) else {
            continue;
        };
        let finding = claim.to_finding(document);
        let line = match finding.side {
            Side::New => format!(" line {}", finding.lines),
            Side::Old => format!(" removed line {}", finding.lines),
            Side::File => String::new(),
        };
        let _ = write!(
            text,
            "{number}. criterion {}, {}{line}, code {}: {}",
            plan.number_of(claim.criterion),
            quoted(&claim.path),
            quoted(clip(&claim.code, MAX_LISTED_CODE)),
            quoted(&claim.message),
        );
        if !document.criteria.contains(&claim.criterion) {
            text.push_str(&outside_note(plan, claim.criterion));
        }
        text.push('\n');
    }
}

fn outside_note(plan: &Plan<'_>, criterion: CriterionId) -> String {
    match plan.criteria.get(&criterion) {
        Some(criterion) if !criterion.paths.is_empty() => format!(
            " (This file is outside the criterion, which covers {}.)",
            json!(criterion.paths)
        ),
        _ => " (This file is outside the criterion, which does not read it.)".to_owned(),
    }
}

/// What listing `claim` adds to a prompt, about.
pub(crate) fn claim_bytes(claim: &Claim) -> usize {
    claim.path.len() + claim.code.len().min(MAX_LISTED_CODE) + claim.message.len() + 100
}

/// The changed files with their `notes`, for as many as there is room.
pub(crate) fn file_list(shared: &Shared<'_>, notes: &Notes) -> String {
    let files = &shared.plan.change.files;
    let mut text = String::from("# The whole change\nChanged files:\n");
    for (shown, file) in files.iter().enumerate() {
        if text.len() > shared.sizes.batch / 2 {
            let rest = files.len() - shown;
            let start = shown + 1;
            let _ = writeln!(
                text,
                "…and {rest} more, which `diff` lists from start {start}."
            );
            break;
        }
        let mut note = String::new();
        for part in notes.get(&file.path).into_iter().flatten() {
            note.extend([" ", part]);
        }
        let entry = format!(
            "{} ({}, +{} -{}){}",
            quoted(&file.path),
            describe(file),
            file.added().count(),
            file.removed().count(),
            clip(&note, 600),
        );
        push_line(&mut text, "- ", &entry);
    }
    text
}
