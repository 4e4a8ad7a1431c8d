//! Changes, blobs, search and blame, through the git binary (2.34 or later).
//!
//! A [`Snapshot`] fixes two trees. All that is read from it comes from git objects, so neither the
//! checkout nor the user's configuration nor the change's own attributes can alter it.

mod blame;
mod change;
mod command;
mod error;
mod mirror;
mod objects;
mod repo;
mod snapshot;

pub use blame::{Authorship, Person};
pub use command::version;
pub use error::GitError;
pub use mirror::{Mirror, Source};
pub use objects::{Match, Object, Version};
pub use repo::{Commit, Repo};
pub use snapshot::Snapshot;
