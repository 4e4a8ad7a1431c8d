//! A position in a patch.

use std::borrow::Cow;

use crate::ParseError;
use crate::file::without_ending;

/// Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    /// The number of the last line that was read.
    line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(patch: &'a [u8]) -> Self {
        Self {
            rest: patch,
            line: 0,
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn is_at(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix.as_bytes())
    }

    /// Whether the line after the next starts with `prefix`.
    pub fn is_above(mut self, prefix: &str) -> bool {
        self.next_bytes();
        self.is_at(prefix)
    }

    /// The next line, with its ending.
    pub fn next_bytes(&mut self) -> Option<&'a [u8]> {
        let line = self.rest.split_inclusive(|byte| *byte == b'\n').next()?;
        self.rest = self.rest.split_at(line.len()).1;
        self.line += 1;
        Some(line)
    }

    /// The next line, without its ending.
    pub fn next_text(&mut self) -> Option<Cow<'a, str>> {
        Some(String::from_utf8_lossy(without_ending(self.next_bytes()?)))
    }

    pub fn peek(mut self) -> Option<Cow<'a, str>> {
        self.next_text()
    }

    /// The rest of the next line, if it starts with `prefix`.
    pub fn take(&mut self, prefix: &str) -> Option<String> {
        if !self.is_at(prefix) {
            return None;
        }
        Some(self.next_text()?.strip_prefix(prefix)?.to_owned())
    }

    /// Passes the next line if it starts with one of `prefixes`.
    pub fn skip(&mut self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.is_at(prefix)) && self.next_bytes().is_some()
    }

    pub fn skip_blank_lines(&mut self) {
        while self.peek().is_some_and(|line| line.trim().is_empty()) {
            self.next_bytes();
        }
    }

    /// An error about the last line that was read.
    pub fn error(&self, problem: impl Into<String>) -> ParseError {
        ParseError::Malformed {
            line: self.line,
            problem: problem.into(),
        }
    }
}
