//! The code around a finding, for people to read.

use aicr_diff::{FileChange, Line, LineKind};
use aicr_results::{Finding, Side};
use aicr_secrets::mask_lines_in;

use crate::text::clip;

const CONTEXT: u32 = 2;
const MAX_LINES: usize = 40;
const MAX_LINE_BYTES: usize = 500;
/// Masking starts this many lines further up, so that it knows when it is inside a private key.
const MASKING_LEAD: u32 = 60;

/// The finding's lines and their neighbours in its version of the file, each with its number and
/// with credentials masked.
pub fn excerpt(finding: &Finding, file: &FileChange) -> Vec<(u32, LineKind, String)> {
    let start = finding.lines.start();
    let nearby = nearby_lines(finding, file);
    let mut runs = nearby.chunk_by(|line, next| line.number + 1 == next.number);
    let Some(run) = runs.find(|run| run.iter().any(|line| line.number == start)) else {
        // A file that was read whole has lines that its diff does not.
        return (start..)
            .zip(finding.code.lines())
            .take(MAX_LINES)
            .map(|(number, text)| (number, LineKind::Context, text.to_owned()))
            .collect();
    };
    run.iter()
        .filter(|line| line.number.saturating_add(CONTEXT) >= start)
        .take(MAX_LINES)
        .map(|line| (line.number, line.kind, line.text.clone()))
        .collect()
}

struct NearbyLine {
    /// In the finding's version of the file.
    number: u32,
    kind: LineKind,
    text: String,
}

/// The lines of the diff around the finding that its version of the file has.
fn nearby_lines(finding: &Finding, file: &FileChange) -> Vec<NearbyLine> {
    let is_old = finding.side == Side::Old;
    let number = |line: &Line| if is_old { line.old } else { line.new };
    let other_side = if is_old {
        LineKind::Added
    } else {
        LineKind::Removed
    };
    let first = finding.lines.start().saturating_sub(MASKING_LEAD);
    let last = finding.lines.end().saturating_add(CONTEXT);
    let skipped = file.lines.partition_point(|line| number(line) < first);
    let lines = file
        .lines
        .iter()
        .skip(skipped)
        .take_while(|line| number(line) <= last)
        .filter(|line| line.kind != other_side);

    let masked = mask_lines_in(&file.path, lines.clone().map(|line| &*line.text));
    let mut nearby = vec![];
    for (line, text) in lines.zip(masked) {
        nearby.push(NearbyLine {
            number: number(line),
            kind: line.kind,
            text: clip(&text, MAX_LINE_BYTES).to_owned(),
        });
    }
    nearby
}
