//! Checks belong to a commit, which pull requests can share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CheckIdentifier, Criterion, Effective, Stage, Status, View};

use crate::check::{Check, DRAFT, When, checks};
use crate::headline::Headline;
use crate::retired::retired_check;
use crate::style::Style;
use crate::text::one_line;

/// A pull request whose head is the commit.
#[derive(Debug, Clone)]
pub struct OpenPull<'a> {
    /// `None` for a merge-queue commit that names no pull request.
    pub number: Option<u64>,
    /// What holds for it.
    pub view: &'a View,
    /// Its settings.
    pub effective: &'a Effective,
    /// Where it is in its life.
    pub stage: Stage,
    /// With the link to its own results.
    pub style: Style,
    /// Whether anyone may read its checks.
    pub is_public: bool,
    /// What its checks say while it has no results, such as [`IN_PROGRESS`](crate::IN_PROGRESS).
    pub waiting_text: &'a str,
}

/// Each check as the worst of those that `pulls` have under its name. One that does not pass names
/// its pull request. A pull request with no results holds back each check that is not advisory.
///
/// `earlier` are the checks that the caller has written before. Those that are no longer wanted
/// come last, and [replace](When::IfPresent) what the commit has under their names.
pub fn commit_checks(pulls: &[OpenPull<'_>], earlier: &BTreeSet<CheckIdentifier>) -> Vec<Check> {
    let mut by_number: Vec<&OpenPull<'_>> = pulls.iter().collect();
    by_number.sort_by_key(|pull| pull.number);
    let Some(first) = by_number.first().copied() else {
        return vec![];
    };

    // Some forges ignore the case of a name.
    let key = |name: &CheckIdentifier| name.as_str().to_ascii_lowercase();
    let mut worst: BTreeMap<String, Check> = BTreeMap::new();
    for pull in &by_number {
        for check in pull.own_checks() {
            let is_worse = |known: &Check| badness(&check) > badness(known);
            if worst.get(&key(&check.identifier)).is_none_or(is_worse) {
                worst.insert(key(&check.identifier), pull.signed(check));
            }
        }
    }
    let mut retired = vec![];
    for name in earlier {
        if *name != CheckIdentifier::overall() && !worst.contains_key(&key(name)) {
            retired.push(first.signed(retired_check(name, first.effective)));
        }
    }

    // If the writes are cut short, no pass has gone out ahead of what blocks the merge.
    let mut checks: Vec<Check> = worst.into_values().collect();
    checks.sort_by_key(|check| Reverse(badness(check)));
    match overall(&by_number, &checks, earlier) {
        Some(overall) if overall.status == Some(Status::Success) => checks.push(overall),
        Some(overall) => checks.insert(0, overall),
        None => {}
    }
    checks.extend(retired);
    checks
}

/// It shows the worst of the `others`. Once it is switched off, one that the commit has is kept
/// true, since a branch rule may still require it.
fn overall(
    pulls: &[&OpenPull<'_>],
    others: &[Check],
    earlier: &BTreeSet<CheckIdentifier>,
) -> Option<Check> {
    let name = CheckIdentifier::overall();
    let is_wanted = pulls.iter().any(|pull| pull.effective.has_overall_check());
    if !is_wanted && !earlier.contains(&name) {
        return None;
    }
    let status = overall_status(others);
    let mut each = pulls.iter().map(|pull| pull.signed(pull.overall_check()));
    let mut check = match each.find(|check| check.status == status) {
        Some(check) => check,
        // Each pull request waits for a verdict on what another has failed.
        None => others.first()?.clone(),
    };
    check.identifier = name;
    if !is_wanted {
        check.when = When::IfPresent;
    }
    Some(check)
}

/// `None` while any of the checks is pending.
fn overall_status(checks: &[Check]) -> Option<Status> {
    let mut statuses = checks.iter().map(|check| check.status);
    statuses.try_fold(Status::Success, |worst, status| Some(worst.max(status?)))
}

impl OpenPull<'_> {
    fn own_checks(&self) -> Vec<Check> {
        let Some(results) = &self.view.results else {
            let criteria = self.effective.enabled_criteria();
            return criteria.map(|it| self.waiting_check(it)).collect();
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

    fn waiting_check(&self, criterion: &Criterion) -> Check {
        let is_held = self.view.is_held_as_draft(self.stage);
        Check::waiting(criterion, if is_held { DRAFT } else { self.waiting_text })
    }

    fn overall_check(&self) -> Check {
        let name = CheckIdentifier::overall();
        let own = self.own_checks();
        if let Some(pending) = own.iter().find(|check| check.status.is_none()) {
            return Check::plain(name, None, &pending.summary);
        }
        let text = match &self.view.results {
            Some(results) if !own.is_empty() => Headline::of(results).with_titles(),
            None if !own.is_empty() => "Every criterion is advisory".to_owned(),
            _ => "No criterion is enabled, so nothing was reviewed".to_owned(),
        };
        Check::plain(name, overall_status(&own), &text)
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
