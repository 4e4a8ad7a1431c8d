//! Does the work that the queue holds, and what is done by the clock.
//!
//! `leases` takes jobs and keeps hold of them, and `job` runs one. For a pull request that is the
//! loop in `pull`, which takes turns between `publish` and `run`, and has `commands` and
//! `question` see to the comments that are addressed to us.

mod assignment;
mod commands;
mod context;
mod job;
mod judging;
mod leases;
mod publish;
mod pull;
mod question;
mod queued;
mod retention;
mod run;
mod slots;
mod sweep;

pub use self::context::Worker;
