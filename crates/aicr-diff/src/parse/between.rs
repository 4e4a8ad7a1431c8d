//! The lines of a patch that belong to no file.
//!
//! Most are what people wrote, and are passed over. But tools tell of what they leave out in such
//! lines. Git's notices and the English ones are known by their words. GNU `diff` translates its
//! own, which are known by their place: they touch its files, with no blank line between.

use super::cursor::Cursor;
use super::hunks::Header;
use crate::ParseError;

const NO_HUNK: &str = "this line belongs to no hunk; was the patch edited or wrapped?";
const NOTICE: &str = "a file's content is missing from the patch, or this line is no part of \
    it; make the patch with `git diff --submodule=short` or `LC_ALL=C diff -ruN`, and add no text";
const NOT_UNIFIED: &str = "this part is not a unified diff; make it with `diff -u`";
const MERGE: &str = "this merge is shown without its changes; use `git diff BASE...HEAD`";

/// How a notice starts, and what it holds further on.
const NOTICES: [(&str, &str); 12] = [
    ("Only in ", ": "),
    ("Common subdirectories: ", ""),
    ("File ", " while file "),
    ("Files ", " differ"),
    ("Symbolic links ", " differ"),
    ("diff -", ""),
    ("diff: ", ""),
    ("cvs diff: ", "no comparison"),
    ("* Unmerged path ", ""),
    ("=== ", " '"),
    ("==== ", "#"),
    ("*** ", " ****"),
];

/// How a mail, a commit's message, a comment, a footer or the text around a code fence starts.
const MESSAGE_STARTS: [&str; 11] = [
    "From ",
    "From:",
    "Subject:",
    "Description:",
    "changeset:",
    "#",
    "$",
    "-----",
    "_____",
    "```",
    "~~~",
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    /// Above the first file, where a description may stand.
    #[default]
    Top,
    /// Where people write, until the next file.
    Message,
    /// Right under a file whose tool may put a notice there in any language.
    UnderFileFromDiff,
    /// Anywhere else under a file.
    UnderFile,
}

/// The ways in which git lists the changed files above a patch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    Stat,
    NumStat,
    Raw,
}

#[derive(Default)]
pub(super) struct Between {
    place: Place,
    /// The first line that tells of a change that the patch does not hold.
    refused: Option<ParseError>,
    /// A line of the latest paragraph that reads like a notice. It is one if a file follows at
    /// once.
    likely_notice: Option<ParseError>,
    /// An unknown line of the latest paragraph. It is a notice if a file from `diff` follows at
    /// once.
    unknown: Option<ParseError>,
    /// The `Merge:` line of a commit that has shown no file yet.
    merge: Option<ParseError>,
    listing: Option<Listing>,
    listing_length: usize,
    longest_listing: usize,
}

impl Between {
    /// `start` is at the file's first line.
    pub fn file_was_read(&mut self, start: Cursor<'_>) {
        let is_from_diff = is_from_diff(start);
        let unknown = self.unknown.take().filter(|_| is_from_diff);
        let notice = self.likely_notice.take().or(unknown);
        self.refuse(notice);
        // Quilt puts a description right above `Index:`, so only what follows it is suspect.
        self.place = if is_from_diff || start.is_at("Index: ") {
            Place::UnderFileFromDiff
        } else {
            Place::UnderFile
        };
        self.merge = None;
        self.listing = None;
    }

    /// Fails if any line so far might tell of a change that the patch does not hold.
    pub fn check(&self) -> Result<(), ParseError> {
        let refused = self.refused.as_ref().or(self.merge.as_ref());
        refused.cloned().map_or(Ok(()), Err)
    }

    /// How many files the patch says that it has, at least.
    pub fn files_listed(&self) -> usize {
        self.longest_listing
    }

    /// Fails at once for a damaged diff. Other lines wait for [`Between::check`], since it may
    /// turn out that the text is no diff at all.
    pub fn read_line(&mut self, cursor: &mut Cursor<'_>) -> Result<(), ParseError> {
        let line = cursor.next_text().unwrap_or_default();
        let line = line.trim_end();
        if let Some(problem) = damage(line) {
            return Err(cursor.error(problem));
        }
        if is_normal_diff(line, *cursor) {
            self.refuse(Some(cursor.error(NOT_UNIFIED)));
        }
        self.count_listed(line);
        if line.starts_with("commit ") {
            let merge = self.merge.take();
            self.refuse(merge);
        } else if line
            .strip_prefix("Merge: ")
            .is_some_and(starts_with_commit_id)
        {
            self.merge = Some(cursor.error(MERGE));
        }

        let starts_message = matches!(line, "--" | "---")
            || MESSAGE_STARTS.iter().any(|start| line.starts_with(start));
        if starts_message {
            self.start_paragraph(Place::Message);
        } else if line.is_empty() && self.place == Place::UnderFileFromDiff {
            self.start_paragraph(Place::UnderFile);
        } else if line.is_empty() {
            self.start_paragraph(self.place);
        } else if is_content_left_out(line, *cursor) {
            self.refuse(Some(cursor.error(NOTICE)));
        } else if self.listing.is_none() && !is_unchanged_file(line) {
            self.read_text(line, cursor);
        }
        Ok(())
    }

    fn read_text(&mut self, line: &str, cursor: &Cursor<'_>) {
        let is_notice = is_notice(line);
        let is_refused = match self.place {
            Place::Top => is_notice,
            Place::Message => false,
            Place::UnderFile => is_notice || line.starts_with(['+', '-']),
            Place::UnderFileFromDiff => true,
        };
        let error = || cursor.error(problem_of(line));
        if is_refused {
            self.refused.get_or_insert_with(error);
        } else if is_notice || line.starts_with('+') {
            self.likely_notice.get_or_insert_with(error);
        } else if !is_header(line) && !line.ends_with(':') {
            self.unknown.get_or_insert_with(error);
        }
    }

