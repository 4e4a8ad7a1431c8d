//! The steps from a pull request to a review on its record. The command line and the service both
//! take them: [`subject`], [`fetch`], [`read`], [`review`] and [`follow`].

mod change;
mod commands;
mod error;
mod fetch;
mod follow;
mod memo;
mod outline;
mod places;
mod review;
mod site;
mod subject;

pub use change::{PullChange, read};
pub use commands::{can_write, is_ignored};
pub use error::PullError;
pub use fetch::{Base, Fetched, branch_tips, fetch, fetch_branch};
pub use follow::follow;
pub use memo::Remembered;
pub use places::commentable;
pub use review::{Suggestions, review};
pub use site::with_sites;
pub use subject::{description_digest, is_trusted, settings_digest, stage, subject};
