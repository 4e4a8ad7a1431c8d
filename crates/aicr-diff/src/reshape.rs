//! The same change to a file, with more or fewer of its lines in view.

use std::collections::BTreeSet;

use crate::{FileChange, Hunk, Line, LineKind};

impl FileChange {
    /// With the text that `show` gives for each line and its index, and without the lines for which
    /// it gives none. A hunk starts after each gap.
    pub fn abridged(&self, mut show: impl FnMut(usize, &Line) -> Option<Box<str>>) -> Self {
        let mut file = self.without_lines();
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(text) = show(index, line) {
                file.push_in_hunk(Line { text, ..*line }, self.heading_at(index));
            }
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
        for (index, line) in self.lines.iter().enumerate() {
            for number in wanted.range(next_new..line.new.max(next_new)) {
                file.push_context(new, next_old + (number - next_new), *number);
            }
            file.push_in_hunk(line.clone(), self.heading_at(index));
            (next_old, next_new) = line.next_numbers();
        }
        for number in wanted.range(next_new..) {
            file.push_context(new, next_old + (number - next_new), *number);
        }
        file
    }

    /// That of the hunk which starts at `index`, if one does.
    fn heading_at(&self, index: usize) -> &str {
        let found = self.hunks.binary_search_by_key(&index, |hunk| hunk.start);
        let hunk = found.ok().and_then(|position| self.hunks.get(position));
        hunk.map_or("", |hunk| &hunk.heading)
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
