//! One changed file, and positions in it.

use std::ops::{Range, RangeInclusive};

use crate::{Content, LegacyText, decode, legacy};

/// The lines of context that forges show around a changed line.
const FORGE_CONTEXT: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileChange {
    /// The name after the change; for a deleted file, the name before it.
    pub path: String,
    pub kind: Kind,
    pub old_mode: Option<Mode>,
    pub new_mode: Option<Mode>,
    /// Object ids, as far as the patch gives them.
    pub old_blob: Option<String>,
    pub new_blob: Option<String>,
    pub content: Content,
    /// The lines of all hunks, in order.
    pub lines: Vec<Line>,
    pub hunks: Vec<Hunk>,
    pub legacy: LegacyText,
    /// The patch calls the file binary, and holds none of its bytes.
    pub is_withheld: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Kind {
    Added,
    Deleted,
    #[default]
    Modified,
    Renamed {
        from: String,
    },
    Copied {
        from: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// The index of its first line in [`FileChange::lines`].
    pub start: usize,
    /// The enclosing definition, as git guessed it.
    pub heading: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    /// Its number before the change; for an added line, that of the next old line.
    pub old: u32,
    /// Its number after the change; for a removed line, that of the next new line.
    pub new: u32,
    /// Without the line ending. U+FFFD stands for bytes that are not UTF-8.
    pub text: Box<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl Line {
    /// Its number in the version of the file that has it.
    pub fn number(&self) -> u32 {
        if self.kind == LineKind::Removed {
            self.old
        } else {
            self.new
        }
    }
}

impl FileChange {
    /// The same file as if all of `text` were new.
    pub fn as_added(&self, text: impl AsRef<[u8]>) -> Self {
        let text = text.as_ref();
        let mut file = self.with_content(Content::Text);
        file.hunks.push(Hunk {
            start: 0,
            heading: String::new(),
        });
        for (number, line) in (1..).zip(text.split_inclusive(|byte| *byte == b'\n')) {
            file.push_line(LineKind::Added, 1, number, without_ending(line));
        }
        file.note_encoding(text);
        file
    }

    /// The same file with this content, and no lines.
    pub fn with_content(&self, content: Content) -> Self {
        Self {
            path: self.path.clone(),
            kind: self.kind.clone(),
            old_mode: self.old_mode,
            new_mode: self.new_mode,
            old_blob: self.old_blob.clone(),
            new_blob: self.new_blob.clone(),
            content,
            ..Self::default()
        }
    }

    pub(crate) fn push_line(&mut self, kind: LineKind, old: u32, new: u32, bytes: &[u8]) {
        if kind == LineKind::Added && !legacy::is_utf_8(bytes) {
            self.legacy.lines.insert(new, bytes.into());
        }
        self.lines.push(Line {
            kind,
            old,
            new,
            text: String::from_utf8_lossy(bytes).into(),
        });
    }

    /// Whether the diff alone says all about the file, because no encoding could read it otherwise.
    pub fn is_plain_text(&self) -> bool {
        let is_plain = |line: &Line| match line.kind {
            LineKind::Added => legacy::is_ascii(line.text.as_bytes()) && !line.text.contains('\0'),
            _ => !line.text.contains(char::REPLACEMENT_CHARACTER),
        };
        self.content == Content::Text && self.lines.iter().all(is_plain)
    }

    /// Notes which added lines were not decoded, given all that is known of the new `text`.
    pub fn note_encoding(&mut self, text: &[u8]) {
        if self.added().any(|line| decode::has_wide_part(&line.text)) {
            *self = self.with_content(Content::Unreadable(decode::WIDE_TEXT.to_owned()));
            return;
        }
        if decode::is_disguised(text) {
            *self = self.with_content(Content::Unreadable(decode::DISGUISED.to_owned()));
            return;
        }
        if legacy::is_utf_8(text) {
            return;
        }
        // In such a file, a line that is valid as UTF-8 may be so by chance.
        let file_loses_words = text.split(|byte| *byte == b'\n').any(legacy::loses_words);
        let mut noted = std::mem::take(&mut self.legacy);
        noted.lost.clear();
        for line in self.added() {
            if legacy::is_ascii(line.text.as_bytes()) {
                continue;
            }
            let bytes = noted
                .lines
                .entry(line.new)
                .or_insert_with(|| line.text.as_bytes().into());
            let is_lost = if legacy::is_utf_8(bytes) {
                file_loses_words
            } else {
                legacy::loses_words(bytes)
            };
            if is_lost {
                noted.lost.insert(line.new);
            }
        }
        self.legacy = noted;
    }

    /// The name before the change, unless the file is new.
    pub fn old_path(&self) -> Option<&str> {
        match &self.kind {
            Kind::Added => None,
            Kind::Deleted | Kind::Modified => Some(&self.path),
            Kind::Renamed { from } | Kind::Copied { from } => Some(from),
        }
    }

    pub fn added(&self) -> impl Iterator<Item = &Line> {
        self.lines
            .iter()
            .filter(|line| line.kind == LineKind::Added)
    }

    pub fn removed(&self) -> impl Iterator<Item = &Line> {
        self.lines
            .iter()
            .filter(|line| line.kind == LineKind::Removed)
    }

    /// Whether a hunk starts with the line at `index`.
    pub fn starts_hunk(&self, index: usize) -> bool {
        self.hunks
            .binary_search_by_key(&index, |hunk| hunk.start)
            .is_ok()
    }

    /// Whether a forge shows all these lines in one hunk, and so accepts a comment on them.
    /// They count in the old file if `removed`.
    pub fn shows(&self, numbers: RangeInclusive<u32>, removed: bool) -> bool {
        let Some(mut indexes) = self.indexes_of(numbers, removed) else {
            return false;
        };
        let hunk = self.hunk_around(indexes.start);
        indexes.end <= hunk.end && indexes.all(|index| self.is_near_a_change(index, &hunk))
    }

    /// Where in `lines` these line numbers are. They count in the old file if `removed`.
    pub fn indexes_of(&self, numbers: RangeInclusive<u32>, removed: bool) -> Option<Range<usize>> {
        let first = self.index_of(*numbers.start(), removed)?;
        let last = self.index_of(*numbers.end(), removed)?;
        Some(first..last + 1)
    }

    /// The index of the line with this number, which counts in the old file if `removed`.
    fn index_of(&self, number: u32, removed: bool) -> Option<usize> {
        let number_of = |line: &Line| if removed { line.old } else { line.new };
        // The lines that only the other side has come first, under the same number.
        let after = self.lines.partition_point(|line| number_of(line) <= number);
        let index = after.checked_sub(1)?;
        let line = self.lines.get(index)?;
        let is_on_that_side = (line.kind == LineKind::Removed) == removed;
        if is_on_that_side && line.number() == number {
            Some(index)
        } else {
            None
        }
    }

    /// The indexes of the lines in the hunk that has the line at `index`.
    fn hunk_around(&self, index: usize) -> Range<usize> {
        let started = self.hunks.partition_point(|hunk| hunk.start <= index);
        let (so_far, later) = self.hunks.split_at(started);
        let start = so_far.last().map_or(0, |hunk| hunk.start);
        let end = later.first().map_or(self.lines.len(), |hunk| hunk.start);
        start..end
    }

    fn is_near_a_change(&self, index: usize, hunk: &Range<usize>) -> bool {
        let start = index.saturating_sub(FORGE_CONTEXT).max(hunk.start);
        let end = (index + FORGE_CONTEXT + 1).min(hunk.end);
        let around = self.lines.get(start..end).unwrap_or_default();
        around.iter().any(|line| line.kind != LineKind::Context)
    }
}

pub(crate) fn without_ending(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\n' | b'\r'] = line {
        line = rest;
    }
    line
}
