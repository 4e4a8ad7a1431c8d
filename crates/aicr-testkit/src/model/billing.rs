//! The tokens that a provider would bill.

/// Estimated tokens, by price.
#[derive(Debug, Clone, Copy, Default)]
pub struct Billed {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Billed {
    pub(super) fn prompt(self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }
}

/// An estimate: 3.5 bytes to a token, and never fewer than there are words.
pub(super) fn tokens(text: &str) -> u64 {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .count();
    (text.len() * 2 / 7).max(words) as u64 + 3
}
