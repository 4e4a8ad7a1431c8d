//! A changed file as the model sees it.

use std::{borrow::Cow, collections::HashMap, fmt::Write, ops::Range, sync::OnceLock};

use aicr_diff::{Content, FileChange, Kind, LineKind, Mode};
use aicr_results::{CriterionId, Lines, Side};
use aicr_secrets::{mask_in, mask_lines_in};

use crate::digest::digest;
use crate::text::{clip, push_line, quoted};

/// Lines that the change does not add are there for orientation, so a very long one is cut.
const MAX_OLD_LINE: usize = 1_000;
const MAX_QUOTED_LINE: usize = 1_000;
/// A line's sign and number, and the white space around its text.
const FRAME_BYTES: usize = 7;

pub(crate) struct Document<'a> {
    pub file: Cow<'a, FileChange>,
    /// The plain-language criteria that it is judged by, in order of id. With none it is not read,
    /// but can still be the place of a finding that another file causes.
    pub criteria: Vec<CriterionId>,
    /// The lines that hold a credential, by index.
    masked: OnceLock<HashMap<usize, String>>,
    digest: OnceLock<String>,
}

/// One line of a document.
#[derive(Clone, Copy)]
pub(crate) struct MaskedLine<'d> {
    /// Its place among the lines of the file's diff.
    pub index: usize,
    pub kind: LineKind,
    /// Its number in the version of the file that has it.
    pub number: u32,
    /// With credentials masked.
    pub text: &'d str,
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

    /// The lines at these indexes.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = MaskedLine<'_>> {
        let masked = self.masked.get_or_init(|| masked_lines(&self.file));
        let lines = self.file.lines.get(range.clone()).unwrap_or_default();
        range.zip(lines).map(|(index, line)| MaskedLine {
            index,
            kind: line.kind,
            number: line.number(),
            text: masked.get(&index).map_or(&*line.text, String::as_str),
        })
    }

    /// The masked text of a place.
    pub fn code(&self, place: Range<usize>) -> String {
        let lines = self
            .one_side(place)
            .map(|line| clip(line.text, MAX_QUOTED_LINE));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// The line numbers of a place, and the version of the file that they count in.
    pub fn numbers(&self, place: Range<usize>) -> Option<(Side, Lines)> {
        let first = self.one_side(place.clone()).next()?;
        let last = self.one_side(place).last()?;
        let side = match first.kind {
            LineKind::Removed => Side::Old,
            LineKind::Added | LineKind::Context => Side::New,
        };
        Some((side, Lines::new(first.number, last.number).ok()?))
    }

    /// A place lies in the version of the file that has its first line.
    fn one_side(&self, place: Range<usize>) -> impl Iterator<Item = MaskedLine<'_>> {
        let first = self.file.lines.get(place.start);
        let starts_removed = first.is_some_and(|line| line.kind == LineKind::Removed);
        self.lines(place)
            .filter(move |line| line.is_removed() == starts_removed)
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
            .map(|line| line.shown().len() + FRAME_BYTES)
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
        for line in self.lines(range) {
            if let Some(hunk) = hunks.next_if(|hunk| hunk.start <= line.index) {
                let heading = mask_in(&self.file.path, before_any_string(&hunk.heading));
                push_line(out, "@@ ", &heading);
            }
            line.render(numbers, out);
        }
    }
}

impl MaskedLine<'_> {
    pub fn is_removed(&self) -> bool {
        self.kind == LineKind::Removed
    }

    pub fn is_changed(&self) -> bool {
        self.kind != LineKind::Context
    }

    /// As much of its text as the model is shown.
    fn shown(&self) -> &str {
        if self.kind == LineKind::Added {
            self.text
        } else {
            clip(self.text, MAX_OLD_LINE)
        }
    }

    fn render(&self, numbers: Numbers, out: &mut String) {
        out.push(mark_of(self.kind));
        if numbers == Numbers::Shown {
            let _ = write!(out, "{}", self.number);
        }
        push_line(out, " ", self.shown());
        if self.shown().len() < self.text.len() {
            out.push_str("\\ the rest of that line is not shown\n");
        }
    }
}

/// The lines that hold a credential, by index, with that masked.
///
/// A hunk's heading is masked with the lines, since it can be the `data:` that announces a secret.
pub(crate) fn masked_lines(file: &FileChange) -> HashMap<usize, String> {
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
        if let Some(index) = index
            && let Cow::Owned(text) = text
        {
            masked.insert(index, text);
        }
    }
    masked
}

/// Git cuts a long heading, perhaps inside a secret, which then has no closing quote to be known
/// by.
fn before_any_string(heading: &str) -> &str {
    heading.split(['"', '\'', '`']).next().unwrap_or(heading)
}

/// What happened to a file, apart from its lines.
pub(crate) fn describe(file: &FileChange) -> String {
    let mut text = match &file.kind {
        Kind::Added => "added".to_owned(),
        Kind::Deleted => "deleted".to_owned(),
        Kind::Modified => "modified".to_owned(),
        Kind::Renamed { from } => format!("renamed from {}", quoted(from)),
        Kind::Copied { from } => format!("copied from {}", quoted(from)),
    };
    if let Some(old) = file.old_mode
        && let Some(new) = file.new_mode
        && old != new
    {
        text.extend([", from ", mode_name(old), " to ", mode_name(new)]);
    } else if let Some(mode) = file.new_mode.or(file.old_mode)
        && mode != Mode::File
    {
        text.extend([", ", mode_name(mode)]);
    }
    if file.content == Content::Binary {
        text.push_str(", binary");
    }
    text
}

fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "plain file",
        Mode::Executable => "executable",
        Mode::Symlink => "symbolic link",
        Mode::Submodule => "submodule pointer",
    }
}

pub(crate) fn mark_of(kind: LineKind) -> char {
    match kind {
        LineKind::Added => '+',
        LineKind::Removed => '-',
        LineKind::Context => ' ',
    }
}
