//! The bodies of private keys, on lines of their own or in strings.

use std::ops::Range;

use crate::expression::{Expression, part};
use crate::values::{has_both_cases, is_random, is_wordy};

/// The shortest line of a body, other than its last.
const FULL_LINE: usize = 32;

/// A run of base64. An escaped line break is matched by itself, so that its letter joins no run.
static RUN: Expression = Expression::new(r"\\+[rn] | [A-Za-z0-9+/]+ ={0,2}");

/// What may stand between the start of a line, a header or a piece of a body, and the next piece.
static GAP: Expression = Expression::new(
    r#"^ (?: [\s\#*>,+.@-] | \\+[rn] )* $ | (?: ["'`] | ----- ) (?:\\+[rn]|\s)* $"#,
);

/// Lines between a header and its body.
static FIELD: Expression =
    Expression::new(r"^ \W* (?: (?:Proc-Type|DEK-Info|Version|Comment): | (?:\\n\W*)? $ )");

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyBlocks {
    #[default]
    Outside,
    /// In a certificate or a public key.
    Public,
    AfterHeader,
    InBody,
}

impl KeyBlocks {
    pub fn find(&mut self, line: &str) -> Vec<Range<usize>> {
        let has_header = opens_private_key(line);
        if has_header {
            *self = Self::AfterHeader;
        } else if line.contains("-----BEGIN ") {
            *self = Self::Public;
        }

        let mut found = Vec::new();
        match self {
            // A hunk can start in the middle of a key.
            Self::Outside => found.extend(whole_body_line(line)),
            Self::Public => {
                if !line.contains("-----BEGIN ") && whole_body_line(line).is_none() {
                    *self = Self::Outside;
                }
            }
            Self::AfterHeader | Self::InBody => {
                found = self.pieces(line);
                if found.is_empty() && !has_header && !FIELD.is_match(line) {
                    *self = Self::Outside;
                }
            }
        }
        if !found.is_empty() {
            *self = Self::InBody;
        }
        found
    }

    /// Only what reads as a key's body, or a mention of a header could hide the code after it.
    fn pieces(self, line: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut follows_body = self == Self::InBody;
        let mut gap_start = 0;
        for run in RUN.groups(line) {
            let text = part(line, run.clone());
            if text.starts_with('\\') {
                continue;
            }
            let is_last_piece = follows_body && is_end_of_body(text);
            let is_body = (text.len() >= FULL_LINE || is_last_piece)
                && !is_wordy(text)
                && GAP.is_match(part(line, gap_start..run.start))
                && ends_piece(part(line, run.end..));
            if is_body {
                gap_start = run.end;
                follows_body = true;
                found.push(run);
            } else if text.len() >= 8 {
                // One byte of it stays in the gap, so that no later gap is taken for empty.
                gap_start = run.end - 1;
            }
        }
        found
    }
}

fn opens_private_key(line: &str) -> bool {
    (line.contains("PRIVATE KEY") && line.contains("BEGIN ")) || line.starts_with("Private-Lines: ")
}

fn is_end_of_body(text: &str) -> bool {
    text.len() >= 8 && text.len().is_multiple_of(4) && has_both_cases(text)
}

fn ends_piece(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([' ', '\t', '\r', '"', '\'', '`', '\\', '-', '<'])
}

/// A line that holds nothing but random base64, as wide as PEM or OpenSSH wrap it.
fn whole_body_line(line: &str) -> Option<Range<usize>> {
    let unindented = line.trim_start_matches([' ', '\t', '"', '\'']);
    let body = unindented
        .trim_end_matches([' ', '\r', '"', '\'', ',', '+'])
        .trim_end_matches("\\n");
    // The trimming also takes a `+` that is the body's own.
    let width = [70, 64].into_iter().find(|width| {
        (width - 2..=*width).contains(&body.len()) && part(unindented, ..*width).len() == *width
    })?;
    let body = part(unindented, ..width);
    let is_base64 = body
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/');
    let is_hex = body.bytes().all(|byte| byte.is_ascii_hexdigit());
    let start = line.len() - unindented.len();
    (is_base64 && !is_hex && is_random(body)).then_some(start..start + width)
}
