//! One changed file, and positions in it.

use std::ops::RangeInclusive;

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

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Content {
    #[default]
    Text,
    Binary,
    /// Source whose lines could not be had, and why.
    Unreadable(String),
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
    /// Without the line ending.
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
    pub fn as_added(&self, text: &str) -> Self {
        let line = |(new, text): (u32, &str)| Line {
            kind: LineKind::Added,
            old: 1,
            new,
            text: text.into(),
        };
        let hunks = vec![Hunk {
            start: 0,
            heading: String::new(),
        }];
        Self {
            lines: (1..).zip(text.lines()).map(line).collect(),
            hunks,
            ..self.clone()
        }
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

    /// Whether a forge shows all these lines in one hunk, and so accepts a comment on them.
    /// They count in the old file if `removed`.
    pub fn shows(&self, numbers: RangeInclusive<u32>, removed: bool) -> bool {
        let find = |number: u32| {
            // The lines that only the other side has come first, under the same number.
            let index = self
                .lines
                .partition_point(|line| (if removed { line.old } else { line.new }) <= number)
                .checked_sub(1)?;
            let line = self.lines.get(index)?;
            ((line.kind == LineKind::Removed) == removed && line.number() == number)
                .then_some(index)
        };
        let (Some(first), Some(last)) = (find(*numbers.start()), find(*numbers.end())) else {
            return false;
        };
        let (before, after) = self
            .hunks
            .split_at(self.hunks.partition_point(|hunk| hunk.start <= first));
        let (start, end) = (
            before.last().map_or(0, |hunk| hunk.start),
            after.first().map_or(self.lines.len(), |hunk| hunk.start),
        );
        let near_a_change = |index: usize| {
            let around = index.saturating_sub(FORGE_CONTEXT).max(start)
                ..(index + FORGE_CONTEXT + 1).min(end);
            self.lines
                .get(around)
                .unwrap_or_default()
                .iter()
                .any(|line| line.kind != LineKind::Context)
        };
        last < end && (first..=last).all(near_a_change)
    }
}
