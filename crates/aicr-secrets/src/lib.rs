//! Hides credentials before text reaches a model, a cache or a report.
//!
//! A mask covers one literal value and never code, since what is masked is not reviewed. Whether
//! `password = hunter2` holds a literal depends on the file, so give a path where there is one.
//!
//! ```
//! use aicr_secrets::mask_in;
//!
//! assert_eq!(mask_in("db.ini", "password = hunter"), "password = [masked:---]");
//! assert_eq!(mask_in("db.py", "password = hunter"), "password = hunter");
//! ```

mod bare;
mod columns;
mod expression;
mod generated;
mod key_blocks;
mod masks;
mod named;
mod names;
mod pairs;
mod places;
mod site;
mod syntax;
mod tokens;
mod values;

use std::{borrow::Cow, ops::Range};

pub use masks::{MASK, hide};
pub use tokens::CREDENTIAL_PATTERN;

use crate::masks::{replace, tag};
use crate::{columns::Columns, key_blocks::KeyBlocks, pairs::Pairs, syntax::Syntax};

/// One line from no known file, with its credentials hidden.
pub fn mask(line: &str) -> Cow<'_, str> {
    Masker::new("").mask(line)
}

/// One line of the file at `path`, with its credentials hidden.
pub fn mask_in<'a>(path: &str, line: &'a str) -> Cow<'a, str> {
    Masker::new(path).mask(line)
}

/// Lines in a row from no known file, with their credentials hidden. Unlike [`mask`], this finds
/// those that an earlier line announces. A line that holds none stays borrowed.
pub fn mask_lines<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Cow<'a, str>> {
    let mut masker = Masker::new("");
    lines.map(move |line| masker.mask(line))
}

/// Like [`mask_lines`], for lines of the file at `path`.
pub fn mask_lines_in<'a, Lines: Iterator<Item = &'a str>>(
    path: &str,
    lines: Lines,
) -> impl Iterator<Item = Cow<'a, str>> + use<'a, Lines> {
    let mut masker = Masker::new(path);
    lines.map(move |line| masker.mask(line))
}

/// A tag would let the model's provider test guesses, so a value that could be guessed gets none.
fn safe_tag(secret: &str) -> String {
    let is_unguessable =
        secret.len() >= 20 && (values::is_random(secret) || tokens::holds_token(secret));
    if is_unguessable {
        tag(secret)
    } else {
        "---".to_owned()
    }
}

/// Masks line after line, and remembers what the earlier ones announced.
struct Masker {
    syntax: Syntax,
    is_makefile: bool,
    columns: Columns,
    key_blocks: KeyBlocks,
    pairs: Pairs,
}

impl Masker {
    fn new(path: &str) -> Self {
        Self {
            syntax: Syntax::of(path),
            is_makefile: syntax::is_makefile(path),
            columns: Columns::default(),
            key_blocks: KeyBlocks::default(),
            pairs: Pairs::at_start_of(path),
        }
    }

    fn mask<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let mut secrets = tokens::find(line);
        secrets.extend(places::find(line));
        if !(self.is_makefile && syntax::is_make_rule(line)) {
            secrets.extend(named::find(line, self.syntax));
        }
        if self.syntax == Syntax::Unknown {
            secrets.extend(self.columns.find(line));
        }
        secrets.extend(self.pairs.find(line, self.syntax));
        secrets.extend(self.key_blocks.find(line));
        if secrets.is_empty() {
            return Cow::Borrowed(line);
        }
        Cow::Owned(replace(line, merged(secrets).into_iter(), safe_tag))
    }
}

/// Sorts the ranges, and joins those that overlap.
fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}
