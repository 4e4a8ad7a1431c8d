//! Every comment and check text that a reviewed pull request shows.
//!
//! Titles, paths and model text stay text: they cannot add markup, load an image, run a bot command
//! or notify anyone. Every body fits its forge's size limit.
//!
//! ```
//! use aicr_render::{Forge, Risk, RunState, Style, status_comment};
//!
//! let style = Style { link: Some("https://review.example.com/7".parse()?), ..Style::new(Forge::GitHub) };
//! let comment = status_comment(RunState::Complete(Risk::Low), &style).ok_or("no link")?;
//! assert_eq!(comment.text, "✅ AI Code Review complete · Risk: LOW · [View results →](https://review.example.com/7)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod check;
mod comment;
mod line;
mod memo;
mod status;
mod style;
mod summary;
pub mod text;

pub use aicr_results::{
    CheckIdentifier, CommitSha, Criterion, CriterionResult, Finding, Fingerprint, Review, Risk,
    Status,
};
pub use check::{Check, checks, pending_check, stopped_check};
pub use comment::{Comment, Marker};
pub use line::{fixed_comment, line_comment};
pub use memo::Memo;
pub use status::{RunState, status_comment};
pub use style::{Forge, InvalidLink, Link, Style};
pub use summary::{summary_comment, summary_comment_with_memo};
