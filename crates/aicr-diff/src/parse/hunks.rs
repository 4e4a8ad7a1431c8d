//! The hunks of one file.

use std::ops::Range;

use super::cursor::Cursor;
use crate::decode::{self, SAMPLE_BYTES};
use crate::file::without_ending;
use crate::{Content, Decoded, FileChange, Hunk, Kind, LineKind, ParseError, extensions};

/// What follows `@@ -`.
pub(super) struct Header {
    old: Range<u32>,
    new: Range<u32>,
    heading: String,
}

impl Header {
    pub fn parse(text: &str) -> Option<Self> {
        let (ranges, heading) = text.split_once(" @@")?;
        let (old, new) = ranges.split_once(" +")?;
        Some(Self {
            old: numbers(old)?,
            new: numbers(new)?,
            heading: heading.trim().to_owned(),
        })
    }
}

fn numbers(range: &str) -> Option<Range<u32>> {
    let (start, length) = range.split_once(',').unwrap_or((range, "1"));
    let start: u32 = start.parse().ok()?;
    let length: u32 = length.parse().ok()?;
    // An empty range names the line before it.
    let start = start.checked_add(u32::from(length == 0))?;
    (start > 0).then_some(start..start.checked_add(length)?)
}

/// Reads the hunks at `cursor` into `file`. Gives the bytes that they show of the file after the
/// change, or of a deleted file before it.
pub(super) fn read(cursor: &mut Cursor<'_>, file: &mut FileChange) -> Result<Vec<u8>, ParseError> {
    let mut text = vec![];
    while let Some(header) = cursor.take("@@ -") {
        let mut header = Header::parse(&header).ok_or_else(|| cursor.error("not a hunk header"))?;
        file.hunks.push(Hunk {
            start: file.lines.len(),
            heading: std::mem::take(&mut header.heading),
        });
        while !(header.old.is_empty() && header.new.is_empty()) {
            let Some(line) = cursor.next_bytes() else {
                return Err(cursor.error("the patch ends inside a hunk; was it cut off?"));
            };
            let (kind, bytes) = match line {
                [b'\\', ..] => continue,
                [b'+', bytes @ ..] => (LineKind::Added, bytes),
                [b'-', bytes @ ..] => (LineKind::Removed, bytes),
                [b' ', bytes @ ..] => (LineKind::Context, bytes),
                // Editors and mailers strip the space of an empty context line.
                _ if without_ending(line).is_empty() => (LineKind::Context, line),
                _ => return Err(misfit(cursor)),
            };
            file.push_line(
                kind,
                header.old.start,
                header.new.start,
                without_ending(bytes),
            );
            let fits_old = kind == LineKind::Added || header.old.next().is_some();
            let fits_new = kind == LineKind::Removed || header.new.next().is_some();
            if !(fits_old && fits_new) {
                return Err(misfit(cursor));
            }
            if kind != LineKind::Removed || file.kind == Kind::Deleted {
                text.extend_from_slice(bytes);
            }
        }
        cursor.skip(&["\\"]);
    }
    Ok(text)
}

fn misfit(cursor: &Cursor<'_>) -> ParseError {
    cursor.error("this line does not fit its hunk's header; was the patch edited or wrapped?")
}

/// Notes whether the `text` that a file's hunks show is really text that can be read.
pub(super) fn examine(file: &mut FileChange, text: &[u8]) {
    if let Some(pointer) = decode::as_pointer(text) {
        *file = file.with_content(pointer.content(&file.path));
        return;
    }
    // `--text` shows binaries as lines. A part of a file is too little to go by, without its name.
    let is_whole = matches!(file.kind, Kind::Added | Kind::Deleted);
    if (is_whole || extensions::is_binary(&file.path))
        && decode::decode(&file.path, text) == Decoded::Binary
    {
        *file = file.with_content(Content::Binary);
        return;
    }
    // Removing text that cannot be decoded hides nothing.
    if file.kind == Kind::Deleted {
        return;
    }
    // A hunk starts after the byte 0x0A, which may be in the middle of a character.
    let is_wide = (0..4)
        .filter_map(|offset| text.get(offset..))
        .any(|rest| decode::is_wide(&file.path, decode::start_of(rest, SAMPLE_BYTES)));
    if is_wide && !text.starts_with(b"#!") {
        *file = file.with_content(Decoded::Undecodable(decode::WIDE_TEXT).content(&file.path));
    } else {
        file.note_encoding(text);
    }
}
