//! Cuts documents into pieces, and packs pieces into conversations that fit the model.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use aicr_results::{CriterionId, stable_hash};

use crate::change::document::Document;
use crate::plan::Plan;
use crate::plan::gaps::Gaps;
use crate::plan::sizes::{MAX_CRITERIA, Sizes};
use crate::task::{Piece, Task};

/// Smaller than a batch, so that the end of a large file can share one with its neighbours.
const PIECE_BYTES: usize = 32_000;
const ENORMOUS_FILE_LINES: usize = 20_000;

/// The batches that put every line before every criterion that covers it. A line that fits no batch
/// is entered in `gaps`.
pub(crate) fn batches<'a>(plan: &'a Plan<'a>, sizes: Sizes, gaps: &mut Gaps) -> Vec<Task<'a>> {
    let pieces = pieces(plan, sizes, gaps);
    let mut batches = vec![];
    for criteria in group_criteria(plan, sizes) {
        let covered: Vec<Piece<'a>> = pieces
            .iter()
            .filter(|piece| criteria.iter().any(|id| piece.is_covered_by(*id)))
            .cloned()
            .collect();
        let runs = related_runs(&covered, sizes.batch);
        batches.extend(runs.into_iter().map(|run| Task::batch(run, &criteria)));
    }
    // If the budget runs out, it does so on an enormous file and not on the files beside it.
    let is_enormous = |piece: &Piece<'_>| piece.document.all().len() > ENORMOUS_FILE_LINES;
    batches.sort_by_key(|batch| batch.pieces.iter().all(is_enormous));
    batches
}

/// The criteria that the model judges, in groups that one conversation can attend to.
pub(crate) fn group_criteria(plan: &Plan<'_>, sizes: Sizes) -> Vec<BTreeSet<CriterionId>> {
    let weight = |id: &CriterionId| {
        let bytes = plan.criteria.get(id).map_or(0, |criterion| {
            criterion.title.len() + criterion.description.len()
        });
        bytes.max(sizes.criteria / MAX_CRITERIA)
    };
    let groups = fill(plan.documents.criteria(), weight, sizes.criteria);
    groups.into_iter().map(BTreeSet::from_iter).collect()
}

fn pieces<'a>(plan: &'a Plan<'a>, sizes: Sizes, gaps: &mut Gaps) -> Vec<Piece<'a>> {
    const HEADING_BYTES: usize = 30;
    let mut pieces = vec![];
    for document in plan.documents.to_judge() {
        let path = &document.file.path;
        for lines in cuts(document, sizes.batch.min(PIECE_BYTES)) {
            let bytes = document.bytes(lines.clone()) + path.len() + HEADING_BYTES;
            match document.file.lines.get(lines.clone()) {
                Some([line]) if bytes > sizes.batch => {
                    let cause = format!(
                        "line {} is too long for the model; split it, or mark the file \
                         `linguist-generated` in the base branch's `.gitattributes`",
                        line.number()
                    );
                    for criterion in &document.criteria {
                        gaps.add(*criterion, &cause, Some(path));
                    }
                }
                _ => pieces.push(Piece {
                    document,
                    lines,
                    bytes,
                }),
            }
        }
    }
    pieces
}

/// Ranges of at most `max_bytes` or one line, which end at a hunk or an empty line where they can.
fn cuts(document: &Document<'_>, max_bytes: usize) -> Vec<Range<usize>> {
    let mut ranges = vec![];
    let mut start = 0;
    let mut bytes = 0;
    let mut seam = 0;
    for line in document.lines(document.all()) {
        let index = line.index;
        let starts_hunk = document.file.starts_hunk(index);
        if starts_hunk || (line.text.is_empty() && bytes > max_bytes / 2) {
            seam = index;
        }
        bytes += document.bytes(index..index + 1);
        while bytes > max_bytes && start < index {
            let end = if seam > start { seam } else { index };
            ranges.push(start..end);
            start = end;
            bytes = document.bytes(end..index + 1);
        }
    }
    ranges.push(start..document.all().end);
    ranges
}

/// A chance to put two neighbouring pieces into one run. The least is taken first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Join {
    /// How many leading segments their paths share.
    closeness: Reverse<usize>,
    tie_break: u64,
    /// The index of the second piece.
    boundary: usize,
}

/// Joins neighbouring pieces into runs of at most `capacity` bytes, the most closely related first.
///
/// A judgement is stored for a whole batch, so a push should disturb few of them. Filling batches
/// from the start would move every boundary after the edit. Here the order of the joins depends on
/// names alone, so an edit reaches only the runs beside it.
fn related_runs<'p, 'a>(pieces: &'p [Piece<'a>], capacity: usize) -> Vec<&'p [Piece<'a>]> {
    let mut joins = vec![];
    let mut offsets = vec![0];
    let mut previous = "";
    let mut part = 0;
    for (index, piece) in pieces.iter().enumerate() {
        let path = piece.path();
        part = if path == previous { part + 1 } else { 0 };
        if index > 0 {
            let tie_break = stable_hash(&format!("{part} {path}"));
            joins.push(Join {
                closeness: Reverse(shared_segments(previous, path)),
                tie_break,
                boundary: index,
            });
        }
        offsets.push(offsets.last().unwrap_or(&0) + piece.bytes);
        previous = path;
    }
    joins.sort();

    let offset = |index: usize| offsets.get(index).copied().unwrap_or(0);
    let mut boundaries: BTreeSet<usize> = (0..=pieces.len()).collect();
    for Join { boundary, .. } in joins {
        let start = boundaries.range(..boundary).next_back().copied();
        let end = boundaries.range(boundary + 1..).next().copied();
        if let Some(start) = start
            && let Some(end) = end
            && offset(end) - offset(start) <= capacity
        {
            boundaries.remove(&boundary);
        }
    }
    let ends = boundaries.iter().skip(1);
    let runs = boundaries.iter().zip(ends);
    runs.filter_map(|(start, end)| pieces.get(*start..*end))
        .collect()
}

fn shared_segments(a: &str, b: &str) -> usize {
    let pairs = a.split('/').zip(b.split('/'));
    pairs.take_while(|(a, b)| a == b).count()
}

/// Items in order, in as few runs of at most `capacity` as that allows. A heavier item gets its
/// own.
pub(crate) fn fill<T>(
    items: impl IntoIterator<Item = T>,
    weight: impl Fn(&T) -> usize,
    capacity: usize,
) -> Vec<Vec<T>> {
    let mut runs: Vec<Vec<T>> = vec![];
    let mut used = 0;
    for item in items {
        used += weight(&item);
        match runs.last_mut() {
            Some(run) if used <= capacity => run.push(item),
            _ => {
                used = weight(&item);
                runs.push(vec![item]);
            }
        }
    }
    runs
}
