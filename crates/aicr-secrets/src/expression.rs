//! Regular expressions that cost nothing until a line needs them.

use std::{ops::Range, sync::OnceLock};

use regex::bytes::{Regex, RegexBuilder};

/// An expression over ASCII in verbose mode: a space or `#` that is meant needs a backslash.
pub(crate) struct Expression {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Expression {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    /// The first match at or after `start`.
    pub fn find_at(&self, text: &str, start: usize) -> Option<Range<usize>> {
        Some(self.regex().find_at(text.as_bytes(), start)?.range())
    }

    /// Of the first match at or after `start`, what [`Self::groups`] gives.
    pub fn group_at(&self, text: &str, start: usize) -> Option<Range<usize>> {
        let found = self.regex().captures_at(text.as_bytes(), start)?;
        Some(found.iter().flatten().last()?.range())
    }

    /// Where a match ends that begins at `start`, for an expression that begins with `^`.
    /// It looks only a short way ahead, so that many tries on one long line stay cheap.
    pub fn end_of_match(&self, text: &str, start: usize) -> Option<usize> {
        let rest = text.as_bytes().get(start..)?;
        let near = rest.get(..160).unwrap_or(rest);
        Some(start + self.regex().find(near)?.end())
    }

    /// Of each match, the last group that took part in it, or else the whole.
    pub fn groups(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.regex()
            .captures_iter(text.as_bytes())
            .filter_map(|found| Some(found.iter().flatten().last()?.range()))
    }

    #[expect(
        clippy::expect_used,
        reason = "the expressions are constants, which the tests compile"
    )]
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            RegexBuilder::new(self.source)
                .unicode(false)
                .ignore_whitespace(true)
                .build()
                .expect("a valid expression")
        })
    }
}

/// A part of a line, which is empty if the range does not fit.
pub(crate) fn part(line: &str, range: impl std::slice::SliceIndex<str, Output = str>) -> &str {
    line.get(range).unwrap_or_default()
}

/// Where the run of bytes that begins at `start` ends.
pub(crate) fn end_of_run(line: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    let rest = part(line, start..).bytes();
    start + rest.take_while(|byte| belongs(*byte)).count()
}
