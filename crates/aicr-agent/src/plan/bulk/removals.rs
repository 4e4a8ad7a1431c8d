//! A reviewer reads that a large file or much data is gone, and not each of its lines.

use aicr_diff::{FileChange, Kind, LineKind};

use super::{LEFT_OUT, is_one_of};
use crate::change::document::masked_lines;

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
    // A secret may be known only by a line that is about to go, or by following on a table's header.
    let mut masked = masked_lines(file);
    let mut removed = 0;
    Some(file.abridged(|index, line| {
        removed += usize::from(line.kind == LineKind::Removed);
        if line.kind == LineKind::Added || removed <= LINES_SHOWN {
            return Some(
                masked
                    .remove(&index)
                    .map_or_else(|| line.text.clone(), Box::from),
            );
        }
        let is_first_unshown = line.kind == LineKind::Removed && removed == LINES_SHOWN + 1;
        is_first_unshown.then(|| format!("{LEFT_OUT} {unshown} more removed lines]").into())
    }))
}
