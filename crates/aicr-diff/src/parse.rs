//! Reads unified diffs. Patch libraries skip what they cannot place; here a skipped line would be
//! unreviewed code under a green check, so it is an error.

use std::collections::HashMap;

use crate::{Content, FileChange, Hunk, Kind, Line, LineKind, Mode, looks_like_text, names};

pub const MAX_PATCH_BYTES: usize = 128 << 20;
pub const MAX_PATCH_LINES: usize = 4_000_000;
const NOT_DECODED: &str = "its text is not UTF-8; UTF-16 is read only with a byte order mark, and from a repository, not a patch";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("line {line}: {problem}")]
    Malformed { line: usize, problem: String },
    #[error("this is not a unified diff; make one with `git diff --no-color` or `diff -u`")]
    NotADiff,
    #[error("its lines end in a lone carriage return; save it with LF or CRLF line ends")]
    LineEnds,
    #[error(
        "`{0}` is changed twice, as in a series of commits; make one patch with `git diff BASE...HEAD`"
    )]
    ChangedTwice(String),
    #[error("the diff is over the limit of 128 MiB or 4 million lines; review the change in parts")]
    TooLarge,
}

/// The files that a patch changes. A patch of only white space changes none.
pub fn parse(patch: &[u8]) -> Result<Vec<FileChange>, ParseError> {
    if patch.len() > MAX_PATCH_BYTES
        || patch.iter().filter(|byte| **byte == b'\n').count() > MAX_PATCH_LINES
    {
        return Err(ParseError::TooLarge);
    }
    let text = encoding_rs::UTF_8.decode(patch).0;
    if text.contains("\r@@ -") && !text.contains("\n@@ -") {
        return Err(ParseError::LineEnds);
    }
    let mut reader = Reader {
        rest: &text,
        line: 0,
    };
    let (mut files, mut in_message) = (vec![], true);
    while let Some(line) = reader.next() {
        if let Some(file) = reader.file(line)? {
            files.push(file);
            in_message = false;
        } else if line.trim_end() == "--"
            || line.starts_with("From ")
            || line.starts_with("commit ")
        {
            in_message = true;
        } else if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
            return reader.fail("this is the combined diff of a merge; use `git diff BASE...HEAD`");
        } else if line.starts_with("Only in ") && line.contains(": ") {
            return reader.fail("a file's content is missing from the patch; use `diff -ruN`");
        } else if line.starts_with("@@ -")
            || (!in_message && line.starts_with(['+', '-']) && line != "---")
        {
            return reader.fail("this line belongs to no hunk; was the patch edited or wrapped?");
        } else if line
            .replace('\0', "")
            .split_once("@@ -")
            .is_some_and(|(_, rest)| hunk_header(rest).is_some())
        {
            return reader.fail(
                "this hunk is indented, coloured or in another encoding; use `git diff --no-color`",
            );
        }
    }
    if files.is_empty() && !text.trim().is_empty() {
        Err(ParseError::NotADiff)
    } else {
        one_per_path(files)
    }
}

