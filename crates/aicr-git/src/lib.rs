//! Changes, blobs, search and blame, through the git binary (2.34 or later).
//!
//! A [`Snapshot`] fixes two trees. All that is read from it comes from git objects, so neither the
//! checkout nor the user's configuration nor the change's own attributes can alter it.
//! Nothing here writes to a user's repository.

mod attributes;
mod batch;
mod between;
mod blame;
mod change;
mod command;
mod config;
mod error;
mod listing;
mod messages;
mod mirror;
mod objects;
mod partial;
mod patch;
mod repo;
mod snapshot;
mod source;
mod stand_in;
mod text;
mod work_tree;

pub use blame::{Authorship, Person};
pub use command::version;
pub use error::GitError;
pub use messages::CommitMessage;
pub use mirror::Mirror;
pub use objects::{Match, Object, Version};
pub use patch::Patched;
pub use repo::{Commit, Repo};
pub use snapshot::Snapshot;
pub use source::Source;
pub use text::FileText;
