//! Cuts the code around each finding out of a change, to be kept as an example.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use aicr_diff::{FileChange, Line, LineKind};
use aicr_insights::Sketch;
use aicr_results::{CriterionId, Finding, Fingerprint, Lines, Review, Side};
use aicr_secrets::mask_lines_in;

use crate::text::clip;

/// Of one criterion in one review. More would teach nothing new.
const MAX_SKETCHES: usize = 20;
const CONTEXT_LINES: usize = 25;
const MAX_LINES: usize = 120;
const MAX_LINE_BYTES: usize = 500;

/// Notes and findings outside the diff get none.
pub fn sketches(review: &Review, files: &[FileChange]) -> BTreeMap<Fingerprint, Sketch> {
    let by_path: HashMap<&str, &FileChange> = files.iter().map(|it| (&*it.path, it)).collect();
    let mut counts: HashMap<CriterionId, usize> = HashMap::new();
    let mut masked: HashMap<&str, Vec<String>> = HashMap::new();
    let mut sketches = BTreeMap::new();
    for (finding, id) in review.fingerprinted().filter(|(it, _)| !it.note) {
        let count = counts.entry(finding.criterion_id).or_default();
        *count += 1;
        let file = by_path.get(finding.path.as_str());
        let Some(file) = file.filter(|_| *count <= MAX_SKETCHES) else {
            continue;
        };
        let texts = masked
            .entry(&file.path)
            .or_insert_with(|| masked_lines(file));
        if let Some(window) = window(finding, review, file) {
            sketches.extend(cut(finding, file, texts, window).map(|sketch| (id, sketch)));
        }
    }
    sketches
}

/// A line may be known for a secret only by those before it, so all are masked together.
fn masked_lines(file: &FileChange) -> Vec<String> {
    let masked = mask_lines_in(&file.path, file.lines.iter().map(|line| &*line.text));
    masked
        .map(|text| clip(&text, MAX_LINE_BYTES).to_owned())
        .collect()
}

/// The lines of the diff to keep. They end at the hunk's edge, and short of the criterion's other
/// findings, which would spoil the label.
fn window(finding: &Finding, review: &Review, file: &FileChange) -> Option<Range<usize>> {
    if finding.side == Side::File {
        return Some(0..file.lines.len().min(MAX_LINES));
    }
    let is_rival =
        |other: &&Finding| other.criterion_id == finding.criterion_id && other.path == finding.path;
    let rivals: Vec<&Finding> = review.findings.iter().filter(is_rival).collect();
    let is_free = |index: usize| {
        let line = file.lines.get(index);
        line.is_some_and(|line| !rivals.iter().any(|rival| is_on(rival, line)))
    };
    let first = file.lines.iter().position(|line| is_on(finding, line))?;
    let last = file.lines.iter().rposition(|line| is_on(finding, line))?;
    let before = (0..first).rev().take(CONTEXT_LINES);
    let before = before.take_while(|index| is_free(*index) && !file.starts_hunk(index + 1));
    let after = (last + 1..).take(CONTEXT_LINES);
    let after = after.take_while(|index| is_free(*index) && !file.starts_hunk(*index));
    let start = first - before.count();
    Some(start..(last + 1 + after.count()).min(start + MAX_LINES))
}

fn is_on(finding: &Finding, line: &Line) -> bool {
    let number = match (finding.side, line.kind) {
        (Side::New, LineKind::Added | LineKind::Context) => line.new,
        (Side::Old, LineKind::Removed | LineKind::Context) => line.old,
        _ => return false,
    };
    (finding.lines.start()..=finding.lines.end()).contains(&number)
}

/// `None` if nothing in the window has changed.
fn cut(
    finding: &Finding,
    file: &FileChange,
    texts: &[String],
    window: Range<usize>,
) -> Option<Sketch> {
    let mut before = vec![];
    let mut after = vec![];
    let mut numbers = vec![];
    for (line, text) in file
        .lines
        .get(window.clone())?
        .iter()
        .zip(texts.get(window)?)
    {
        if line.kind != LineKind::Added {
            before.push(format!("{text}\n"));
        }
        if line.kind != LineKind::Removed {
            after.push(format!("{text}\n"));
        }
        if is_on(finding, line) {
            let side = if finding.side == Side::Old {
                &before
            } else {
                &after
            };
            numbers.push(side.len() as u32);
        }
    }
    let ends = numbers.first().zip(numbers.last());
    (before != after).then(|| Sketch {
        path: file.path.clone(),
        before: before.concat(),
        after: after.concat(),
        lines: ends.and_then(|(start, end)| Lines::new(*start, *end).ok()),
    })
}
