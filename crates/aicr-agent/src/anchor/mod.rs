//! The anchor stage: turns what the model wrote about a place into a claim on the diff.
//!
//! The entry point is [`anchor`].

pub(crate) mod elsewhere;
pub(crate) mod quote;

use std::ops::Range;

use aicr_results::{CriterionId, Text};
use aicr_secrets::{MASK, mask_lines_in};

use crate::anchor::quote::{Anchor, find_quote};
use crate::change::document::Document;
use crate::claim::Claim;
use crate::conversation::answer::RawClaim;
use crate::plan::Plan;
use crate::plan::bulk::LEFT_OUT;
use crate::rating;
use crate::task::Task;
use crate::text::{clip, masked_and_clipped, quoted};

/// The place can be in any changed file, since one file's change can break another. Of equal lines,
/// those that are `taken` by other claims come last. An error says what the model should mend.
pub(crate) fn anchor(
    plan: &Plan<'_>,
    task: &Task<'_>,
    criterion: CriterionId,
    raw: &RawClaim,
    taken: &[Claim],
) -> Result<Claim, String> {
    let path = quoted(clip(&raw.path, 300));
    let Some(document) = plan.documents.find(&raw.path, criterion) else {
        return Err(format!(
            "{path} is not a changed file; put the finding on the changed code that causes it"
        ));
    };
    let Some(message) = Text::new(masked_and_clipped(&raw.message, 2_000)) else {
        return Err(format!("a finding on {path} has no message"));
    };

    let is_taken = |lines: &Range<usize>| {
        taken.iter().any(|claim| {
            claim.criterion == criterion
                && claim.lines.as_ref() == Some(lines)
                && claim.path == raw.path
        })
    };
    let find =
        |ranges: &[Range<usize>]| find_quote(document, ranges, &raw.quote, raw.line, is_taken);
    let anchor = find(&shown_ranges(task, document)).or_else(|| find(&[document.all()]));
    if anchor.is_none() && !raw.quote.trim().is_empty() {
        let quote = quoted(clip(&raw.quote, 120));
        return Err(format!("the diff of {path} has no lines {quote}"));
    }

    let replacement = anchor.as_ref().and_then(|anchor| replacement(raw, anchor));
    let lines = anchor.map(|anchor| anchor.lines);
    let code = document.code(lines.clone().unwrap_or_default());
    let is_covered = document.criteria.contains(&criterion);
    let is_cross_file = raw.cross_file || !is_covered || lines.is_none() || task.pieces.is_empty();
    Ok(Claim {
        criterion,
        path: raw.path.clone(),
        replacement: replacement.filter(|_| is_verbatim(&code)),
        lines,
        code,
        severity: rating::severity(&raw.trigger, &raw.consequence, &raw.origin),
        message,
        is_cross_file,
        also: elsewhere::places(plan, criterion, &raw.also),
    })
}

/// The lines of `document` that the task shows. Pieces that touch are joined, so a quote may span
/// two.
fn shown_ranges(task: &Task<'_>, document: &Document<'_>) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = vec![];
    for piece in &task.pieces {
        if !std::ptr::eq(piece.document, document) {
            continue;
        }
        match ranges.last_mut() {
            Some(last) if last.end == piece.lines.start => last.end = piece.lines.end,
            _ => ranges.push(piece.lines.clone()),
        }
    }
    ranges
}

/// One click applies a replacement, so it is kept only if it is safe to put in place of the lines.
fn replacement(raw: &RawClaim, anchor: &Anchor) -> Option<String> {
    let code = raw.replacement.as_deref()?;
    let holds_a_credential = !mask_lines_in(&raw.path, code.lines()).eq(code.lines());
    let is_safe = anchor.is_whole && !code.is_empty() && is_verbatim(code) && !holds_a_credential;
    if !is_safe {
        return None;
    }
    Some(code.trim_end_matches(['\r', '\n']).to_owned())
}

/// False if something stands in for the real text: a mask, a note on bulk, or the mark for bytes
/// that were not decoded.
fn is_verbatim(code: &str) -> bool {
    !code.contains(MASK) && !code.contains(LEFT_OUT) && !code.contains(char::REPLACEMENT_CHARACTER)
}
