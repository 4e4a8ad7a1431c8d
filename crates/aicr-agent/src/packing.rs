//! Cuts documents into pieces, and packs pieces into conversations that fit the model.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aicr_results::CriterionId;

use crate::{document::Document, ledger::Ledger, plan::Plan};

/// Low for code, so that estimates err on the safe side.
pub(crate) const BYTES_PER_TOKEN: usize = 3;
/// Larger batches save little and are read less carefully.
pub(crate) const BATCH_BYTES: usize = 80_000;
/// A piece is what an edit makes us judge again.
const PIECE_BYTES: usize = 32_000;
pub(crate) const MAX_CRITERIA: usize = 40;

/// How a model's context is shared out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sizes {
    pub output_tokens: usize,
    /// All that a conversation may send.
    pub prompt: usize,
    pub criteria: usize,
    pub batch: usize,
}

impl Sizes {
    /// `None` if the instructions alone leave no room to work in.
    pub fn new(context_tokens: usize, instruction_bytes: usize) -> Option<Self> {
        let output_tokens = (context_tokens / 4).min(16_000);
        let prompt = (context_tokens - output_tokens) * BYTES_PER_TOKEN;
        let room = prompt
            .checked_sub(instruction_bytes)
            .filter(|room| *room >= 1_000)?;
        // What remains is for tool results.
        Some(Self {
            output_tokens,
            prompt,
            criteria: (room / 4).min(40_000),
            batch: (room / 2).min(BATCH_BYTES),
        })
    }
}

/// Some lines of a document, and the criteria that they still have to be judged by.
#[derive(Debug, Clone)]
pub(crate) struct Piece {
    pub document: usize,
    pub lines: Range<usize>,
    pub bytes: usize,
    pub criteria: Vec<CriterionId>,
}

pub(crate) fn split(plan: &Plan<'_>, sizes: Sizes, ledger: &mut Ledger) -> Vec<Piece> {
    let mut pieces = vec![];
    for (index, document) in plan.documents.iter().enumerate() {
        for lines in cuts(document, sizes.batch.min(PIECE_BYTES)) {
            let bytes = document.bytes(lines.clone()) + document.file.path.len() + 30;
            if lines.len() == 1 && bytes > sizes.batch {
                let number = document
                    .lines(lines)
                    .map(|(_, line, _)| line.number())
                    .sum::<u32>();
                let cause = format!(
                    "line {number} is too long for the model; split it, or mark the file `linguist-generated`"
                );
                document
                    .criteria
                    .iter()
                    .for_each(|id| ledger.gap(*id, &cause, Some(&document.file.path)));
            } else {
                pieces.push(Piece {
                    document: index,
                    lines,
                    bytes,
                    criteria: document.criteria.clone(),
                });
            }
        }
    }
    pieces
}

/// Ranges of at most `most` bytes or one line, which end at a hunk or an empty line where they can.
fn cuts(document: &Document<'_>, most: usize) -> Vec<Range<usize>> {
    let (mut ranges, mut start, mut bytes, mut seam) = (vec![], 0, 0, 0);
    for (index, _, text) in document.lines(document.all()) {
        let starts_hunk = document
            .file
            .hunks
            .binary_search_by_key(&index, |hunk| hunk.start)
            .is_ok();
        if starts_hunk || (text.is_empty() && bytes > most / 2) {
            seam = index;
        }
        bytes += document.bytes(index..index + 1);
        while bytes > most && start < index {
            let end = if seam > start { seam } else { index };
            ranges.push(start..end);
            (start, bytes) = (end, document.bytes(end..index + 1));
        }
    }
    ranges.push(start..document.all().end);
    ranges
}

/// Criteria in groups that one conversation can attend to.
pub(crate) fn group_criteria(
    plan: &Plan<'_>,
    ids: BTreeSet<CriterionId>,
    sizes: Sizes,
) -> Vec<Vec<CriterionId>> {
    let weight = |id: &CriterionId| {
        let bytes = plan.criteria.get(id).map_or(0, |criterion| {
            criterion.title.len() + criterion.description.len()
        });
        bytes.max(sizes.criteria / MAX_CRITERIA)
    };
    fill(ids, weight, sizes.criteria)
}

/// Batches of files that are neighbours in path order, and so most often related.
pub(crate) fn pack(plan: &Plan<'_>, pieces: Vec<Piece>, sizes: Sizes) -> Vec<Vec<Piece>> {
    let groups = group_criteria(
        plan,
        pieces
            .iter()
            .flat_map(|piece| &piece.criteria)
            .copied()
            .collect(),
        sizes,
    );
    let group_of: BTreeMap<_, _> = groups
        .iter()
        .enumerate()
        .flat_map(|(at, ids)| ids.iter().map(move |id| (*id, at)))
        .collect();
    let mut by_group: BTreeMap<_, Vec<Piece>> = BTreeMap::new();
    for piece in pieces {
        for ids in piece
            .criteria
            .chunk_by(|a, b| group_of.get(a) == group_of.get(b))
        {
            let part = Piece {
                criteria: ids.to_vec(),
                lines: piece.lines.clone(),
                ..piece
            };
            by_group
                .entry(ids.first().and_then(|id| group_of.get(id)))
                .or_default()
                .push(part);
        }
    }
    let mut batches: Vec<_> = by_group
        .into_values()
        .flat_map(|pieces| fill(pieces, |piece| piece.bytes, sizes.batch))
        .collect();
    // If the budget runs out, it does so on an enormous file and not on the files beside it.
    let length = |piece: &Piece| {
        plan.documents
            .get(piece.document)
            .map_or(0, |document| document.all().len())
    };
    batches.sort_by_key(|batch| batch.iter().map(length).min().unwrap_or(0) > 20_000);
    batches
}

/// Items in order, in as few runs of at most `capacity` as that allows. A heavier item gets its own.
pub(crate) fn fill<T>(
    items: impl IntoIterator<Item = T>,
    weight: impl Fn(&T) -> usize,
    capacity: usize,
) -> Vec<Vec<T>> {
    let (mut runs, mut used): (Vec<Vec<T>>, _) = (vec![], 0);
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
