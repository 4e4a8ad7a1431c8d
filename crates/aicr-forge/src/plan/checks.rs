//! The checks of a commit.

use crate::PostedCheck;
use crate::Write;
use aicr_render::text::one_line;
use aicr_render::{Check, Style};
use aicr_results::Status;
use std::collections::{BTreeSet, HashMap};

/// Checks belong to a commit, which two pull requests may share. So one that does not pass names its
/// pull request, and gives way only to a worse one from the `rivals` that are open on this commit. A
/// pending one names all that are under review, and passes only with the last of them.
pub(crate) fn checks(
    wanted: Vec<Check>,
    posted: &[PostedCheck],
    number: u64,
    rivals: &BTreeSet<u64>,
    style: &Style,
) -> Vec<Write> {
    let posted: HashMap<String, &PostedCheck> = posted
        .iter()
        .map(|check| (check.name.to_ascii_lowercase(), check))
        .collect();
    let writes = wanted.into_iter().filter_map(|mut check| {
        let old = posted
            .get(&check.identifier.as_str().to_ascii_lowercase())
            .copied();
        let named: BTreeSet<u64> = old
            .map(|old| &pulls_named_by(old) & rivals)
            .unwrap_or_default();
        let waits =
            old.is_some_and(|old| old.status.is_none()) && check.status <= Some(Status::Success);
        let mut names = if waits {
            named.clone()
        } else {
            BTreeSet::new()
        };
        names.extend((check.status != Some(Status::Success) && number > 0).then_some(number));
        if !names.is_empty() {
            if check.status == Some(Status::Success) {
                (check.status, check.summary) = (None, "still under review on this commit".into());
            }
            let names: Vec<String> = names.iter().map(u64::to_string).collect();
            let summary = format!("PR {}: {}", names.join(","), check.summary);
            check.summary = one_line(&summary, style.forge.check_summary_limit());
        }
        let stands = |old: &PostedCheck| {
            (old.status, &old.summary) == (check.status, &check.summary)
                || (old.status.is_some() && old.status >= check.status && !named.is_empty())
        };
        (!old.is_some_and(stands)).then(|| Write::Check {
            check,
            replaces: old.cloned(),
        })
    });
    writes.collect()
}

pub(crate) fn pulls_named_by(check: &PostedCheck) -> BTreeSet<u64> {
    let summary = check
        .summary
        .strip_prefix("PR ")
        .filter(|_| check.status != Some(Status::Success));
    let (numbers, _) = summary
        .and_then(|summary| summary.split_once(": "))
        .unwrap_or_default();
    numbers.split(',').flat_map(str::parse).collect()
}
