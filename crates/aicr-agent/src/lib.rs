//! A change and effective settings in, a review out.
//!
//! Code decides what is read, and the model only judges: every line that a criterion covers is put
//! before it, or the criterion gets no verdict.
//!
//! Each stage has a folder, and `review` runs them in this order:
//!
//! | Folder | What it does |
//! |---|---|
//! | `plan` | Decides who reads what, matches the patterns, and packs the rest into batches. |
//! | `stored` | Reuses the judgements of earlier reviews that still hold, and stores new ones. |
//! | `judge` | Puts one task to the model. |
//! | `anchor` | Finds the code that a finding quotes. |
//! | `verify` | Has a fresh conversation try to refute the findings. |
//! | `conclude` | Sets the tasks that judge the change as a whole. |
//! | `recheck` | Decides about earlier findings that this review did not come up with. |
//!
//! Five stand apart. `question` answers someone's reply to a finding, `forecast` says what a review
//! will take, `guides` drafts criteria from a team's documents, `tune` rewords one, and `trial`
//! tests a model.
//!
//! They share `change` (what is reviewed), `conversation` (how the model is asked), `task`, `claim`,
//! `rating` (how much a finding matters) and `ledger` (what has been found so far).

mod anchor;
mod change;
mod claim;
mod conclude;
mod conversation;
mod digest;
mod draft;
mod expression;
mod forecast;
mod guides;
mod judge;
mod ledger;
mod options;
mod outline;
mod plan;
mod question;
mod rating;
mod recheck;
mod review;
mod stored;
mod task;
mod text;
mod trial;
mod tune;
mod verify;
mod wiring;

pub use change::Change;
pub use change::excerpt::excerpt;
pub use change::sketch::sketches;
pub use conversation::budget::Budget;
pub use digest::digest;
pub use draft::DraftCriterion;
pub use forecast::{Forecast, forecast};
pub use guides::{Drafted, Drafts, Guide, LeftOut, draft_criteria};
pub use options::{Connectors, Options, Progress};
pub use plan::paths::check_glob;
pub use question::{Answered, QUESTION_TOKENS, answer};
pub use recheck::standing::Standing;
pub use review::{estimate_tokens, review, review_again};
pub use stored::cache::Cache;
pub use stored::storage::Storage;
pub use trial::{Fitness, try_model};
pub use tune::{Sample, check_tunable, tune};
pub use wiring::{ConnectorSource, Wiring};
