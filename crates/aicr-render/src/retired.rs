//! The check of a criterion that no longer has it.

use aicr_results::{CheckIdentifier, Effective, Status};

use crate::check::{Check, When};

/// It passes and says why, so that it blocks no pull request for ever.
pub(crate) fn retired_check(name: &CheckIdentifier, effective: &Effective) -> Check {
    let mut criteria = effective.criteria.iter();
    let text = match criteria.find(|it| Some(it.id.get()) == name.criterion_id()) {
        Some(it) if it.enabled => format!("Renamed: this check is now {}", it.check_identifier()),
        Some(_) => "Not judged: this criterion was switched off".to_owned(),
        None => "Not judged: this criterion was deleted".to_owned(),
    };
    let mut check = Check::plain(name.clone(), Some(Status::Success), &text);
    check.when = When::IfPresent;
    check
}
