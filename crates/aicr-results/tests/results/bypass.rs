use aicr_results::{Bypass, BypassRefused, Review, Status};
use serde_json::{Value, json};

use crate::{conclude, finding, id};

fn by(login: &str) -> Bypass {
    Bypass {
        by: login.parse().unwrap(),
        reason: "hotfix".parse().unwrap(),
        at: 1,
    }
}

fn review(verdict: Value) -> Review {
    conclude(json!({"verdicts": {"1": verdict, "2": {}}}))
}

fn carries(before: Value, after: Value) -> bool {
    let (mut before, mut after) = (review(before), review(after));
    before.bypass(id(1), by("lead"), "author").unwrap();
    after.carry_bypasses_from(&before);
    after.criteria[0].bypass.is_some()
}

#[test]
fn a_bypass_keeps_the_status_and_passes_the_check() {
    let mut review = review(json!({"findings": [finding(1, "x")]}));
    assert_eq!(review.outcome(), Some(Status::Failure));
    review.bypass(id(1), by("lead"), "author").unwrap();
    assert_eq!(
        (review.criteria[0].status, review.outcome()),
        (Status::Failure, Some(Status::Success))
    );
}

#[test]
fn refusals_name_their_cause() {
    let mut errored = conclude(json!({}));
    assert_eq!(
        errored.bypass(id(1), by("Author"), "author"),
        Err(BypassRefused::ByAuthor)
    );
    assert_eq!(
        errored.bypass(id(2), by("lead"), "author"),
        Err(BypassRefused::NotBypassable)
    );
    assert_eq!(
        errored.bypass(id(3), by("lead"), "author"),
        Err(BypassRefused::NoSuchCheck(id(3)))
    );
    assert_eq!(
        review(json!({})).bypass(id(1), by("lead"), "author"),
        Err(BypassRefused::AlreadyPasses)
    );
}

#[test]
fn a_bypassed_error_does_not_cover_a_later_commit_that_is_unread() {
    let unread = review(json!({"gaps": [{"cause": "over budget"}]}));
    let (mut before, mut after) = (unread.clone(), unread);
    before.bypass(id(1), by("lead"), "author").unwrap();
    after.commit_sha = "b".repeat(40).parse().ok();
    after.carry_bypasses_from(&before);
    assert_eq!(after.criteria[0].bypass, None);
}

#[test]
fn a_bypass_carries_over_while_nothing_new_appears() {
    let found = |findings: &[Value]| json!({"findings": findings});
    let two = found(&[finding(1, "x"), finding(2, "y")]);
    let unread = json!({"gaps": [{"cause": "too big"}]});
    assert!(carries(two.clone(), found(&[finding(7, "y")])));
    assert!(carries(unread.clone(), unread.clone()));
    assert!(!carries(two.clone(), found(&[finding(1, "z")])));
    assert!(!carries(
        two.clone(),
        found(&[finding(1, "x"), finding(2, "x")])
    ));
    assert!(!carries(two.clone(), json!({})));
    assert!(!carries(two.clone(), unread.clone()));
    assert!(!carries(unread, two));
}
