//! The stored record of a pull request, and how it is kept up to date.

mod attachment;
mod decisions;
mod merge;
mod news;
mod observer;
mod stored;

pub use self::attachment::{Attachment, Excerpt, ExcerptLine};
pub(crate) use self::decisions::{add_decisions, describe_finding, follow_precedents};
pub(crate) use self::merge::record_merge;
pub(crate) use self::observer::{Observer, Sighting, adopt_open_pulls, note_branch_moved};
pub(crate) use self::stored::{Record, Shown};
