//! Where a pull request is in its life.

/// Where a pull request is in its life.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It is to be reviewed.
    Open,
    /// It is a draft, and the settings say to skip those.
    Draft,
    /// It is still to be reviewed if it has no verdict.
    Merged,
    /// It was closed unmerged, or its repository is no longer under review.
    Closed,
}
