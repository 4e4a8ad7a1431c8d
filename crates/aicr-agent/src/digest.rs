//! The hash by which stored things are known.

use aws_lc_rs::digest::SHA256;

/// 128 bits of SHA-256, so that no author can make two patches collide.
pub fn digest(text: &str) -> String {
    let hash = aws_lc_rs::digest::digest(&SHA256, text.as_bytes());
    let (first_half, _) = hash.as_ref().split_at(16);
    hex::encode(first_half)
}
