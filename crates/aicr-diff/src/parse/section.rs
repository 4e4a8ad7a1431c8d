//! One file's part of a patch, as git, GNU diff and Mercurial write it.

use super::cursor::Cursor;
use super::{binary, hunks};
use crate::names::NamePair;
use crate::{Content, FileChange, Kind, LineKind, Mode, ParseError, names};

/// Lines that tools put above a file's `---` line, and that say nothing more.
const INTRODUCTIONS: [&str; 5] = ["diff ", "Index: ", "=== ", "==== ", "index "];

/// The file that starts at `cursor`. If none does, the cursor stays where it is.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Option<FileChange>, ParseError> {
    let Some(file) = read_unchecked(cursor)? else {
        return Ok(None);
    };
    check(cursor, &file)?;
    Ok(Some(file))
}

/// Like [`read`], but the file may lack a name or lines.
pub(super) fn read_unchecked(cursor: &mut Cursor<'_>) -> Result<Option<FileChange>, ParseError> {
    if let Some(names) = cursor.take("diff --git ") {
        return read_git_file(cursor, &names).map(Some);
    }
    let mut ahead = *cursor;
    for introduction in INTRODUCTIONS {
        if !ahead.is_at("diff --git ") && !ahead.is_at("diff --c") {
            ahead.skip(&[introduction]);
        }
    }
    let mut file = FileChange::default();
    if ahead.is_at("--- ") && ahead.is_above("+++ ") {
        read_text(&mut ahead, &mut file)?;
    } else if let Some(path) = ahead.peek().and_then(|line| binary_path(line.trim_end())) {
        ahead.next_bytes();
        file.content = binary::content(&path, None);
        file.is_withheld = true;
        file.path = path;
    } else {
        return Ok(None);
    }
    *cursor = ahead;
    Ok(Some(file))
}

/// The file that GNU diff or Mercurial calls binary on this line.
fn binary_path(line: &str) -> Option<String> {
    if let Some(rest) = line.strip_prefix("Binary file ") {
        return rest.strip_suffix(" has changed").map(str::to_owned);
    }
    let pair = line
        .strip_prefix("Binary files ")?
        .strip_suffix(" differ")?;
    let NamePair { old, new } = names::binary_names(pair)?;
    names::path(names::name(&old).as_deref(), names::name(&new).as_deref())
}

fn read_git_file(cursor: &mut Cursor<'_>, names: &str) -> Result<FileChange, ParseError> {
    let mut file = FileChange::default();
    while read_git_header(cursor, &mut file) {}
    if file.path.is_empty()
        && let Some(NamePair { old, new }) =
            names::git_names(names).or_else(|| names::git_names(names.trim_end()))
    {
        file.path = names::path(Some(&old), Some(&new)).unwrap_or_default();
    }

    if cursor.skip(&["Binary files ", "Binary file "]) {
        file.content = binary::content(&file.path, None);
        file.is_withheld = true;
    } else if cursor.skip(&["GIT binary patch"]) {
        let sample = binary::read_sample(cursor, &file);
        file.content = binary::content(&file.path, sample.as_deref());
    } else if cursor.is_at("--- ") {
        read_text(cursor, &mut file)?;
    }
    Ok(file)
}

/// Reads one of the lines under `diff --git`, if the next is one.
fn read_git_header(cursor: &mut Cursor<'_>, file: &mut FileChange) -> bool {
    let name = |field: String| names::name(&field).unwrap_or_default();
    if let Some(text) = cursor.take("old mode ") {
        file.old_mode = Some(mode(&text));
    } else if let Some(text) = cursor.take("new mode ") {
        file.new_mode = Some(mode(&text));
    } else if let Some(text) = cursor.take("new file mode ") {
        file.kind = Kind::Added;
        file.new_mode = Some(mode(&text));
    } else if let Some(text) = cursor.take("deleted file mode ") {
        file.kind = Kind::Deleted;
        file.old_mode = Some(mode(&text));
    } else if let Some(from) = cursor.take("rename from ") {
        file.kind = Kind::Renamed { from: name(from) };
    } else if let Some(from) = cursor.take("copy from ") {
        file.kind = Kind::Copied { from: name(from) };
    } else if let Some(to) = cursor
        .take("rename to ")
        .or_else(|| cursor.take("copy to "))
    {
        file.path = name(to);
    } else if let Some(text) = cursor.take("index ") {
        read_index(&text, file);
    } else {
        return cursor.skip(&["similarity index ", "dissimilarity index "]);
    }
    true
}

/// `OLD..NEW`, and the mode if it stays the same.
fn read_index(text: &str, file: &mut FileChange) {
    let mut fields = text.split_whitespace();
    let blobs = fields.next().and_then(|blobs| blobs.split_once(".."));
    if let Some((old, new)) = blobs {
        let unless_zero = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
        file.old_blob = unless_zero(old);
        file.new_blob = unless_zero(new);
    }
    if let Some(text) = fields.next() {
        file.old_mode = Some(mode(text));
        file.new_mode = file.old_mode;
    }
}

fn mode(text: &str) -> Mode {
    match text.trim() {
        "100755" => Mode::Executable,
        "120000" => Mode::Symlink,
        "160000" => Mode::Submodule,
        _ => Mode::File,
    }
}

/// Reads the `---` and `+++` lines, and the hunks under them.
fn read_text(cursor: &mut Cursor<'_>, file: &mut FileChange) -> Result<(), ParseError> {
    let old_field = cursor.take("--- ").unwrap_or_default();
    let Some(new_field) = cursor.take("+++ ") else {
        return Err(cursor.error("a `+++` line must follow"));
    };
    // Git ends a name that has a space with a tab, so any other trailing space is padding.
    if !new_field.contains(['\t', '"']) {
        file.path.truncate(file.path.trim_end_matches(' ').len());
    }
    let old = names::name(old_field.trim_end_matches(' '));
    let new = names::name(new_field.trim_end_matches(' '));
    if old.is_none() {
        file.kind = Kind::Added;
    } else if new.is_none() {
        file.kind = Kind::Deleted;
    }
    if file.path.is_empty() {
        file.path = names::path(old.as_deref(), new.as_deref()).unwrap_or_default();
    }

    let text = hunks::read(cursor, file)?;
    let has_only = |kind| file.lines.iter().all(|line| line.kind == kind);
    if (file.kind == Kind::Added && !has_only(LineKind::Added))
        || (file.kind == Kind::Deleted && !has_only(LineKind::Removed))
    {
        return Err(cursor.error(format!(
            "`{}` is added or deleted, but has lines on both sides; was the patch edited?",
            file.path
        )));
    }
    hunks::examine(file, &text);
    Ok(())
}

/// Refuses a file that has no name, or should have lines and has none.
pub(super) fn check(cursor: &Cursor<'_>, file: &FileChange) -> Result<(), ParseError> {
    if file.path.is_empty() {
        return Err(cursor.error("names no file"));
    }
    // Git names an empty file's blob like any other. These are its SHA-1 and SHA-256.
    let is_empty = |blob: &String| blob.starts_with("e69de29") || blob.starts_with("473a0f4");
    let mut blobs = file.old_blob.iter().chain(&file.new_blob);
    let has_content = !blobs.all(is_empty);
    let says_nothing = file.kind == Kind::Modified && file.old_mode == file.new_mode;
    if file.content == Content::Text && file.lines.is_empty() && (has_content || says_nothing) {
        return Err(cursor.error(format!(
            "the lines of `{}` are missing; was the patch cut off?",
            file.path
        )));
    }
    Ok(())
}
