//! The documents of a change, by path.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use aicr_results::CriterionId;

use crate::change::document::Document;
use crate::digest::digest;

/// A file has one document, or several if some criteria read more of it than others.
#[derive(Default)]
pub(crate) struct Documents<'a> {
    all: Vec<Document<'a>>,
    by_path: HashMap<String, Vec<usize>>,
    digest: OnceLock<String>,
}

impl<'a> Documents<'a> {
    pub fn push(&mut self, document: Document<'a>) {
        let path = document.file.path.clone();
        self.by_path.entry(path).or_default().push(self.all.len());
        self.all.push(document);
    }

    /// Those that the model must read.
    pub fn to_judge(&self) -> impl Iterator<Item = &Document<'a>> {
        self.all
            .iter()
            .filter(|document| !document.criteria.is_empty())
    }

    /// The criteria that have something for the model to read.
    pub fn criteria(&self) -> BTreeSet<CriterionId> {
        self.all
            .iter()
            .flat_map(|document| document.criteria.iter().copied())
            .collect()
    }

    /// The file as `criterion` reads it, or its diff if `criterion` does not cover it.
    pub fn find(&self, path: &str, criterion: CriterionId) -> Option<&Document<'a>> {
        self.of_path(path)
            .find(|document| document.criteria.contains(&criterion))
            .or_else(|| self.of_path(path).next())
    }

    pub fn of_path(&self, path: &str) -> impl Iterator<Item = &Document<'a>> {
        let indexes = self.by_path.get(path).into_iter().flatten();
        indexes.filter_map(|index| self.all.get(*index))
    }

    /// Changes whenever the change to this file does, but not when its lines only move.
    pub fn digest_of(&self, path: &str) -> String {
        self.of_path(path).map(Document::digest).collect()
    }

    /// Changes whenever the change to any file does.
    pub fn digest(&self) -> &str {
        self.digest
            .get_or_init(|| digest(&self.all.iter().map(Document::digest).collect::<String>()))
    }
}
