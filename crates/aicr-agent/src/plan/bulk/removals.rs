//! A reviewer reads that a large file or much data is gone, and not each of its lines.

use aicr_diff::{FileChange, Kind, LineKind};

use super::{LEFT_OUT, is_one_of};

const DATA: &str = "csv geojson jsonl log ndjson psv svg tsv";
/// Removed source below this is read, since a test or a check may be going with it.
const MIN_BYTES: usize = 32_000;
const LINES_SHOWN: usize = 20;

pub(super) fn cut_short(file: &FileChange) -> Option<FileChange> {
    if file.kind != Kind::Deleted && !is_one_of(file, DATA) {
        return None;
    }
    let removed_bytes: usize = file.removed().map(|line| line.text.len() + 1).sum();
    let unshown = file.removed().count().saturating_sub(LINES_SHOWN);
    if removed_bytes < MIN_BYTES || unshown == 0 {
        return None;
    }
    let mut removed = 0;
    Some(file.abridged(|line| {
        removed += usize::from(line.kind == LineKind::Removed);
        match line.kind {
            LineKind::Added => Some(line.text.clone()),
            _ if removed <= LINES_SHOWN => Some(line.text.clone()),
            LineKind::Removed if removed == LINES_SHOWN + 1 => {
                Some(format!("{LEFT_OUT} {unshown} more removed lines]").into())
            }
            LineKind::Removed | LineKind::Context => None,
        }
    }))
}
