//! The hash by which stored things are known.

use aws_lc_rs::digest::SHA256;

/// 128 bits of SHA-256, so that no author can make two patches collide.
pub fn digest(text: &str) -> String {
    hex::encode(
        aws_lc_rs::digest::digest(&SHA256, text.as_bytes())
            .as_ref()
            .split_at(16)
            .0,
    )
}
