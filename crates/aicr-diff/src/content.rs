//! Whether a file has lines that can be reviewed.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Content {
    #[default]
    Text,
    Binary,
    /// Source whose lines could not be had, and why.
    Unreadable(String),
}
