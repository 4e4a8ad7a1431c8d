//! Checks belong to a commit, which pull requests can share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use aicr_results::{CheckIdentifier, Status, View};

use crate::check::{Check, checks};
use crate::style::Style;
use crate::text::one_line;

/// An open pull request whose head is the commit.
#[derive(Debug, Clone)]
pub struct OpenPull<'a> {
    /// `None` for a merge-queue commit that names no pull request.
    pub number: Option<u64>,
    /// What holds for it.
    pub view: &'a View,
    /// With the link to its own results.
    pub style: Style,
    /// Whether anyone may read its checks.
    pub is_public: bool,
    /// What its checks say while it has no results, such as [`IN_PROGRESS`](crate::IN_PROGRESS).
    pub waiting_text: &'a str,
}

/// Each check as the worst of those that `pulls` have under its name. One that does not pass names
/// its pull request. A pull request with no results holds back each of the `expected` checks.
pub fn commit_checks(pulls: &[OpenPull<'_>], expected: &[CheckIdentifier]) -> Vec<Check> {
    let mut by_number: Vec<&OpenPull<'_>> = pulls.iter().collect();
    by_number.sort_by_key(|pull| pull.number);

    // Some forges ignore the case of a name.
    let mut worst: BTreeMap<String, Check> = BTreeMap::new();
    for pull in by_number {
        for check in pull.own_checks(expected) {
            let name = check.identifier.as_str().to_ascii_lowercase();
            let is_worse = |known: &Check| badness(&check) > badness(known);
            if worst.get(&name).is_none_or(is_worse) {
                worst.insert(name, pull.signed(check));
            }
        }
    }
    // If the writes are cut short, no pass has gone out ahead of what blocks the merge.
    let mut checks: Vec<Check> = worst.into_values().collect();
    checks.sort_by_key(|check| Reverse(badness(check)));
    checks
}

impl OpenPull<'_> {
    fn own_checks(&self, expected: &[CheckIdentifier]) -> Vec<Check> {
        let Some(results) = &self.view.results else {
            let waiting = |name| Check::plain(name, None, self.waiting_text);
            return expected.iter().cloned().map(waiting).collect();
        };
        let mut own = checks(&results.for_readers(self.is_public), &self.style);
        for check in &mut own {
            // A verdict stands while a retry runs, and so does a bypass.
            if self.view.is_running && check.status == Some(Status::Error) {
                *check = Check::pending(check.identifier.clone());
            }
        }
        own
    }

    fn signed(&self, mut check: Check) -> Check {
        check.link.clone_from(&self.style.link);
        if let Some(number) = self.number
            && check.status != Some(Status::Success)
        {
            let summary = format!("PR {number}: {}", check.summary);
            check.summary = one_line(&summary, self.style.forge.check_summary_limit());
        }
        check
    }
}

fn badness(check: &Check) -> u8 {
    match check.status {
        Some(Status::Success) => 0,
        None => 1,
        Some(Status::Error) => 2,
        Some(Status::Failure) => 3,
    }
}
