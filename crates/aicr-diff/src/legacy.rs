//! Text in an encoding older than UTF-8. Its ASCII can be read, and which encoding the rest is in
//! is never guessed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use encoding_rs::Encoding;

use crate::western;

/// All that `encoding_rs` has in which ASCII is ASCII. GB18030 includes GBK.
static ENCODINGS: [&Encoding; 33] = [
    &encoding_rs::SHIFT_JIS_INIT,
    &encoding_rs::GB18030_INIT,
    &encoding_rs::EUC_JP_INIT,
    &encoding_rs::ISO_2022_JP_INIT,
    &encoding_rs::BIG5_INIT,
    &encoding_rs::EUC_KR_INIT,
    &encoding_rs::WINDOWS_1252_INIT,
    &encoding_rs::WINDOWS_1250_INIT,
    &encoding_rs::WINDOWS_1251_INIT,
    &encoding_rs::WINDOWS_1253_INIT,
    &encoding_rs::WINDOWS_1254_INIT,
    &encoding_rs::WINDOWS_1255_INIT,
    &encoding_rs::WINDOWS_1256_INIT,
    &encoding_rs::WINDOWS_1257_INIT,
    &encoding_rs::WINDOWS_1258_INIT,
    &encoding_rs::WINDOWS_874_INIT,
    &encoding_rs::KOI8_R_INIT,
    &encoding_rs::KOI8_U_INIT,
    &encoding_rs::IBM866_INIT,
    &encoding_rs::ISO_8859_2_INIT,
    &encoding_rs::ISO_8859_3_INIT,
    &encoding_rs::ISO_8859_4_INIT,
    &encoding_rs::ISO_8859_5_INIT,
    &encoding_rs::ISO_8859_6_INIT,
    &encoding_rs::ISO_8859_7_INIT,
    &encoding_rs::ISO_8859_8_INIT,
    &encoding_rs::ISO_8859_10_INIT,
    &encoding_rs::ISO_8859_13_INIT,
    &encoding_rs::ISO_8859_14_INIT,
    &encoding_rs::ISO_8859_15_INIT,
    &encoding_rs::ISO_8859_16_INIT,
    &encoding_rs::MACINTOSH_INIT,
    &encoding_rs::X_MAC_CYRILLIC_INIT,
];

/// What a user can do about such text.
pub const LEGACY_CURE: &str = "save the file as UTF-8, or declare its `working-tree-encoding` \
    in the base's `.gitattributes`";

/// The added lines of a file that is not UTF-8.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LegacyText {
    /// The bytes of each added line that is not plain ASCII, by its number.
    pub lines: BTreeMap<u32, Box<[u8]>>,
    /// Those of them in which whole words, and not just accents, were not decoded.
    pub lost: BTreeSet<u32>,
}

/// Each text that `line` might be.
pub fn legacy_readings(line: &[u8]) -> Vec<Cow<'_, str>> {
    readings(line, &ENCODINGS)
}

/// Each text that `line` might be, if it is Western.
pub fn western_readings(line: &[u8]) -> Vec<Cow<'_, str>> {
    readings(line, &western::ENCODINGS)
}

fn readings<'a>(line: &'a [u8], encodings: &[&'static Encoding]) -> Vec<Cow<'a, str>> {
    encodings
        .iter()
        .map(|encoding| encoding.decode_without_bom_handling(line).0)
        .collect()
}

/// Whether `text` is UTF-8, and not ISO 2022, which is valid as UTF-8 too.
pub fn is_utf_8(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok() && !is_iso_2022(text)
}

/// Whether `text` reads the same in every encoding.
pub(crate) fn is_ascii(text: &[u8]) -> bool {
    text.is_ascii() && !is_iso_2022(text)
}

/// It switches to two-byte characters with an escape and a dollar sign.
fn is_iso_2022(text: &[u8]) -> bool {
    text.contains(&0x1b) && text.windows(2).any(|pair| pair == b"\x1b$")
}

/// Whether reading `line` as UTF-8 loses more than accents or a stray byte.
pub(crate) fn loses_words(line: &[u8]) -> bool {
    is_iso_2022(line) || !(is_nearly_utf_8(line) || western::is_western(line))
}

/// Whether at most one byte in five of those that are not ASCII is out of place.
fn is_nearly_utf_8(line: &[u8]) -> bool {
    let stray: usize = line.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let not_ascii = line.iter().filter(|byte| !byte.is_ascii()).count();
    5 * stray <= not_ascii
}
