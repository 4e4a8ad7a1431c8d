//! Leaves out of a file's diff the bulk that no reviewer would read.
//!
//! Nothing that is left out can be added source: it is removed, or is known by its form for a
//! picture or a notebook's output. Patterns still match every added line.
//!
//! The entry point is [`abridge`].

mod notebook;
mod pictures;
mod removals;

use std::borrow::Cow;

use aicr_diff::{FileChange, LineKind};
use aicr_git::Snapshot;

use crate::plan::paths::extension_of;

/// Starts each note that stands for something that was left out.
pub(crate) const LEFT_OUT: &str = "[left out:";
/// A smaller diff is read as it is.
const MIN_BYTES: usize = 4_000;

/// How much a criterion cares for a kind of file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interest {
    Usual,
    /// Its `paths` name the file's type, so it reads all that a model can read.
    NamesType,
}

pub(crate) struct Abridged<'f> {
    pub file: Cow<'f, FileChange>,
    /// What was left out; empty if nothing was.
    pub parts: Vec<&'static str>,
}

pub(crate) async fn abridge<'f>(
    file: Cow<'f, FileChange>,
    snapshot: Option<&Snapshot>,
    interest: Interest,
) -> Abridged<'f> {
    let mut abridged = Abridged {
        file,
        parts: vec![],
    };
    if bytes_of(&abridged.file) < MIN_BYTES {
        return abridged;
    }
    if interest == Interest::Usual {
        let without_outputs = notebook::without_outputs(&abridged.file, snapshot).await;
        abridged.leave_out("cell outputs", without_outputs);
        abridged.leave_out("most removed lines", removals::cut_short(&abridged.file));
    }
    abridged.leave_out(
        "embedded pictures",
        pictures::without_embedded(&abridged.file),
    );
    if interest == Interest::Usual {
        abridged.leave_out("drawing data", pictures::without_drawing(&abridged.file));
    }
    abridged
}

impl Abridged<'_> {
    fn leave_out(&mut self, part: &'static str, shorter: Option<FileChange>) {
        if let Some(shorter) = shorter.filter(|shorter| shorter.lines != self.file.lines) {
            self.file = Cow::Owned(shorter);
            self.parts.push(part);
        }
    }
}

/// Consecutive lines that are left out whole. Each kind of line among them gets one note, so that
/// an edit there still shows.
#[derive(Default)]
struct Run {
    noted: Vec<LineKind>,
}

impl Run {
    fn note(&mut self, kind: LineKind, what: &str) -> Option<Box<str>> {
        if self.noted.contains(&kind) {
            return None;
        }
        self.noted.push(kind);
        Some(format!("{LEFT_OUT} {what}]").into())
    }

    fn end(&mut self) {
        self.noted.clear();
    }
}

pub(crate) fn bytes_of(file: &FileChange) -> usize {
    file.lines.iter().map(|line| line.text.len() + 1).sum()
}

/// `extensions` are split at spaces.
fn is_one_of(file: &FileChange, extensions: &str) -> bool {
    let own = extension_of(&file.path);
    extensions.split(' ').any(|extension| extension == own)
}
