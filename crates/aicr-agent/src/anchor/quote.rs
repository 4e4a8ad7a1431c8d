//! Finds a quote in the diff. The quote decides the place; the model's line number only breaks ties.

use std::ops::Range;

use aicr_diff::{Line, LineKind};

use crate::change::document::Document;
use crate::text::spelt_out;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub lines: Range<usize>,
    /// Whether the quote is these lines in full, so that a replacement for one is one for the other.
    pub is_whole: bool,
}

/// The best place for `quote` within `ranges`. Unless the line number is exact, a place that is not
/// `taken` wins, so that twenty equal lines get twenty findings.
pub(crate) fn find_quote(
    document: &Document<'_>,
    ranges: &[Range<usize>],
    quote: &str,
    hint: Option<i64>,
    taken: impl Fn(&Range<usize>) -> bool,
) -> Option<Anchor> {
    let lines: Vec<&str> = quote
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let as_written: Vec<String> = lines.iter().map(|line| squeeze(line)).collect();
    let without_prefixes: Vec<String> = lines
        .iter()
        .map(|line| squeeze(strip_prefix(line)))
        .collect();
    [as_written, without_prefixes]
        .iter()
        .filter(|quote| !quote.is_empty())
        .find_map(|quote| {
            let sides = ranges.iter().flat_map(|range| {
                [false, true].map(|removed| places(document, range.clone(), removed, quote))
            });
            let best = sides.flatten().min_by_key(|(anchor, first, is_changed)| {
                // A negative number is a removed line, as the prompt shows it.
                let signed = i64::from(first.number())
                    * if first.kind == LineKind::Removed {
                        -1
                    } else {
                        1
                    };
                let distance = hint.map_or(0, |hint| {
                    hint.unsigned_abs().abs_diff(signed.unsigned_abs())
                });
                (
                    hint != Some(signed),
                    taken(&anchor.lines),
                    !is_changed,
                    first.kind == LineKind::Removed,
                    distance,
                )
            });
            best.map(|(anchor, ..)| anchor)
        })
}

/// Each run of lines on one side that reads as `quote`, with its first line and whether it has a changed one.
fn places<'d>(
    document: &'d Document<'_>,
    range: Range<usize>,
    removed: bool,
    quote: &[String],
) -> Vec<(Anchor, &'d Line, bool)> {
    let side = document.lines(range).filter(|(_, line, text)| {
        (line.kind == LineKind::Removed) == removed && !text.trim().is_empty()
    });
    let side: Vec<_> = side
        .map(|(index, line, text)| (index, line, squeeze(text)))
        .collect();
    let place = |run: &[(usize, &'d Line, String)]| {
        let (first, last) = run.first().zip(run.last())?;
        let pairs = || run.iter().map(|(.., text)| text).zip(quote);
        let is_unbroken = || {
            !document
                .file
                .hunks
                .iter()
                .any(|hunk| (first.0 + 1..=last.0).contains(&hunk.start))
        };
        (pairs().all(|(text, quoted)| !quoted.is_empty() && text.contains(quoted)) && is_unbroken())
            .then(|| {
                let anchor = Anchor {
                    lines: first.0..last.0 + 1,
                    is_whole: pairs().all(|(text, quoted)| text == quoted),
                };
                (
                    anchor,
                    first.1,
                    run.iter()
                        .any(|(_, line, _)| line.kind != LineKind::Context),
                )
            })
    };
    side.windows(quote.len()).filter_map(place).collect()
}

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

fn strip_prefix(line: &str) -> &str {
    line.trim_start()
        .trim_start_matches(['+', '-'])
        .trim_start_matches(|c: char| c.is_ascii_digit())
}
