//! Tells text from binaries. Git goes by one NUL byte, which anyone can put in a script, and
//! which all UTF-16 has. No encoding is guessed.

use std::borrow::Cow;
use std::collections::BTreeSet;

use encoding_rs::{Encoding, UTF_8};

use crate::{Content, extensions, lfs};

/// How much of a file's start decides whether it is binary. Git looks at as much.
pub const SAMPLE_BYTES: usize = 8_000;

pub(crate) const WIDE_TEXT: &str = "its text seems to be UTF-16 or UTF-32, and was not decoded; \
    save it as UTF-8, or give it a `working-tree-encoding` or `binary` in the base's \
    `.gitattributes`";
const MIXED: &str = "it is marked as UTF-16, but part of it is ASCII; save all of it as UTF-8";
pub(crate) const DISGUISED: &str = "it holds ASCII that git has stored as if it were UTF-16; \
    correct its `working-tree-encoding`, and add it again";
const PADDED_POINTER: &str = "it is a Git LFS pointer with other content after it";
const POINTER_TO_TEXT: &str = "it is a Git LFS pointer, so its content was not read; \
    keep it in git, or leave it out with `!` in the criterion's `paths`";

/// What a file's bytes turn out to be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decoded<'a> {
    /// Text in which ASCII is ASCII: UTF-8, or an older encoding that was left as it is.
    Text(Cow<'a, [u8]>),
    Binary,
    /// Text of which not even the ASCII can be read, and why.
    Undecodable(&'static str),
    LfsPointer,
}

impl Decoded<'_> {
    /// What this means for the review of the file at `path`.
    pub fn content(&self, path: &str) -> Content {
        match self {
            Self::Text(_) => Content::Text,
            Self::Binary => Content::Binary,
            Self::Undecodable(cause) => Content::Unreadable((*cause).to_owned()),
            Self::LfsPointer if extensions::is_binary(path) => Content::Binary,
            Self::LfsPointer => Content::Unreadable(POINTER_TO_TEXT.to_owned()),
        }
    }
}

/// Reads the `bytes` of the file at `path`. Its first [`SAMPLE_BYTES`] are enough to tell a binary.
pub fn decode<'a>(path: &str, bytes: &'a [u8]) -> Decoded<'a> {
    if let Some(pointer) = as_pointer(bytes) {
        return pointer;
    }
    if let Some(text) = as_marked_utf_16(bytes) {
        return text;
    }
    let sample = start_of(bytes, SAMPLE_BYTES);
    if extensions::is_typescript_or_film(path) && is_transport_stream(sample) {
        return Decoded::Binary;
    }
    if is_wide(path, sample) {
        return Decoded::Undecodable(WIDE_TEXT);
    }
    // The headers of most formats hold small numbers, whatever follows them.
    let nuls_at_start = start_of(sample, 16).iter().filter(|byte| **byte == 0);
    if extensions::is_binary(path) && nuls_at_start.count() > 1 {
        return Decoded::Binary;
    }
    let may_be_binary =
        sample.contains(&0) || (extensions::is_binary(path) && str::from_utf8(sample).is_err());
    let is_text = !may_be_binary
        || extensions::is_source(path)
        || sample.starts_with(b"#!")
        || (is_narrow(sample) && !sample.starts_with(b"%PDF"));
    if is_text {
        Decoded::Text(Cow::Borrowed(bytes))
    } else {
        Decoded::Binary
    }
}

/// MPEG video shares `.ts` with TypeScript. Each of its packets starts with `G`, and the header of
/// the first one is a syntax error in that language.
fn is_transport_stream(sample: &[u8]) -> bool {
    const PACKET_BYTES: usize = 188;
    let has_header = matches!(sample, [b'G', b'@', 0 | 0x11, ..] | [b'G', 0x1f, 0xff, ..]);
    let mut starts = sample.iter().step_by(PACKET_BYTES);
    has_header
        && sample.len() > 2 * PACKET_BYTES
        && starts.all(|byte| *byte == b'G')
        && !is_narrow(sample)
}

pub(crate) fn as_pointer(bytes: &[u8]) -> Option<Decoded<'static>> {
    if lfs::is_pointer(bytes) {
        return Some(Decoded::LfsPointer);
    }
    lfs::is_pointer(start_of(bytes, lfs::MAX_POINTER_BYTES))
        .then_some(Decoded::Undecodable(PADDED_POINTER))
}

fn as_marked_utf_16(bytes: &[u8]) -> Option<Decoded<'static>> {
    let (encoding, mark_length) = Encoding::for_bom(bytes)?;
    if encoding == UTF_8 {
        return None;
    }
    // A shell runs a script that follows such a mark, while as UTF-16 it would be nonsense.
    let rest = bytes.get(mark_length..)?;
    if !rest.is_empty() && !rest.contains(&0) && str::from_utf8(rest).is_ok() {
        return Some(Decoded::Undecodable(WIDE_TEXT));
    }
    let text = encoding.decode_without_bom_handling(rest).0.into_owned();
    // The mark of UTF-32 starts like that of UTF-16.
    if text.starts_with('\0') || !is_printable(&text) {
        return None;
    }
    if ends_in_narrow_line(rest) || has_narrow_run(&text) {
        return Some(Decoded::Undecodable(MIXED));
    }
    Some(Decoded::Text(Cow::Owned(text.into_bytes())))
}