    fn start_paragraph(&mut self, place: Place) {
        self.place = place;
        self.likely_notice = None;
        self.unknown = None;
    }

    fn refuse(&mut self, error: Option<ParseError>) {
        self.refused = self.refused.take().or(error);
    }

    fn count_listed(&mut self, line: &str) {
        let listing = listing_of(line);
        if listing != self.listing {
            self.listing = listing;
            self.listing_length = 0;
        }
        if listing.is_some() {
            self.listing_length += 1;
            self.longest_listing = self.longest_listing.max(self.listing_length);
        }
    }
}

/// Whether the file at `start` is as the `diff` command writes it: under that command, or dated.
fn is_from_diff(start: Cursor<'_>) -> bool {
    let first_line = start.peek().unwrap_or_default();
    if let Some(name_and_date) = first_line.strip_prefix("--- ") {
        let (_, date) = name_and_date.split_once('\t').unwrap_or_default();
        return date.starts_with(|first: char| first.is_ascii_digit());
    }
    start.is_at("Binary file") || (start.is_at("diff ") && !start.is_at("diff --git "))
}

/// Whether `line` starts a hunk as `diff` writes it without `-u`, such as `3,4c3`.
fn is_normal_diff(line: &str, next: Cursor<'_>) -> bool {
    let is_range = |text: &str| text.split(',').all(|end| end.parse::<u32>().is_ok());
    let ranges = line.split_once(['a', 'c', 'd']);
    let is_command = ranges.is_some_and(|(old, new)| is_range(old) && is_range(new));
    is_command && (next.is_at("<") || next.is_at(">"))
}

/// The likeliest reason for a line that is not understood.
fn problem_of(line: &str) -> &'static str {
    if line.starts_with(['+', '-']) {
        NO_HUNK
    } else if line.starts_with('\u{1b}') {
        "this line is coloured; use `git diff --no-color`"
    } else {
        NOTICE
    }
}

/// What is wrong with a line that can only be part of a diff that we cannot read.
fn damage(line: &str) -> Option<&'static str> {
    if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
        return Some("this is the combined diff of a merge; use `git diff BASE...HEAD`");
    }
    if line.starts_with("@@ -") {
        return Some(NO_HUNK);
    }
    let lower_case = line.to_ascii_lowercase();
    if let Some(encoding) = lower_case.strip_prefix("content-transfer-encoding:")
        && matches!(encoding.trim(), "base64" | "quoted-printable")
    {
        return Some("this part of the mail is encoded; take the patch out with `git mailinfo`");
    }
    let narrow = line.replace('\0', "");
    let (_, rest) = narrow.split_once("@@ -")?;
    Header::parse(rest)?;
    Some("this hunk is indented, coloured or in another encoding; use `git diff --no-color`")
}

fn is_notice(line: &str) -> bool {
    let is_like = |(start, part): &(&str, &str)| line.starts_with(start) && line.contains(part);
    line.starts_with('\u{1b}') || NOTICES.iter().any(is_like)
}

fn is_unchanged_file(line: &str) -> bool {
    line.starts_with("Files ") && line.ends_with(" are identical")
}

fn listing_of(line: &str) -> Option<Listing> {
    let is_count = |text: &str| text == "-" || text.parse::<u64>().is_ok();
    if let Some((_, size)) = line
        .strip_prefix(' ')
        .and_then(|rest| rest.rsplit_once(" | "))
    {
        let mut words = size.split_whitespace();
        let first = words.next()?;
        let is_graph = words.all(|word| word.chars().all(|mark| "+-!".contains(mark)));
        // A commit message is indented further, and may hold a table.
        let is_stat = !line.starts_with("  ") && (first == "Bin" || (is_count(first) && is_graph));
        return is_stat.then_some(Listing::Stat);
    }
    let mut fields = line.split('\t');
    let first = fields.next()?;
    let second = fields.next()?;
    if first.starts_with(':') && first.split(' ').count() == 5 {
        return Some(Listing::Raw);
    }
    (is_count(first) && is_count(second) && fields.next().is_some()).then_some(Listing::NumStat)
}

/// Whether git names a submodule, or Mercurial a file, and the `next` line does not show it. They
/// may print this right under a message, and nothing after it.
fn is_content_left_out(line: &str, next: Cursor<'_>) -> bool {
    if let Some(rest) = line.strip_prefix("diff -r ") {
        return starts_with_commit_id(rest);
    }
    let Some(rest) = line.strip_prefix("Submodule ") else {
        return false;
    };
    let is_shown = |name: &str| {
        next.is_at(&format!("diff --git a/{name}/")) || next.is_at(&format!("diff --git {name}/"))
    };
    if let Some(name) = rest.strip_suffix(" contains modified content") {
        return !is_shown(name) && !next.is_at(&format!("Submodule {name} "));
    }
    let before_range = rest.rsplit_once("..").map(|(start, _)| start);
    match before_range.and_then(|start| start.rsplit_once(' ')) {
        Some((name, from)) if starts_with_commit_id(from) => !is_shown(name),
        _ => rest.ends_with(" contains untracked content"),
    }
}

/// `Name: value`, or the indented line that continues it.
fn is_header(line: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphabetic() || letter == '-')
            && name != "Index"
    };
    line.starts_with([' ', '\t']) || line.split_once(':').is_some_and(|(name, _)| is_name(name))
}

fn starts_with_commit_id(text: &str) -> bool {
    text.bytes().take_while(u8::is_ascii_hexdigit).count() >= 7
}
