//! Every comment and check text that a reviewed pull request shows, and the [writes](plan) that
//! make it show them.
//!
//! Titles, paths and model text stay text: they cannot add markup, load an image, run a bot command
//! or notify anyone. Every body fits its forge's size limit.
//!
//! ```
//! use aicr_render::{Forge, Risk, RunState, Style, status_comment};
//!
//! let link = Some("https://review.example.com/7".parse()?);
//! let style = Style { link, ..Style::new(Forge::GitHub) };
//! let comment = status_comment(RunState::Complete(Risk::Low), &style).ok_or("no link")?;
//! assert_eq!(
//!     comment.text,
//!     "✅ AI Code Review complete · Risk: LOW · [View results →](https://review.example.com/7)"
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod answer;
mod check;
mod comment;
mod commit;
mod finding_lists;
mod found;
mod headline;
mod ids;
mod line;
mod memo;
mod next_steps;
pub mod plan;
mod posted_command;
mod retired;
mod status;
mod style;
mod summary;
pub mod text;

pub use aicr_results::{
    CheckIdentifier, CommandOutcome, CommitSha, Criterion, CriterionResult, Effective, Explanation,
    Finding, Fingerprint, Lines, Question, Review, Risk, Said, Stage, Status, View,
};
pub use answer::{explanation_text, outcomes_text, refusal_text};
pub use check::{
    Check, IN_PROGRESS, MOVED_ON, REMOVED, When, checks, pending_check, stopped_check,
};
pub use comment::{Comment, Marker};
pub use commit::{OpenPull, commit_checks};
pub use found::what_was_found;
pub use headline::Headline;
pub use line::{explained_comment, fixed_comment, line_comment, withdrawn_comment};
pub use memo::Memo;
pub use status::{RunState, status_comment};
pub use style::{Forge, InvalidLink, Link, Style};
pub use summary::{summary_comment, summary_comment_with_commands};
