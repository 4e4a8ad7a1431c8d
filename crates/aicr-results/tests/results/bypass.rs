//! Bypasses on a review alone. Those on a record are tested with the view.

use aicr_results::{BypassRefused, Status};
use serde_json::{Value, json};

use crate::{by, clean, conclude, finding, found, id, review_of, unread};

/// Whether a bypass of `before` on commit `a` carries over to `after` on `commit`.
fn carries(before: Value, commit: &str, after: Value) -> bool {
    let mut before = review_of("a", before);
    let mut after = review_of(commit, after);
    before.bypass(id(1), by("lead"), "author").unwrap();
    after.carry_bypasses_from(&before);
    after.criteria[0].bypass.is_some()
}

#[test]
fn a_bypass_keeps_the_status_and_passes_the_check() {
    let mut review = review_of("a", found(&[finding(1, "x")]));
    assert_eq!(review.outcome(), Some(Status::Failure));
    review.bypass(id(1), by("lead"), "author").unwrap();
    assert_eq!(review.criteria[0].status, Status::Failure);
    assert_eq!(review.outcome(), Some(Status::Success));
    assert_eq!(review.bypasses()[0].criterion_id(), id(1));
}

#[test]
fn refusals_name_their_cause() {
    let mut errored = conclude(json!({}));
    let mut refusal = |criterion, login| errored.bypass(id(criterion), by(login), "author");
    assert_eq!(refusal(1, "Author"), Err(BypassRefused::ByAuthor));
    assert_eq!(refusal(2, "lead"), Err(BypassRefused::NotBypassable));
    assert_eq!(refusal(3, "lead"), Err(BypassRefused::NoSuchCheck(id(3))));
    assert_eq!(
        review_of("a", clean()).bypass(id(1), by("lead"), "author"),
        Err(BypassRefused::AlreadyPasses)
    );
}

#[test]
fn a_bypassed_error_covers_its_own_commit_and_no_later_one() {
    assert!(carries(unread(), "a", unread()));
    assert!(!carries(unread(), "b", unread()));
}

#[test]
fn a_bypass_carries_over_while_nothing_new_appears() {
    let two = || found(&[finding(1, "x"), finding(2, "y")]);
    let twice = found(&[finding(1, "x"), finding(2, "x")]);
    assert!(carries(two(), "b", found(&[finding(7, "y")])));
    assert!(!carries(two(), "a", found(&[finding(1, "z")])));
    assert!(!carries(two(), "a", twice));
    assert!(!carries(two(), "a", clean()));
    assert!(!carries(two(), "a", unread()));
    assert!(!carries(unread(), "a", two()));
}
