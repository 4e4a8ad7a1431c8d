//! Compares what a pull request should show with what it shows, and gives the writes between the
//! two. So publishing twice changes nothing, and publishing after a crash finishes the job.

mod checks;
mod comments;

pub(crate) use checks::{checks, pulls_named_by};
pub(crate) use comments::{Ours, comments};
pub use comments::{Results, commentable};
