//! Files that a patch shows as binary. One line in `.gitattributes` makes git say that of any
//! file, so the patch's word is not enough.

use std::io::Read;

use flate2::read::ZlibDecoder;

use super::cursor::Cursor;
use crate::{Content, Decoded, FileChange, Kind, SAMPLE_BYTES, decode, extensions};

const NO_BYTES: &str = "the patch shows it as binary, but it may be text; review the commits, \
    or make the patch with `git diff --binary` for a new binary and `--text` for text";
const IS_TEXT: &str = "the patch shows it as binary, but its bytes are text; \
    make the patch with `--text`, or review the commits";
const BASE_85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// The content of a file that is said to be binary, by its first bytes or else by its name.
pub(super) fn content(path: &str, sample: Option<&[u8]>) -> Content {
    match sample.map(|bytes| decode(path, bytes)) {
        Some(Decoded::Text(_)) => Content::Unreadable(IS_TEXT.to_owned()),
        Some(other) => other.content(path),
        None if extensions::is_binary(path) => Content::Binary,
        None => Content::Unreadable(NO_BYTES.to_owned()),
    }
}

/// Reads the blocks under `GIT binary patch`, and gives the file's first bytes if they hold them.
pub(super) fn read_sample(cursor: &mut Cursor<'_>, file: &FileChange) -> Option<Vec<u8>> {
    let after = read_block(cursor);
    let before = read_block(cursor);
    if file.kind == Kind::Deleted {
        before
    } else {
        after
    }
}

/// A `literal` block is the whole file, compressed. A `delta` says little without the old one.
fn read_block(cursor: &mut Cursor<'_>) -> Option<Vec<u8>> {
    let is_whole = cursor.is_at("literal ");
    if !cursor.skip(&["literal ", "delta "]) {
        return None;
    }
    let mut compressed = vec![];
    while let Some(bytes) = cursor.peek().and_then(|line| from_base_85(line.trim_end())) {
        compressed.extend(bytes);
        cursor.next_bytes();
    }
    cursor.skip_blank_lines();
    if !is_whole {
        return None;
    }
    let mut sample = vec![];
    ZlibDecoder::new(compressed.as_slice())
        .take(SAMPLE_BYTES as u64)
        .read_to_end(&mut sample)
        .ok()?;
    Some(sample)
}

/// A letter gives the number of bytes, and then five digits stand for each four of them.
fn from_base_85(line: &str) -> Option<Vec<u8>> {
    let (letter, digits) = line.as_bytes().split_first()?;
    let length = match letter {
        b'A'..=b'Z' => usize::from(letter - b'A') + 1,
        b'a'..=b'z' => usize::from(letter - b'a') + 27,
        _ => return None,
    };
    if digits.len() != length.div_ceil(4) * 5 {
        return None;
    }
    let mut bytes = vec![];
    for group in digits.chunks(5) {
        let mut word: u32 = 0;
        for digit in group {
            let value = BASE_85.iter().position(|known| known == digit)?;
            word = word.checked_mul(85)?.checked_add(value as u32)?;
        }
        bytes.extend(word.to_be_bytes());
    }
    bytes.truncate(length);
    Some(bytes)
}
