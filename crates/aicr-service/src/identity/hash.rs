//! The form in which keys and sessions are stored.

use aws_lc_rs::digest::{SHA256, digest};

/// The first 128 bits of SHA-256, in hex. Databases hold these, so it can never change.
pub(super) fn hash(token: &str) -> String {
    let mut hash = hex::encode(digest(&SHA256, token.as_bytes()));
    hash.truncate(32);
    hash
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_stored_form_stays_the_same() {
        assert_eq!(super::hash("abc"), "ba7816bf8f01cfea414140de5dae2223");
    }
}
