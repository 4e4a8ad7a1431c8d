//! Where lines went between two heads of a pull request.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::finding::{Lines, Side};

/// The diff between two heads, as far as following a finding needs it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Moves {
    /// The edits of each file that differs, under its earlier path.
    Known(BTreeMap<String, FileEdits>),
    /// The earlier head can no longer be had, so findings are told apart by their code alone.
    Unknown,
}

/// What became of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdits {
    /// Its later path, which is its earlier one unless it was renamed.
    pub path: String,
    /// In the order of the file.
    pub edits: Vec<Edit>,
}

/// Lines that were replaced by others. Lines count from 1, and an empty range lies before its
/// start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// In the earlier head.
    pub old: Range<u32>,
    /// In the later one.
    pub new: Range<u32>,
}

/// What a push did to some lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Untouched,
    Edited,
    Deleted,
    Unknown,
}

/// Where some lines are in the later head.
pub(super) struct Destination {
    pub path: String,
    pub lines: Lines,
    pub fate: Fate,
}

impl Moves {
    /// For two reviews of the same head.
    pub fn none() -> Self {
        Self::Known(BTreeMap::new())
    }

    pub(super) fn destination(&self, path: &str, side: Side, lines: Lines) -> Destination {
        let in_place = |path: &str, fate| Destination {
            path: path.to_owned(),
            lines,
            fate,
        };
        let Self::Known(files) = self else {
            return in_place(path, Fate::Unknown);
        };
        match files.get(path) {
            Some(file) if side == Side::New => file.destination(lines),
            // Removed lines are counted in the merge base, and a whole file has no lines.
            Some(file) if !file.edits.is_empty() => in_place(&file.path, Fate::Edited),
            Some(file) => in_place(&file.path, Fate::Untouched),
            None => in_place(path, Fate::Untouched),
        }
    }
}

impl FileEdits {
    fn destination(&self, lines: Lines) -> Destination {
        let start = self.stands_for(lines.start()).start;
        let end = self.stands_for(lines.end()).end.saturating_sub(1);
        let next_edit = self.edits.get(self.edits_before(lines.start()));
        let fate = if end < start {
            Fate::Deleted
        } else if next_edit.is_some_and(|edit| edit.old.start <= lines.end()) {
            Fate::Edited
        } else {
            Fate::Untouched
        };
        Destination {
            path: self.path.clone(),
            lines: Lines::new(start, end.max(start)).unwrap_or(Lines::FIRST),
            fate,
        }
    }

    /// The later lines that take the place of an earlier one.
    fn stands_for(&self, line: u32) -> Range<u32> {
        let one_line = |old: u32, new: u32| {
            let moved = new.saturating_add(line.saturating_sub(old));
            moved..moved.saturating_add(1)
        };
        let (before, after) = self.edits.split_at(self.edits_before(line));
        let own_edit = after.first().filter(|edit| edit.old.contains(&line));
        match (own_edit, before.last()) {
            (Some(edit), _) if edit.old.len() == edit.new.len() => {
                one_line(edit.old.start, edit.new.start)
            }
            (Some(edit), _) => edit.new.clone(),
            (None, Some(previous)) => one_line(previous.old.end, previous.new.end),
            (None, None) => one_line(1, 1),
        }
    }

    fn edits_before(&self, line: u32) -> usize {
        self.edits.partition_point(|edit| edit.old.end <= line)
    }
}
