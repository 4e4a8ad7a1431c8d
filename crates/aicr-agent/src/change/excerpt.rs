//! The code around a finding, for people to read.

use aicr_diff::{FileChange, Line, LineKind};
use aicr_results::{Finding, Side};
use aicr_secrets::mask_lines_in;

use crate::text::clip;

const CONTEXT: u32 = 2;
const MAX_LINES: usize = 40;

/// The finding's lines and their neighbours in its version of the file, each with its number and
/// with credentials masked.
pub fn excerpt(finding: &Finding, file: &FileChange) -> Vec<(u32, LineKind, String)> {
    let (start, end, is_old) = (
        finding.lines.start(),
        finding.lines.end(),
        finding.side == Side::Old,
    );
    let number = |line: &Line| if is_old { line.old } else { line.new };
    // From further up, so that the masking knows when it is inside a private key.
    let near = file.lines.iter().skip(
        file.lines
            .partition_point(|line| number(line) < start.saturating_sub(60)),
    );
    let near = near.take_while(|line| number(line) <= end.saturating_add(CONTEXT));
    let near: Vec<&Line> = near
        .filter(|line| {
            line.kind
                != if is_old {
                    LineKind::Added
                } else {
                    LineKind::Removed
                }
        })
        .collect();
    let masked: Vec<_> = near
        .iter()
        .zip(mask_lines_in(
            &file.path,
            near.iter().map(|line| &*line.text),
        ))
        .map(|(line, text)| (number(line), line.kind, text))
        .collect();
    let Some(run) = masked
        .chunk_by(|a, b| a.0 + 1 == b.0)
        .find(|run| run.iter().any(|(number, ..)| *number == start))
    else {
        // A file that was read whole has lines that its diff does not.
        return (start..)
            .zip(finding.code.lines())
            .take(MAX_LINES)
            .map(|(number, text)| (number, LineKind::Context, text.to_owned()))
            .collect();
    };
    let shown = run
        .iter()
        .filter(|(number, ..)| number.saturating_add(CONTEXT) >= start)
        .take(MAX_LINES);
    shown
        .map(|(number, kind, text)| (*number, *kind, clip(text, 500).to_owned()))
        .collect()
}
