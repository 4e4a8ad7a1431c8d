//! The work of one conversation.

use std::collections::BTreeSet;
use std::ops::Range;

use aicr_results::CriterionId;

use crate::change::document::Document;
use crate::claim::Claim;

/// Pieces to judge, the change as a whole, or both.
#[derive(Clone)]
pub(crate) struct Task<'a> {
    /// Each needs a verdict.
    pub criteria: BTreeSet<CriterionId>,
    pub pieces: Vec<Piece<'a>>,
    pub whole: Option<WholeChange>,
}

/// Some lines of a document.
#[derive(Clone)]
pub(crate) struct Piece<'a> {
    pub document: &'a Document<'a>,
    pub lines: Range<usize>,
    /// What it adds to a prompt, at most.
    pub bytes: usize,
}

/// What a task is given to judge the change as a whole.
#[derive(Clone)]
pub(crate) struct WholeChange {
    /// Every changed file, with the notes of those who read it.
    pub file_list: String,
    /// Cross-checks to settle.
    pub questions: Vec<Claim>,
    pub wants_overview: bool,
    /// Whether the questions are findings of an earlier review, and all that is asked.
    pub is_recheck: bool,
    /// Whether a note or a question may draw on an MCP tool, and so the answer too.
    pub is_confidential: bool,
}

impl<'a> Task<'a> {
    /// `pieces` under those of `criteria` that cover any of them.
    pub fn batch(pieces: &[Piece<'a>], criteria: &BTreeSet<CriterionId>) -> Self {
        let applies = |id: &CriterionId| pieces.iter().any(|piece| piece.is_covered_by(*id));
        Self {
            criteria: criteria.iter().copied().filter(applies).collect(),
            pieces: pieces.to_vec(),
            whole: None,
        }
    }

    /// Its pieces in two batches, if it has more than one.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let (first, second) = self.pieces.split_at(self.pieces.len() / 2);
        if first.is_empty() {
            return None;
        }
        Some([first, second].map(|half| Self::batch(half, &self.criteria)))
    }

    pub fn wants_overview(&self) -> bool {
        self.whole
            .as_ref()
            .is_some_and(|whole| whole.wants_overview)
    }

    pub fn is_empty(&self) -> bool {
        self.criteria.is_empty() && !self.wants_overview()
    }

    /// The cross-checks that are its to settle.
    pub fn questions(&self) -> impl Iterator<Item = &Claim> {
        let questions = self.whole.iter().flat_map(|whole| &whole.questions);
        questions.filter(|question| self.criteria.contains(&question.criterion))
    }
}

impl<'a> Piece<'a> {
    pub fn path(&self) -> &'a str {
        &self.document.file.path
    }

    pub fn is_covered_by(&self, criterion: CriterionId) -> bool {
        self.document.criteria.binary_search(&criterion).is_ok()
    }
}