/// Git shows a file that becomes a link as a deletion and an addition.
fn one_per_path(files: Vec<FileChange>) -> Result<Vec<FileChange>, ParseError> {
    let (mut merged, mut places) = (Vec::<FileChange>::new(), HashMap::new());
    for file in files {
        let place = *places.entry(file.path.clone()).or_insert(merged.len());
        match merged.get_mut(place) {
            None => merged.push(file),
            Some(old) if old.kind == Kind::Deleted && file.kind == Kind::Added => {
                old.hunks.extend(file.hunks.into_iter().map(|hunk| Hunk {
                    start: hunk.start + old.lines.len(),
                    ..hunk
                }));
                let next = old
                    .lines
                    .last()
                    .map_or(1, |line| line.old.saturating_add(1));
                old.lines.extend(
                    file.lines
                        .into_iter()
                        .map(|line| Line { old: next, ..line }),
                );
                (old.kind, old.new_mode, old.new_blob) =
                    (Kind::Modified, file.new_mode, file.new_blob);
                old.content = file.content;
            }
            Some(_) => return Err(ParseError::ChangedTwice(file.path)),
        }
    }
    Ok(merged)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<&'a str> {
        if self.rest.is_empty() {
            return None;
        }
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        (self.rest, self.line) = (rest, self.line + 1);
        Some(line.trim_end_matches('\r'))
    }

    /// The rest of the next line, if it starts with `prefix`.
    fn take(&mut self, prefix: &str) -> Option<&'a str> {
        if self.rest.starts_with(prefix) {
            self.next()?.strip_prefix(prefix)
        } else {
            None
        }
    }

    fn fail<T>(&self, problem: impl Into<String>) -> Result<T, ParseError> {
        Err(ParseError::Malformed {
            line: self.line,
            problem: problem.into(),
        })
    }

    /// The file that starts at `line`, if one does.
    fn file(&mut self, line: &str) -> Result<Option<FileChange>, ParseError> {
        let mut file = FileChange::default();
        let (mut both_names, mut old_field) = (None, None);
        if let Some(header) = line.strip_prefix("diff --git ") {
            both_names = names::git_names(header);
            self.git_header(&mut file);
            old_field = self.take("--- ");
        } else if line.starts_with("--- ") && self.rest.starts_with("+++ ") {
            old_field = line.strip_prefix("--- ");
        } else if let Some(pair) = line
            .strip_prefix("Binary files ")
            .and_then(|rest| rest.strip_suffix(" differ"))
        {
            both_names = pair
                .split_once(" and ")
                .map(|(old, new)| (old.to_owned(), new.to_owned()));
            file.content = Content::Binary;
        } else {
            return Ok(None);
        }

        let (mut old, mut new) = both_names.clone().unzip();
        if let Some(old_field) = old_field {
            let Some(new_field) = self.take("+++ ") else {
                return self.fail("a `+++` line must follow");
            };
            // Git ends a name that has a space with a tab, so any other trailing space is padding.
            let [old_field, new_field] =
                [old_field, new_field].map(|field| field.trim_end_matches(' '));
            if !new_field.contains(['\t', '"']) {
                file.path.truncate(file.path.trim_end_matches(' ').len());
            }
            match (names::name(old_field), names::name(new_field)) {
                (None, _) => file.kind = Kind::Added,
                (_, None) => file.kind = Kind::Deleted,
                _ => {}
            }
            if both_names.is_none() {
                (old, new) = (names::name(old_field), names::name(new_field));
            }
            self.hunks(&mut file)?;
        }
        if file.path.is_empty() {
            let Some(path) = names::path(old.as_deref(), new.as_deref()) else {
                return self.fail("names no file");
            };
            file.path = path;
        }
        self.finish(file).map(Some)
    }

    fn finish(&self, mut file: FileChange) -> Result<FileChange, ParseError> {
        let has_only = |kind| file.lines.iter().all(|line| line.kind == kind);
        if (file.kind == Kind::Added && !has_only(LineKind::Added))
            || (file.kind == Kind::Deleted && !has_only(LineKind::Removed))
        {
            return self.fail(format!(
                "`{}` is added or deleted, but has lines on both sides; was the patch edited?",
                file.path
            ));
        }
        if file.content == Content::Binary
            && looks_like_text(&file.path, b"")
            && file.kind != Kind::Deleted
        {
            file.content = Content::Unreadable(
                "the patch shows this source file as binary; make it with `--text`".into(),
            );
        }
        // In UTF-16 and UTF-32 even the line break holds a NUL.
        let nuls = || {
            file.lines
                .iter()
                .map(|line| line.text.matches('\0').count())
                .sum::<usize>()
        };
        let lines_with_nul = file
            .lines
            .iter()
            .filter(|line| line.text.contains('\0'))
            .count();
        if 2 * lines_with_nul > file.lines.len() && nuls() >= 4 && file.kind != Kind::Deleted {
            file.content = Content::Unreadable(NOT_DECODED.into());
        }
        // Git names an empty file's blob like any other.
        let is_empty = |blob: &String| {
            ["e69de29", "473a0f4"]
                .iter()
                .any(|empty| blob.starts_with(empty))
        };
        let has_content = [&file.old_blob, &file.new_blob]
            .into_iter()
            .flatten()
            .any(|blob| !is_empty(blob));
        let says_nothing = file.kind == Kind::Modified && file.old_mode == file.new_mode;
        if file.content == Content::Text && file.lines.is_empty() && (has_content || says_nothing) {
            return self.fail(format!(
                "the lines of `{}` are missing; was the patch cut off?",
                file.path
            ));
        }
        Ok(file)
    }

    fn git_header(&mut self, file: &mut FileChange) {
        let name = |field: &str| names::name(field).unwrap_or_default();
        loop {
            if let Some(text) = self.take("old mode ") {
                file.old_mode = Some(mode(text));
            } else if let Some(text) = self.take("new mode ") {
                file.new_mode = Some(mode(text));
            } else if let Some(text) = self.take("new file mode ") {
                (file.kind, file.new_mode) = (Kind::Added, Some(mode(text)));
            } else if let Some(text) = self.take("deleted file mode ") {
                (file.kind, file.old_mode) = (Kind::Deleted, Some(mode(text)));
            } else if let Some(from) = self.take("rename from ") {
                file.kind = Kind::Renamed { from: name(from) };
            } else if let Some(from) = self.take("copy from ") {
                file.kind = Kind::Copied { from: name(from) };
            } else if let Some(to) = self.take("rename to ").or_else(|| self.take("copy to ")) {
                file.path = name(to);
            } else if let Some(index) = self.take("index ") {
                let (blobs, same_mode) = index
                    .split_once(' ')
                    .map_or((index, None), |(a, b)| (a, Some(mode(b))));
                let mut blobs = blobs
                    .split("..")
                    .map(|id| id.contains(|c| c != '0').then(|| id.to_owned()));
                (file.old_blob, file.new_blob) = (blobs.next().flatten(), blobs.next().flatten());
                (file.old_mode, file.new_mode) =
                    (same_mode.or(file.old_mode), same_mode.or(file.new_mode));
            } else if self
                .take("Binary files ")
                .or_else(|| self.take("GIT binary patch"))
                .is_some()
            {
                file.content = Content::Binary;
            } else if self
                .take("similarity index ")
                .or_else(|| self.take("dissimilarity index "))
                .is_none()
            {
                return;
            }
        }
    }

    fn hunks(&mut self, file: &mut FileChange) -> Result<(), ParseError> {
        while let Some(header) = self.take("@@ -") {
            let Some((mut old, mut new, heading)) = hunk_header(header) else {
                return self.fail("not a hunk header");
            };
            file.hunks.push(Hunk {
                start: file.lines.len(),
                heading: heading.trim().to_owned(),
            });
            while !(old.is_empty() && new.is_empty()) {
                let Some(line) = self.next() else {
                    return self.fail("the patch ends inside a hunk; was it cut off?");
                };
                // Editors and mailers strip the space of an empty context line.
                let (mark, text) = line.split_at_checked(1).unwrap_or(("", line));
                let (old_number, new_number) = (old.start, new.start);
                let (kind, counted) = match mark {
                    "\\" => continue,
                    "+" => (LineKind::Added, new.next()),
                    "-" => (LineKind::Removed, old.next()),
                    _ if mark == " " || line.is_empty() => {
                        (LineKind::Context, old.next().and(new.next()))
                    }
                    _ => (LineKind::Context, None),
                };
                if counted.is_none() {
                    return self
                        .fail("this line does not fit its hunk's header; was the patch edited or wrapped?");
                }
                file.lines.push(Line {
                    kind,
                    old: old_number,
                    new: new_number,
                    text: text.into(),
                });
            }
            self.take("\\");
        }
        Ok(())
    }
}

type Numbers = std::ops::Range<u32>;

fn hunk_header(header: &str) -> Option<(Numbers, Numbers, &str)> {
    let (ranges, heading) = header.split_once(" @@")?;
    let (old, new) = ranges.split_once(" +")?;
    Some((numbers(old)?, numbers(new)?, heading))
}

fn numbers(range: &str) -> Option<Numbers> {
    let (start, length) = range.split_once(',').unwrap_or((range, "1"));
    let (start, length): (u32, u32) = (start.parse().ok()?, length.parse().ok()?);
    // An empty range names the line before it.
    let start = start
        .checked_add(u32::from(length == 0))
        .filter(|start| *start > 0)?;
    Some(start..start.checked_add(length)?)
}

fn mode(text: &str) -> Mode {
    match text.trim() {
        "100755" => Mode::Executable,
        "120000" => Mode::Symlink,
        "160000" => Mode::Submodule,
        _ => Mode::File,
    }
}
