//! Reads unified diffs. Patch libraries skip what they cannot place; here a skipped line would be
//! unreviewed code under a green check, so it is an error.

mod between;
mod binary;
mod cursor;
mod error;
mod hunks;
mod section;
mod subversion;

use std::borrow::Cow;
use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8};

use crate::{Content, FileChange, Hunk, Kind, Line};
use between::Between;
use cursor::Cursor;
pub use error::ParseError;

pub const MAX_PATCH_BYTES: usize = 128 << 20;
pub const MAX_PATCH_LINES: usize = 4_000_000;

/// The files that a patch changes. A patch of only white space changes none.
pub fn parse(patch: &[u8]) -> Result<Vec<FileChange>, ParseError> {
    let line_count = patch.iter().filter(|byte| **byte == b'\n').count();
    if patch.len() > MAX_PATCH_BYTES || line_count > MAX_PATCH_LINES {
        return Err(ParseError::TooLarge);
    }
    let patch = without_mark(patch);
    if has_hunk_after(&patch, b'\r') && !has_hunk_after(&patch, b'\n') {
        return Err(ParseError::LineEnds);
    }

    let mut cursor = Cursor::new(&patch);
    let mut between = Between::default();
    let mut files = vec![];
    while !cursor.is_at_end() {
        let start = cursor;
        if let Some(file) = read_file(&mut cursor)? {
            between.file_was_read(start);
            files.push(file);
        } else {
            between.read_line(&mut cursor)?;
        }
    }

    if files.is_empty() && !patch.trim_ascii().is_empty() {
        return Err(ParseError::NotADiff);
    }
    between.check()?;
    if between.files_listed() > files.len() {
        return Err(ParseError::FilesMissing {
            listed: between.files_listed(),
            found: files.len(),
        });
    }
    one_per_path(files)
}

/// The file that starts at `cursor`. If none does, the cursor stays where it is.
fn read_file(cursor: &mut Cursor<'_>) -> Result<Option<FileChange>, ParseError> {
    match subversion::read(cursor)? {
        Some(file) => Ok(Some(file)),
        None => section::read(cursor),
    }
}

/// A patch may be saved as UTF-16, which its byte order mark tells. Otherwise its bytes are kept,
/// since each file in it has an encoding of its own.
fn without_mark(patch: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(patch) {
        None => Cow::Borrowed(patch),
        Some((encoding, length)) if encoding == UTF_8 => Cow::Borrowed(patch.split_at(length).1),
        Some((encoding, _)) => Cow::Owned(encoding.decode(patch).0.into_owned().into_bytes()),
    }
}

fn has_hunk_after(patch: &[u8], line_end: u8) -> bool {
    patch
        .split(|byte| *byte == line_end)
        .skip(1)
        .any(|line| line.starts_with(b"@@ -"))
}

/// Git shows a file that becomes a link as a deletion and an addition.
fn one_per_path(files: Vec<FileChange>) -> Result<Vec<FileChange>, ParseError> {
    let mut merged: Vec<FileChange> = vec![];
    let mut places = HashMap::new();
    for file in files {
        let place = *places.entry(file.path.clone()).or_insert(merged.len());
        match merged.get_mut(place) {
            None => merged.push(file),
            Some(deleted) if deleted.kind == Kind::Deleted && file.kind == Kind::Added => {
                replace(deleted, file);
            }
            Some(_) => return Err(ParseError::ChangedTwice(file.path)),
        }
    }
    Ok(merged)
}

/// Makes one modification of a deletion and the addition that follows it.
fn replace(deleted: &mut FileChange, added: FileChange) {
    for hunk in added.hunks {
        deleted.hunks.push(Hunk {
            start: hunk.start + deleted.lines.len(),
            ..hunk
        });
    }
    let last_old = deleted.lines.last().map_or(0, |line| line.old);
    for line in added.lines {
        deleted.lines.push(Line {
            old: last_old.saturating_add(1),
            ..line
        });
    }
    deleted.kind = Kind::Modified;
    deleted.new_mode = added.new_mode;
    deleted.new_blob = added.new_blob;
    deleted.legacy = added.legacy;
    deleted.content = added.content;
    if deleted.content != Content::Text {
        *deleted = deleted.with_content(deleted.content.clone());
    }
}
