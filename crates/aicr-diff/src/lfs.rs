//! Git LFS pointers, which stand in a repository for content that is kept elsewhere.

/// Git LFS looks for a pointer in this many bytes.
pub(crate) const MAX_POINTER_BYTES: usize = 1_024;

const VERSIONS: [&str; 3] = [
    "https://git-lfs.github.com/spec/v1",
    "https://hawser.github.com/spec/v1",
    "http://git-media.io/v/2",
];

/// Whether `bytes` name an LFS object and hold nothing else, so that no code hides among them.
/// The `version` line may be absent, since a hunk need not show it.
pub(crate) fn is_pointer(bytes: &[u8]) -> bool {
    let mut names_an_object = false;
    for line in bytes.split(|byte| *byte == b'\n') {
        let Ok(line) = str::from_utf8(line.trim_ascii()) else {
            return false;
        };
        let is_known = match line.split_once(' ') {
            None => line.is_empty(),
            Some(("version", address)) => VERSIONS.contains(&address),
            Some(("size", size)) => size.parse::<u64>().is_ok(),
            Some(("oid", hash)) => {
                names_an_object = true;
                is_hash(hash)
            }
            Some((key, hash)) => is_extension(key) && is_hash(hash),
        };
        if !is_known {
            return false;
        }
    }
    names_an_object
}

fn is_hash(text: &str) -> bool {
    text.strip_prefix("sha256:")
        .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_extension(key: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    key.starts_with("ext-") && key.bytes().all(is_plain)
}
