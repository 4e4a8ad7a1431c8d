//! Letting a check pass although its criterion did not.

use std::collections::BTreeSet;

use aicr_settings::{CriterionId, Text};
use serde::{Deserialize, Serialize};

use crate::{Review, Status, finding::identities};

/// Who let a check pass, why and when.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bypass {
    /// Their login.
    pub by: Text,
    /// Their reason.
    pub reason: Text,
    /// Unix milliseconds.
    pub at: i64,
}

/// Why a check cannot be bypassed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BypassRefused {
    /// The review has no such check.
    #[error("criterion `{0}` has no check on this commit")]
    NoSuchCheck(CriterionId),
    /// The criterion is not marked `bypassable`.
    #[error("this criterion is not bypassable")]
    NotBypassable,
    /// There is nothing to bypass.
    #[error("this check already passes")]
    AlreadyPasses,
    /// It takes a second person.
    #[error("the author of a pull request cannot bypass its checks")]
    ByAuthor,
}

impl Review {
    /// Bypasses a failed or errored check. The result keeps its status. `author` is the login of the
    /// pull request's author.
    pub fn bypass(
        &mut self,
        id: CriterionId,
        bypass: Bypass,
        author: &str,
    ) -> Result<(), BypassRefused> {
        let result = self.criteria.iter_mut().find(|result| result.id == id);
        match result.ok_or(BypassRefused::NoSuchCheck(id))? {
            result if !result.bypassable => Err(BypassRefused::NotBypassable),
            result if result.passes() => Err(BypassRefused::AlreadyPasses),
            _ if bypass.by.eq_ignore_ascii_case(author) => Err(BypassRefused::ByAuthor),
            result => {
                result.bypass = Some(bypass);
                Ok(())
            }
        }
    }

    /// Takes over each bypass of an earlier review whose criterion has no new finding here.
    ///
    /// A new finding may hide in source that this review left unread. So a bypass covers that only on
    /// the commit for which it was given.
    pub fn carry_bypasses_from(&mut self, earlier: &Review) {
        let is_same_commit = self.commit_sha == earlier.commit_sha;
        for before in earlier
            .criteria
            .iter()
            .filter(|result| result.bypass.is_some())
        {
            let nothing_new = self
                .identities_of(before.id)
                .is_subset(&earlier.identities_of(before.id));
            let Some(now) = self
                .criteria
                .iter_mut()
                .find(|result| result.id == before.id)
            else {
                continue;
            };
            let is_same_gap = !before.complete && is_same_commit;
            if nothing_new
                && now.bypassable
                && now.status != Status::Success
                && (now.complete || is_same_gap)
            {
                now.bypass.clone_from(&before.bypass);
            }
        }
    }

    /// Whole identities, not their hashes, which an author could make collide.
    fn identities_of(&self, id: CriterionId) -> BTreeSet<String> {
        identities(
            self.findings
                .iter()
                .filter(|finding| finding.criterion_id == id),
        )
        .collect()
    }
}
