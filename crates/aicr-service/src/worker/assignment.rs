//! A job in the hands of this node.

use aicr_forge::ForgeError;
use aicr_git::GitError;
use aicr_results::Request;
use aicr_store::Job;
use tokio::sync::watch;

use super::slots::{ReviewSlot, ReviewSlots};
use crate::error::Error;

pub(super) struct Assignment {
    pub job: Job,
    /// Changes with each new request for the job.
    pub requests: watch::Receiver<i64>,
    pub slots: ReviewSlots,
    pub slot: Option<ReviewSlot>,
}

/// How a job's work ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Done,
    /// A review is due, and there is no slot for it.
    NeedsSlot,
    /// A review met an outage, and `retry` should be asked for later.
    Outage {
        retry: Request,
    },
}

impl Assignment {
    /// Whether the job has a slot, now that it has tried for one.
    pub fn take_slot(&mut self) -> bool {
        if self.slot.is_none() {
            self.slot = self.slots.try_take(self.job.repo_id);
        }
        self.slot.is_some()
    }
}

/// Whether trying again later may go better.
pub(super) fn is_outage(error: &Error) -> bool {
    matches!(
        error,
        Error::Forge(ForgeError::Unavailable(_))
            | Error::Git(GitError::Failed { .. } | GitError::Io(_))
            | Error::Store(_)
    )
}
