//! Turns what a reviewer found into one result per criterion and a risk level, and holds the rules
//! for staleness and bypass.
//!
//! ```
//! use aicr_inherit::{Scope, Settings, resolve};
//! use aicr_results::{Judgement, Review, Risk, Status, Verdict};
//!
//! let setting = serde_json::from_str(r#"{"space_path": "acme", "criteria": [
//!     {"id": 1, "title": "No PII in logs", "description": "…", "enabled": true},
//!     {"id": 2, "title": "Calls time out", "description": "…", "enabled": true}]}"#)?;
//! let effective = resolve(&Settings::new([setting])?, &Scope::Repo("acme/api".parse()?));
//!
//! // The reviewer answered for the first criterion only. Silence is not a pass.
//! let verdicts = [(effective.criteria[0].id, Verdict { files_read: 3, ..Verdict::default() })].into();
//! let review = Review::conclude(&effective, Judgement { verdicts, risk: Some(Risk::Low), ..Judgement::default() });
//!
//! assert_eq!(review.criteria[0].status, Status::Success);
//! assert_eq!(review.criteria[1].status, Status::Error);
//! assert_eq!(review.risk, Risk::Medium);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod bypass;
mod commit;
mod finding;
mod judgement;
mod report;
mod result;
mod review;
mod risk;
mod usage;

pub use aicr_inherit::{Effective, Sourced};
pub use aicr_settings::{CheckIdentifier, Criterion, CriterionId, Refusal, Text, stable_hash};
pub use bypass::{Bypass, BypassRefused};
pub use commit::{CommitSha, InvalidSha};
pub use finding::{Finding, Fingerprint, InvalidLines, Lines, Side};
pub use judgement::{Coverage, Gap, Judgement, Reviewer, Skipped, Verdict};
pub use report::{Overview, Report, ReportedResult};
pub use result::{CriterionResult, Status, count};
pub use review::{DisabledCriterion, Review};
pub use risk::{Risk, Severity};
pub use usage::Usage;
