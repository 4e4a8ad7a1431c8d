//! The lines of a patch that belong to no file.
//!
//! Tools tell of what they leave out in such lines, each in its own words and in the user's
//! language: "Only in", "Common subdirectories", "Submodule". So a line is refused unless it is
//! known to be harmless, or stands where people write.

use super::cursor::Cursor;
use super::hunks::Header;
use crate::ParseError;

const NO_HUNK: &str = "this line belongs to no hunk; was the patch edited or wrapped?";
const UNKNOWN: &str = "a file's content is missing from the patch, or this line is no part of \
    it; make the patch with `git diff --submodule=short` or `LC_ALL=C diff -ruN`, and add no text";

/// How a mail, a commit or a patch's description starts.
const MESSAGE_STARTS: [&str; 16] = [
    "From ",
    "From:",
    "Subject:",
    "Date:",
    "To:",
    "Return-Path:",
    "Received:",
    "Delivered-To:",
    "Message-I",
    "MIME-Version:",
    "Content-Type:",
    "Description:",
    "Author:",
    "commit ",
    "changeset:",
    "# HG changeset patch",
];

/// Facts about the commit or about files that the patch shows anyway.
const HARMLESS_STARTS: [&str; 10] = [
    "base-commit: ",
    "prerequisite-patch-id: ",
    "change-id: ",
    " create mode ",
    " delete mode ",
    " mode change ",
    " rename ",
    " copy ",
    " rewrite ",
    "Signed-off-by: ",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Where only tools write.
    Diff,
    /// In a mail or commit message, which lasts until the next file.
    Message,
    /// Under `-- `, until the next blank line.
    Signature,
    /// Around a code fence that holds the patch.
    OutsideFence,
}

/// The ways in which git lists the changed files above a patch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    Stat,
    NumStat,
    Raw,
}

pub(super) struct Between {
    place: Place,
    /// What separates the parts of a MIME message.
    boundary: Option<String>,
    /// The first line that was not understood.
    refused: Option<ParseError>,
    /// An unknown line in a message's latest paragraph. People end a message with a blank line,
    /// so one that runs straight into a file is a tool's.
    suspect: Option<ParseError>,
    listing: Option<Listing>,
    listing_length: usize,
    longest_listing: usize,
}

impl Between {
    pub fn new(patch: &[u8]) -> Self {
        let is_fenced = patch
            .split(|byte| *byte == b'\n')
            .filter(|line| is_fence(line))
            .count()
            > 1;
        Self {
            place: if is_fenced {
                Place::OutsideFence
            } else {
                Place::Diff
            },
            boundary: None,
            refused: None,
            suspect: None,
            listing: None,
            listing_length: 0,
            longest_listing: 0,
        }
    }

    pub fn file_was_read(&mut self) {
        self.refused = self.refused.take().or(self.suspect.take());
        self.place = Place::Diff;
        self.listing = None;
    }

    /// Fails if any line so far might tell of a change that the patch does not hold.
    pub fn check(&self) -> Result<(), ParseError> {
        self.refused.clone().map_or(Ok(()), Err)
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
        self.count_listed(line);
        if let Some((_, boundary)) = line.split_once("boundary=") {
            self.boundary = Some(format!("--{}", boundary.trim_matches(['"', ';'])));
        }

        let is_known = self.listing.is_some()
            || is_harmless(line)
            || (is_commit_line(line) && cursor.is_at("diff --git "));
        if let Some(place) = self.place_after(line) {
            self.place = place;
            self.suspect = None;
        } else if line.is_empty() {
            self.suspect = None;
        } else if is_known {
            // It says nothing that the diff does not.
        } else if self.place == Place::Diff || is_submodule_log(line) {
            self.refused
                .get_or_insert_with(|| cursor.error(problem_of(line)));
        } else if !is_header(line) {
            self.suspect.get_or_insert_with(|| cursor.error(UNKNOWN));
        }
        Ok(())
    }

    /// The place that `line` opens, if it opens one.
    fn place_after(&self, line: &str) -> Option<Place> {
        let boundary = self.boundary.as_deref();
        match boundary.and_then(|boundary| line.strip_prefix(boundary)) {
            Some("") => return Some(Place::Message),
            Some("--") => return Some(Place::Diff),
            _ => {}
        }
        if MESSAGE_STARTS.iter().any(|start| line.starts_with(start)) {
            return Some(Place::Message);
        }
        match self.place {
            Place::Diff if line == "--" => Some(Place::Signature),
            Place::Diff if is_fence(line.as_bytes()) => Some(Place::OutsideFence),
            Place::OutsideFence if is_fence(line.as_bytes()) => Some(Place::Diff),
            Place::Signature if line.is_empty() || is_version(line) => Some(Place::Diff),
            Place::Message if line == "---" || is_fence(line.as_bytes()) => Some(Place::Message),
            _ => None,
        }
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

/// The likeliest reason for a line that is not understood.
fn problem_of(line: &str) -> &'static str {
    if line.starts_with(['+', '-']) {
        NO_HUNK
    } else if line.starts_with('\u{1b}') {
        "this line is coloured; use `git diff --no-color`"
    } else {
        UNKNOWN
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

/// An id and a subject, as `git show --oneline` prints a commit.
fn is_commit_line(line: &str) -> bool {
    line.split_once(' ').is_some_and(|(id, _)| is_commit_id(id))
}

fn is_harmless(line: &str) -> bool {
    let is_total = line.starts_with(' ')
        && line
            .split_whitespace()
            .nth(2)
            .is_some_and(|word| word.starts_with("changed"))
        && line
            .trim_start()
            .starts_with(|first: char| first.is_ascii_digit());
    let is_unchanged_file = line.starts_with("Files ") && line.ends_with(" are identical");
    line == "---"
        || is_total
        || is_unchanged_file
        || HARMLESS_STARTS.iter().any(|start| line.starts_with(start))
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

/// `git log` may print this right under a message, and nothing after it.
fn is_submodule_log(line: &str) -> bool {
    let is_range = |word: &str| {
        word.split_once("..")
            .is_some_and(|(from, _)| is_commit_id(from))
    };
    line.starts_with("Submodule ") && line.split(' ').any(is_range)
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

fn is_fence(line: &[u8]) -> bool {
    line.starts_with(b"```") || line.starts_with(b"~~~")
}

/// Git signs a patch with its version.
fn is_version(line: &str) -> bool {
    line.split_once('.')
        .is_some_and(|(major, _)| major.parse::<u32>().is_ok())
}

fn is_commit_id(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
