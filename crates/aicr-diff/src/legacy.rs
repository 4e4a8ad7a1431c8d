//! Text in an encoding older than UTF-8. Its ASCII can be read, and which encoding the rest is in
//! is never guessed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::Encoding;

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
    /// The first of them in which whole words, and not just accents, were not decoded.
    pub words_lost_at: Option<u32>,
}

/// Each text that `line` might be.
pub fn legacy_readings(line: &[u8]) -> impl Iterator<Item = Cow<'_, str>> {
    ENCODINGS
        .iter()
        .map(move |encoding| encoding.decode_without_bom_handling(line).0)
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

/// Whether reading `text` as UTF-8 loses a whole word: four bytes in a row that are not ASCII.
///
/// That is two Chinese characters or four Cyrillic letters, while accents come one to three
/// together, among letters that can be read.
pub(crate) fn loses_words(text: &[u8]) -> bool {
    if is_iso_2022(text) {
        return true;
    }
    let mut run = vec![];
    for &byte in text {
        // These bytes are rare in Western text. In Shift-JIS they start the kana and many kanji,
        // whose second byte may look like ASCII.
        let ends_a_pair = matches!(run.last(), Some(0x81..=0x84 | 0x88..=0x90)) && byte >= b'@';
        if ends_a_pair || !byte.is_ascii() {
            run.push(byte);
        } else if is_lost_word(&run) {
            return true;
        } else {
            run.clear();
        }
    }
    is_lost_word(&run)
}

fn is_lost_word(run: &[u8]) -> bool {
    let is_decoration = run.iter().all(|byte| Some(byte) == run.first());
    if run.len() < 4 || is_decoration {
        return false;
    }
    // A word of UTF-8 with a stray byte beside it can still be read.
    let decoded: usize = run
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars())
        .filter(|character| !character.is_ascii())
        .map(char::len_utf8)
        .sum();
    3 * decoded <= 2 * run.len()
}
