//! What the queries for lists have in common.

/// Some rows of a list.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub skip: i64,
    pub take: i64,
}

/// The keys beneath a space lie strictly between these two.
pub(crate) struct Beneath {
    pub low: String,
    pub high: String,
}

impl Beneath {
    pub fn space(space: &str) -> Self {
        // `0` is the character after `/`.
        Self {
            low: format!("{space}/"),
            high: format!("{space}0"),
        }
    }
}

/// The first segment of a path.
pub(crate) fn account_of(path: &str) -> &str {
    path.split('/').next().unwrap_or_default()
}

/// A `LIKE` pattern, with `!` as its escape, for any text that holds `part`.
pub(crate) fn containing(part: &str) -> String {
    let escaped = part
        .to_lowercase()
        .replace('!', "!!")
        .replace('%', "!%")
        .replace('_', "!_");
    format!("%{escaped}%")
}
