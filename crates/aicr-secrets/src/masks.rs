//! What stands in the place of a secret.

use std::ops::Range;

use sha2::{Digest, Sha256};

/// How every mask starts. A tag and `]` follow.
pub const MASK: &str = "[masked:";

/// Puts a mask in place of each range. The ranges are in order and do not overlap. Every mask has
/// a tag, so that two lines that differ only in what is hidden can still be told apart.
pub fn hide(line: &str, ranges: impl Iterator<Item = Range<usize>>) -> String {
    replace(line, ranges, tag)
}

pub(crate) fn replace(
    line: &str,
    secrets: impl Iterator<Item = Range<usize>>,
    tag: fn(&str) -> String,
) -> String {
    let mut masked = String::new();
    let mut done = 0;
    for range in secrets {
        let Some(before) = line.get(done..range.start) else {
            continue;
        };
        let Some(secret) = line.get(range.clone()) else {
            continue;
        };
        masked.extend([before, MASK, &tag(secret), "]"]);
        done = range.end;
    }
    masked + line.get(done..).unwrap_or_default()
}

/// Twelve bits of a digest, which tell one value from another.
pub(crate) fn tag(secret: &str) -> String {
    let mut digest = hex::encode(Sha256::digest(secret));
    digest.truncate(3);
    digest
}
