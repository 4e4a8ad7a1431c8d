//! A file under `Index:` and a rule of equals signs, as Subversion, CVS and quilt write it.

use super::cursor::Cursor;
use super::{binary, section};
use crate::{Content, FileChange, Hunk, LineKind, ParseError};

const NO_CONTENT: &str = "the patch names it, but holds none of its content; \
    make the patch with `svn diff --git --show-copies-as-adds`";
const MIME_TYPE: &str = "svn:mime-type = ";
const RULE: &str = "==========";

/// The file that starts at `cursor`. If none does, the cursor stays where it is.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Option<FileChange>, ParseError> {
    let Some(name) = read_index(cursor) else {
        return Ok(None);
    };
    let mut file = read_content(cursor, &name)?;
    if file.content == Content::Binary {
        // The properties of a new binary file come under a second heading.
        let mut ahead = *cursor;
        if read_index(&mut ahead).as_ref() == Some(&name)
            && ahead.skip(&["--- "])
            && ahead.skip(&["+++ "])
        {
            *cursor = ahead;
        }
    }
    read_properties(cursor, &mut file);
    section::check(cursor, &file)?;
    Ok(Some(file))
}

fn read_index(cursor: &mut Cursor<'_>) -> Option<String> {
    if !cursor.is_above(RULE) {
        return None;
    }
    let name = cursor.take("Index: ")?;
    while cursor.skip(&[RULE, "RCS file: ", "retrieving revision "]) {}
    Some(name.trim_end().to_owned())
}

fn read_content(cursor: &mut Cursor<'_>, name: &str) -> Result<FileChange, ParseError> {
    let without_lines = |content| FileChange {
        path: name.to_owned(),
        content,
        ..FileChange::default()
    };
    // The notice may be translated, but the line under it never is.
    if cursor.is_at("Cannot display: ") || cursor.is_above(MIME_TYPE) {
        cursor.next_bytes();
        cursor.skip(&[MIME_TYPE]);
        return Ok(without_lines(binary::content(name, None)));
    }
    let mut ahead = *cursor;
    if let Some(mut file) = section::read_unchecked(&mut ahead)? {
        if file.path.is_empty() {
            name.clone_into(&mut file.path);
        }
        // The two names may start in different folders.
        if name.ends_with(&file.path) || file.path.ends_with(name) || name == "." {
            *cursor = ahead;
            return Ok(file);
        }
    }
    Ok(without_lines(Content::Unreadable(NO_CONTENT.to_owned())))
}

/// A property such as `svn:externals` can matter as much as code, so each is read as one more
/// hunk, numbered after the file's last. A file that is not text has no hunks, and so loses them.
fn read_properties(cursor: &mut Cursor<'_>, file: &mut FileChange) {
    let mut ahead = *cursor;
    ahead.skip_blank_lines();
    // The headings may be translated, so they are known by the lines under them.
    if !ahead.is_above("__________") {
        return;
    }
    ahead.next_bytes();
    ahead.next_bytes();
    *cursor = ahead;

    let mut old = file.lines.last().map_or(0, |line| line.old);
    let mut new = file.lines.last().map_or(0, |line| line.new);
    while cursor.is_above("## -") {
        let heading = cursor.next_text().unwrap_or_default();
        cursor.next_bytes();
        file.hunks.push(Hunk {
            start: file.lines.len(),
            heading: format!("Subversion property. {heading}"),
        });
        while let Some((kind, text)) = read_property_line(cursor) {
            file.push_line(
                kind,
                old.saturating_add(1),
                new.saturating_add(1),
                text.as_bytes(),
            );
            old = old.saturating_add(u32::from(kind != LineKind::Added));
            new = new.saturating_add(u32::from(kind != LineKind::Removed));
        }
    }
    if file.content != Content::Text {
        *file = file.with_content(file.content.clone());
    }
}

fn read_property_line(cursor: &mut Cursor<'_>) -> Option<(LineKind, String)> {
    while cursor.skip(&["\\"]) {}
    if cursor.is_at("--- ") && cursor.is_above("+++ ") {
        return None;
    }
    let marks = [
        ("+", LineKind::Added),
        ("-", LineKind::Removed),
        (" ", LineKind::Context),
    ];
    marks
        .into_iter()
        .find_map(|(mark, kind)| Some((kind, cursor.take(mark)?)))
}
