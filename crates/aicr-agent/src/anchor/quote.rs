//! Finds a quote in the diff. The quote decides the place; the model's line number only breaks
//! ties.

use std::ops::Range;

use crate::change::document::{Document, MaskedLine};
use crate::text::spelt_out;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub lines: Range<usize>,
    /// Whether the quote is these lines in full, so that a replacement for one is one for the
    /// other.
    pub is_whole: bool,
}

/// A run of lines that reads as the quote.
struct Candidate<'d> {
    anchor: Anchor,
    first: MaskedLine<'d>,
    has_changed_line: bool,
}

/// What speaks against a candidate, the weightiest first. The least wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Doubts {
    is_not_at_hint: bool,
    is_taken: bool,
    is_unchanged: bool,
    is_removed: bool,
    distance_from_hint: u64,
}

/// A line, and its text in the form in which it is compared.
struct SqueezedLine<'d> {
    line: MaskedLine<'d>,
    text: String,
}

/// The best place for `quote` within `ranges`. Unless the line number in `hint` is exact, a place
/// that is not taken wins, so that twenty equal lines get twenty findings.
pub(crate) fn find_quote(
    document: &Document<'_>,
    ranges: &[Range<usize>],
    quote: &str,
    hint: Option<i64>,
    is_taken: impl Fn(&Range<usize>) -> bool,
) -> Option<Anchor> {
    let lines = quote.lines().filter(|line| !line.trim().is_empty());
    let as_written: Vec<String> = lines.clone().map(squeeze).collect();
    if as_written.is_empty() {
        return None;
    }
    let mut found = candidates(document, ranges, &as_written);
    if found.is_empty() {
        let without_prefixes: Vec<String> = lines.map(strip_prefix).map(squeeze).collect();
        found = candidates(document, ranges, &without_prefixes);
    }
    let best = found
        .into_iter()
        .min_by_key(|candidate| candidate.doubts(hint, is_taken(&candidate.anchor.lines)))?;
    Some(best.anchor)
}

/// Each run of lines that reads as `quote`, and lies within one version of the file.
fn candidates<'d>(
    document: &'d Document<'_>,
    ranges: &[Range<usize>],
    quote: &[String],
) -> Vec<Candidate<'d>> {
    let mut found = vec![];
    for range in ranges {
        let mut new_side = vec![];
        let mut old_side = vec![];
        for line in document.lines(range.clone()) {
            if line.text.trim().is_empty() {
                continue;
            }
            let text = squeeze(line.text);
            if line.is_removed() {
                old_side.push(SqueezedLine { line, text });
            } else {
                new_side.push(SqueezedLine { line, text });
            }
        }
        for side in [new_side, old_side] {
            for run in side.windows(quote.len()) {
                found.extend(Candidate::of(document, run, quote));
            }
        }
    }
    found
}

impl<'d> Candidate<'d> {
    /// `None` unless `run` reads as `quote` and lies within one hunk.
    fn of(document: &Document<'_>, run: &[SqueezedLine<'d>], quote: &[String]) -> Option<Self> {
        let mut is_whole = true;
        for (line, quoted) in run.iter().zip(quote) {
            if quoted.is_empty() || !line.text.contains(quoted) {
                return None;
            }
            is_whole &= line.text == *quoted;
        }
        let first = run.first()?.line;
        let end = run.last()?.line.index + 1;
        let after_first = first.index + 1..end;
        let hunks = &document.file.hunks;
        if hunks.iter().any(|hunk| after_first.contains(&hunk.start)) {
            return None;
        }
        Some(Self {
            anchor: Anchor {
                lines: first.index..end,
                is_whole,
            },
            first,
            has_changed_line: run.iter().any(|squeezed| squeezed.line.is_changed()),
        })
    }

    fn doubts(&self, hint: Option<i64>, is_taken: bool) -> Doubts {
        let number = i64::from(self.first.number);
        let is_removed = self.first.is_removed();
        // The prompt shows a removed line with a minus sign.
        let as_shown = if is_removed { -number } else { number };
        let distance = |hint: i64| hint.unsigned_abs().abs_diff(number.unsigned_abs());
        Doubts {
            is_not_at_hint: hint != Some(as_shown),
            is_taken,
            is_unchanged: !self.has_changed_line,
            is_removed,
            distance_from_hint: hint.map_or(0, distance),
        }
    }
}

/// Without spaces and tabs, and with hidden characters spelt out as the prompt shows them.
fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    for c in text.chars().filter(|c| !matches!(c, ' ' | '\t')) {
        if c.is_ascii_graphic() {
            squeezed.push(c)
        } else {
            squeezed.push_str(&spelt_out(c))
        }
    }
    squeezed
}

/// A model may quote a line with the sign and number that the prompt puts before it.
fn strip_prefix(line: &str) -> &str {
    line.trim_start()
        .trim_start_matches(['+', '-'])
        .trim_start_matches(|c: char| c.is_ascii_digit())
}
