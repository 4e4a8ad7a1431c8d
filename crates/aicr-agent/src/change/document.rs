//! A changed file as the model sees it.

use std::{borrow::Cow, collections::HashMap, fmt::Write, ops::Range, sync::OnceLock};

use aicr_diff::{Content, FileChange, Kind, Line, LineKind, Mode};
use aicr_results::{CriterionId, Lines, Side};
use aicr_secrets::{mask_in, mask_lines_in};

use crate::digest::digest;
use crate::text::{clip, push_line, quoted};

/// Lines that the change does not add are there for orientation, so a very long one is cut.
const MAX_OLD_LINE: usize = 1_000;
const MAX_QUOTED_LINE: usize = 1_000;

pub(crate) struct Document<'a> {
    pub file: Cow<'a, FileChange>,
    /// The plain-language criteria that it is judged by, in order of id. With none it is not read,
    /// but can still be the place of a finding that another file causes.
    pub criteria: Vec<CriterionId>,
    /// The lines that hold a credential, by index.
    masked: OnceLock<HashMap<usize, String>>,
    digest: OnceLock<String>,
}

/// Whether to number lines. A stored judgement must survive their moving.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    Shown,
    Hidden,
}

impl<'a> Document<'a> {
    pub fn new(file: Cow<'a, FileChange>, criteria: Vec<CriterionId>) -> Self {
        Self {
            file,
            criteria,
            masked: OnceLock::new(),
            digest: OnceLock::new(),
        }
    }

    /// The lines at these indexes, each with its masked text.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &Line, &str)> {
        let masked = self.masked.get_or_init(|| masked_lines(&self.file));
        let lines = self.file.lines.get(range.clone()).unwrap_or_default();
        range.zip(lines).map(|(index, line)| {
            let text = masked.get(&index).map_or(&*line.text, String::as_str);
            (index, line, text)
        })
    }

    /// The masked text of a place.
    pub fn code(&self, place: Range<usize>) -> String {
        let lines = self
            .one_side(place)
            .map(|(_, text)| clip(text, MAX_QUOTED_LINE));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// The line numbers of a place, and the version of the file that they count in.
    pub fn numbers(&self, place: Range<usize>) -> Option<(Side, Lines)> {
        let (first, _) = self.one_side(place.clone()).next()?;
        let (last, _) = self.one_side(place).last()?;
        let side = match first.kind {
            LineKind::Removed => Side::Old,
            LineKind::Added | LineKind::Context => Side::New,
        };
        Some((side, Lines::new(first.number(), last.number()).ok()?))
    }

    /// A place lies in the version of the file that has its first line.
    fn one_side(&self, place: Range<usize>) -> impl Iterator<Item = (&Line, &str)> {
        let is_removed = |line: &Line| line.kind == LineKind::Removed;
        let starts_removed = self.file.lines.get(place.start).is_some_and(is_removed);
        self.lines(place)
            .filter(move |(_, line, _)| is_removed(line) == starts_removed)
            .map(|(_, line, text)| (line, text))
    }

    /// Of all that the model can see of it, apart from line numbers.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut text = String::new();
            self.render(self.all(), Numbers::Hidden, &mut text);
            digest(&text)
        })
    }

    pub fn all(&self) -> Range<usize> {
        0..self.file.lines.len()
    }

    /// What these lines add to a prompt, at most.
    pub fn bytes(&self, range: Range<usize>) -> usize {
        self.lines(range)
            .map(|(_, line, text)| shown(line, text).len() + 7)
            .sum()
    }

    /// Every line of content gets a prefix, so none can pass for a heading.
    pub fn render(&self, range: Range<usize>, numbers: Numbers, out: &mut String) {
        let part = if range == self.all() { "" } else { ", in part" };
        let _ = writeln!(
            out,
            "## {} ({}{part})",
            quoted(&self.file.path),
            describe(&self.file)
        );
        let first_hunk = self
            .file
            .hunks
            .partition_point(|hunk| hunk.start < range.start);
        let mut hunks = self.file.hunks.iter().skip(first_hunk).peekable();
        for (index, line, text) in self.lines(range) {
            if let Some(hunk) = hunks.next_if(|hunk| hunk.start <= index) {
                push_line(
                    out,
                    "@@ ",
                    &mask_in(&self.file.path, before_any_string(&hunk.heading)),
                );
            }
            out.push(match line.kind {
                LineKind::Added => '+',
                LineKind::Removed => '-',
                LineKind::Context => ' ',
            });
            if numbers == Numbers::Shown {
                let _ = write!(out, "{}", line.number());
            }
            push_line(out, " ", shown(line, text));
            if shown(line, text).len() < text.len() {
                out.push_str("\\ the rest of that line is not shown\n");
            }
        }
    }
}

/// A hunk's heading is masked with the lines, since it can be the `data:` that announces a secret.
fn masked_lines(file: &FileChange) -> HashMap<usize, String> {
    let mut hunks = file.hunks.iter().peekable();
    let mut indexes = vec![];
    let mut texts = vec![];
    for (index, line) in file.lines.iter().enumerate() {
        if let Some(hunk) = hunks.next_if(|hunk| hunk.start <= index)
            && !hunk.heading.is_empty()
        {
            indexes.push(None);
            texts.push(hunk.heading.as_str());
        }
        indexes.push(Some(index));
        texts.push(&line.text);
    }
    let mut masked = HashMap::new();
    for (index, text) in indexes
        .into_iter()
        .zip(mask_lines_in(&file.path, texts.into_iter()))
    {
        if let (Some(index), Cow::Owned(text)) = (index, text) {
            masked.insert(index, text);
        }
    }
    masked
}

/// Git cuts a long heading, perhaps inside a secret, which then has no closing quote to be known by.
fn before_any_string(heading: &str) -> &str {
    heading.split(['"', '\'', '`']).next().unwrap_or(heading)
}

fn shown<'t>(line: &Line, text: &'t str) -> &'t str {
    if line.kind == LineKind::Added {
        text
    } else {
        clip(text, MAX_OLD_LINE)
    }
}

/// What happened to a file, apart from its lines.
pub(crate) fn describe(file: &FileChange) -> String {
    let event = match &file.kind {
        Kind::Added => "added".to_owned(),
        Kind::Deleted => "deleted".to_owned(),
        Kind::Modified => "modified".to_owned(),
        Kind::Renamed { from } => format!("renamed from {}", quoted(from)),
        Kind::Copied { from } => format!("copied from {}", quoted(from)),
    };
    let name = |mode| match mode {
        Mode::File => "plain file",
        Mode::Executable => "executable",
        Mode::Symlink => "symbolic link",
        Mode::Submodule => "submodule pointer",
    };
    let mode = match (file.old_mode, file.new_mode) {
        (Some(old), Some(new)) if old != new => format!(", from {} to {}", name(old), name(new)),
        (old, new) => new
            .or(old)
            .filter(|mode| *mode != Mode::File)
            .map_or(String::new(), |mode| format!(", {}", name(mode))),
    };
    format!(
        "{event}{mode}{}",
        if file.content == Content::Binary {
            ", binary"
        } else {
            ""
        }
    )
}
