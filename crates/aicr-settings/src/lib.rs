//! Review settings: where they apply, what makes them valid, and how one version replaces another.
//!
//! ```
//! use aicr_settings::{CriterionId, Draft, ProblemKind, Stamp, create, replace};
//! use serde_json::json;
//!
//! let stamp = Stamp { by: 1, at: 1_800_000_000_000 };
//! let draft = Draft::from_json(&json!({
//!     "space_path": "acme/payments",
//!     "criteria": [
//!         {"title": "Do not leak PII", "description": "No addresses in logs.", "enabled": true},
//!     ],
//! }))?;
//! let saved = create(draft, 1, CriterionId::new(7)?, stamp)?;
//! assert_eq!(saved.setting.criteria[0].check_identifier().as_str(), "aicr_Do_not_leak_PII_7");
//! assert_eq!(saved.next_id, CriterionId::new(8)?);
//!
//! // An update replaces everything, and says what that cost.
//! let empty = Draft::from_json(&json!({"space_path": "acme/payments"}))?;
//! let update = replace(&saved, empty, saved.next_id, stamp)?;
//! assert_eq!(update.changes.deleted[0].title.as_str(), "Do not leak PII");
//!
//! // So a misspelt key is refused.
//! let refusal = Draft::from_json(&json!({"space_path": "acme", "critera": []})).unwrap_err();
//! assert_eq!(refusal.to_string(), "critera: unknown key; did you mean `criteria`?");
//! assert_eq!(refusal.problems()[0].kind, ProblemKind::UnknownKey);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod body;
mod changes;
mod criterion;
mod difference;
mod fields;
mod file;
mod json;
mod merge;
mod pattern;
mod refusal;
mod save;
#[cfg(feature = "schemars")]
mod schema;
mod scope;
mod setting;
mod severity;
mod text;

pub use aicr_check_id::CheckIdentifier;
pub use body::GlobCheck;
pub use changes::{Changes, NamedCheck, RenamedCheck};
pub use criterion::{Criterion, CriterionId, InvalidId};
pub use difference::Difference;
pub use file::{assign_ids, drafts_in_file, stable_hash};
pub use json::parse_json;
pub use merge::merge;
pub use pattern::{InvalidPattern, Pattern};
pub use refusal::{Problem, ProblemKind, Refusal};
pub use save::{Created, Restored, Revision, Saved, Stamp, Update, create, replace, restore};
#[cfg(feature = "schemars")]
pub use schema::BodySchema;
pub use scope::{InvalidPath, RepoPath, Scope, SpacePath};
pub use setting::{Draft, McpServer, Setting, Settings};
pub use severity::{InvalidSeverity, Severity};
pub use text::{BlankText, Text};