/// Whether UTF-16 ends as `echo` leaves it: in ASCII, and a line feed with no NUL beside it.
fn ends_in_narrow_line(bytes: &[u8]) -> bool {
    let Some(line) = bytes.strip_suffix(b"\n") else {
        return false;
    };
    line.trim_ascii_end()
        .last_chunk::<3>()
        .is_some_and(|end| end.iter().all(|byte| matches!(byte, b' '..=b'~')))
}

/// Whether `text`, decoded from UTF-16, has a stretch that was really ASCII. Both bytes of one
/// Chinese character in four are ASCII too, so it takes many different ones in a row.
fn has_narrow_run(text: &str) -> bool {
    const TOO_MANY: usize = 12;
    let mut run = BTreeSet::new();
    for unit in text.encode_utf16() {
        let [high, low] = unit.to_be_bytes();
        if !(is_plain_byte(high) && is_plain_byte(low)) {
            run.clear();
        } else if high > b' ' && high != b'0' {
            // Kana and some alphabets have such bytes as a rule, and so prove nothing.
            run.insert(unit);
        }
        if run.len() == TOO_MANY {
            return true;
        }
    }
    false
}

fn is_plain_byte(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

/// Whether `sample` reads as text byte by byte. Valid UTF-8 may hold a few control characters.
fn is_narrow(sample: &[u8]) -> bool {
    let text = String::from_utf8_lossy(sample);
    let is_utf_8 = matches!(text, Cow::Borrowed(_));
    is_printable(&text) || (is_utf_8 && count_odd(&text) <= 8.min(sample.len() / 10))
}

/// Whether `sample` reads as text in units of two or four bytes.
pub(crate) fn is_wide(path: &str, sample: &[u8]) -> bool {
    if !sample.contains(&0) || sample.starts_with(b"#!") {
        return false;
    }
    // Text with a stray NUL would also pass for UTF-16, as a row of Chinese characters.
    if is_narrow(sample) {
        return false;
    }
    let pairs = sample.as_chunks::<2>().0;
    let quads = sample.as_chunks::<4>().0;
    let readings = [
        from_utf_16(pairs.iter().map(|unit| u16::from_le_bytes(*unit))),
        from_utf_16(pairs.iter().map(|unit| u16::from_be_bytes(*unit))),
        from_utf_32(quads.iter().map(|unit| u32::from_le_bytes(*unit))),
        from_utf_32(quads.iter().map(|unit| u32::from_be_bytes(*unit))),
    ];
    readings.iter().any(|text| is_plausible(path, text))
}

/// Almost any bytes decode as UTF-16, so it takes more than being printable to be believed.
fn is_plausible(path: &str, text: &[char]) -> bool {
    let is_plain = |character: &&char| character.is_ascii() && !is_odd(**character);
    let plain = text.iter().filter(is_plain).count();
    let odd = text.iter().filter(|character| is_odd(**character)).count();
    let is_marked = text.first() == Some(&'\u{feff}');
    let start = text.iter().skip(usize::from(is_marked)).take(8);
    let starts_plainly = start.clone().filter(is_plain).count() == 8;
    if extensions::is_binary(path) {
        // No format's magic number reads so.
        return starts_plainly && text.contains(&'\n');
    }
    // Headers and tables of numbers hold control characters, and little ASCII.
    let has_header = start.copied().any(is_odd);
    let is_clean = text.len() > 1 && !has_header && odd <= (text.len() / 50).min(plain / 10);
    let is_phrase = text.len() <= 80 && text.iter().all(|character| character.is_alphabetic());
    starts_plainly || (is_clean && (plain > 0 || is_phrase || is_marked))
}

/// Whether a line has ASCII with NULs between, as when a tool appends UTF-16 to a UTF-8 file.
pub(crate) fn has_wide_part(line: &str) -> bool {
    let bytes = line.as_bytes();
    let has_units_of = |width: usize| {
        let is_unit = |unit: &[u8]| match unit {
            [first, rest @ ..] => first.is_ascii_graphic() && rest.iter().all(|byte| *byte == 0),
            [] => false,
        };
        bytes
            .windows(3 * width)
            .any(|window| window.chunks(width).all(is_unit))
    };
    bytes.contains(&0) && (has_units_of(2) || has_units_of(4))
}

/// Whether `text` is lines of ASCII that were taken for UTF-16, or ends in one. A
/// `working-tree-encoding` makes git store them so, as nonsense, and turn them back on checkout.
pub(crate) fn is_disguised(text: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(text) else {
        return false;
    };
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    let bytes: Vec<u8> = last_line
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let is_all_narrow = last_line.len() == text.len()
        && bytes.iter().copied().all(is_plain_byte)
        && bytes.contains(&b'\n');
    is_all_narrow || ends_in_narrow_line(&bytes)
}

fn from_utf_16(units: impl Iterator<Item = u16>) -> Vec<char> {
    char::decode_utf16(units)
        .map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}

fn from_utf_32(units: impl Iterator<Item = u32>) -> Vec<char> {
    units
        .map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}

/// Whether at most one character, or one in fifty, has no place in text.
fn is_printable(text: &str) -> bool {
    count_odd(text) <= 1.max(text.chars().count() / 50)
}

fn count_odd(text: &str) -> usize {
    text.chars().filter(|character| is_odd(*character)).count()
}

fn is_odd(character: char) -> bool {
    let is_private = matches!(character, '\u{e000}'..='\u{f8ff}');
    let is_layout = character.is_whitespace() || character == '\u{1b}';
    character == char::REPLACEMENT_CHARACTER || is_private || (character.is_control() && !is_layout)
}

pub(crate) fn start_of(bytes: &[u8], most: usize) -> &[u8] {
    bytes.get(..most).unwrap_or(bytes)
}
