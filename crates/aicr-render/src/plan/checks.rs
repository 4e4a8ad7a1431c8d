//! The writes that set a commit's checks.

use std::collections::BTreeMap;

use aicr_results::{CheckIdentifier, Status};

use super::{posted::PostedCheck, write::Write};
use crate::check::{Check, When, stopped_check};

/// Writes that a run needs beside two for each check.
const SPARE_WRITES: usize = 10;

/// The writes that make a commit show the `wanted` checks.
///
/// With `cause`, any other check of ours that is still pending ends as an error with that cause.
/// `writes_left` is how many more the forge would take soon, if it limits them.
pub fn check_writes(
    wanted: Vec<Check>,
    posted: &[PostedCheck],
    cause: Option<&str>,
    writes_left: Option<usize>,
) -> Vec<Write> {
    let is_scarce = writes_left.is_some_and(|left| left < 2 * wanted.len() + SPARE_WRITES);
    let by_name = posted.iter().map(|it| (it.name.to_ascii_lowercase(), it));
    let mut others: BTreeMap<String, &PostedCheck> = by_name.collect();
    let mut shows_pending = false;
    let mut writes = vec![];
    for check in wanted {
        let old = others.remove(&check.identifier.as_str().to_ascii_lowercase());
        if let (When::IfPresent, None) | (When::IfAbsent, Some(_)) = (check.when, old) {
            continue;
        }
        let is_shown =
            old.is_some_and(|it| it.status == check.status && it.summary == check.summary);
        // Verdicts come first. One pending check shows that a review runs, but no pass may stay.
        let is_green = old.is_some_and(|old| old.status == Some(Status::Success));
        let can_wait = check.status.is_none() && is_scarce && shows_pending && !is_green;
        shows_pending |= check.status.is_none();
        if !is_shown && !can_wait {
            let replaces = old.cloned();
            writes.push(Write::Check { check, replaces });
        }
    }
    for old in others.into_values().filter(|old| old.status.is_none()) {
        if let Some(cause) = cause
            && let Ok(identifier) = CheckIdentifier::try_from(old.name.clone())
        {
            writes.push(Write::Check {
                check: stopped_check(identifier, cause),
                replaces: Some(old.clone()),
            });
        }
    }
    writes
}
