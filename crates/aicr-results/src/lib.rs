//! Turns what a reviewer found into one result per criterion and a risk level, and keeps the
//! record of a pull request: its [`Subject`], its [`Fact`]s, and the [`View`] of what holds now.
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
//! let clean = Verdict { files_read: 3, ..Verdict::default() };
//! let verdicts = [(effective.criteria[0].id, clean)].into();
//! let judgement = Judgement { verdicts, risk: Some(Risk::Low), ..Judgement::default() };
//! let review = Review::conclude(&effective, judgement);
//!
//! assert_eq!(review.criteria[0].status, Status::Success);
//! assert_eq!(review.criteria[1].status, Status::Error);
//! assert_eq!(review.risk, Risk::Medium);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod bypass;
mod command;
mod commit;
mod dismissal;
mod finding;
mod fingerprint;
mod judgement;
mod money;
mod record;
mod report;
mod result;
mod review;
mod risk;
#[cfg(feature = "schemars")]
mod schema;
mod subject;
mod trail;
mod usage;

pub use aicr_inherit::{Effective, Sourced};
pub use aicr_settings::{
    CheckIdentifier, Criterion, CriterionId, Refusal, Severity, Text, stable_hash,
};
pub use bypass::{BypassRefused, Bypassed};
pub use command::{
    Checks, Choices, Command, CommandOutcome, Decider, Explanation, Ground, Heard, Hearing,
    Question, Refused, Ruling, Said, check_named, finding_named,
};
pub use commit::{CommitSha, InvalidSha};
pub use dismissal::{Dismissal, Dismissed};
pub use finding::{Finding, InvalidLines, Lines, Side};
pub use fingerprint::{Fingerprint, InvalidFingerprint};
pub use judgement::{Coverage, Gap, Judgement, Reviewer, Skipped, Verdict};
pub use money::{InvalidMoney, Money};
pub use record::{
    Action, Circumstances, Fact, NextAction, Precedent, Reported, Request, Reviewed, Stage, View,
    next_action,
};
pub use report::{Overview, Report, ReportedResult};
pub use result::{Bypass, CriterionResult, Status, count};
pub use review::{DisabledCriterion, Review, ReviewFields};
pub use risk::Risk;
pub use subject::{Digest, Subject};
pub use trail::{Edit, Ending, FileEdits, Moves, Site, Trail};
pub use usage::Usage;
