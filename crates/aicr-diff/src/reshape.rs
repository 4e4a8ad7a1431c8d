//! The same change to a file, with more or fewer of its lines in view.

use std::collections::BTreeSet;

use crate::{FileChange, Hunk, Line, LineKind};

impl FileChange {
    /// With the text that `show` gives for each line, and without those for which it gives none.
    pub fn abridged(&self, mut show: impl FnMut(&Line) -> Option<Box<str>>) -> Self {
        let mut file = self.without_lines();
        let mut hunks = self.hunks.iter().peekable();
        let mut heading = None;
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(hunk) = hunks.next_if(|hunk| hunk.start <= index) {
                heading = Some(hunk.heading.clone());
            }
            let Some(text) = show(line) else {
                continue;
            };
            file.hunks.extend(heading.take().map(|heading| Hunk {
                start: file.lines.len(),
                heading,
            }));
            file.lines.push(Line { text, ..*line });
        }
        file
    }

    /// With the `wanted` lines of the `new` text as further context. They count from 1. Hunks that
    /// come to touch are joined.
    pub fn widened(&self, new: &[&str], wanted: &BTreeSet<u32>) -> Self {
        let mut file = self.without_lines();
        // The number that the next line has in each version, had no line been passed over.
        let mut next_old = 1;
        let mut next_new = 1;
        let mut hunks = self.hunks.iter().peekable();
        let mut heading = "";
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(hunk) = hunks.next_if(|hunk| hunk.start <= index) {
                heading = &hunk.heading;
            }
            for number in wanted.range(next_new..line.new.max(next_new)) {
                file.push_context(new, next_old + (number - next_new), *number);
            }
            file.push_in_hunk(line.clone(), heading);
            (next_old, next_new) = line.next_numbers();
        }
        for number in wanted.range(next_new..) {
            file.push_context(new, next_old + (number - next_new), *number);
        }
        file
    }

    fn without_lines(&self) -> Self {
        Self {
            legacy: self.legacy.clone(),
            ..self.with_content(self.content.clone())
        }
    }

    fn push_context(&mut self, text: &[&str], old: u32, new: u32) {
        if let Some(text) = text.get(new as usize - 1) {
            let line = Line {
                kind: LineKind::Context,
                old,
                new,
                text: (*text).into(),
            };
            self.push_in_hunk(line, "");
        }
    }

    /// Starts a hunk, unless `line` follows on the last one.
    fn push_in_hunk(&mut self, line: Line, heading: &str) {
        if self.lines.last().map(Line::next_numbers) != Some((line.old, line.new)) {
            self.hunks.push(Hunk {
                start: self.lines.len(),
                heading: heading.to_owned(),
            });
        }
        self.lines.push(line);
    }
}

impl Line {
    /// The old and the new number of a line that directly follows it.
    fn next_numbers(&self) -> (u32, u32) {
        match self.kind {
            LineKind::Context => (self.old + 1, self.new + 1),
            LineKind::Added => (self.old, self.new + 1),
            LineKind::Removed => (self.old + 1, self.new),
        }
    }
}
