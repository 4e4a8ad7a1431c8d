//! A report on a review alone. Those on a record are tested with the view.

use aicr_results::{Effective, Report, Review, Risk, Status};
use serde_json::{Value, json};

use crate::{by, effective, finding, found, id, review_of, sha, statuses};

pub fn report(commit: &str, results: Value) -> Report {
    let report = json!({"commit_sha": sha(commit), "criteria_results": results});
    serde_json::from_value(report).unwrap()
}

fn apply(results: Value, effective: &Effective, stored: &Review) -> Review {
    let applied = report("a", results).apply(effective, &sha("a"), Some(stored));
    applied.unwrap()
}

fn failing(commit: &str) -> Review {
    review_of(commit, found(&[finding(1, "x")]))
}

#[test]
fn a_report_overwrites_the_results_it_names_and_leaves_the_findings() {
    let results = json!([{"id": 1, "status": "error"}, {"id": 3, "status": "failure"}]);
    let review = apply(results, &effective(), &failing("a"));
    assert_eq!(statuses(&review), [Status::Error, Status::Success]);
    assert_eq!(review.findings.len(), 1);
    assert_eq!(review.risk, Risk::Medium);

    let results = json!([{"id": 2, "status": "failure", "summary": "No,\nnever."}]);
    let review = apply(results, &effective(), &failing("a"));
    assert_eq!(statuses(&review), [Status::Failure, Status::Failure]);
    assert_eq!(review.criteria[1].summary, "No, never.");
    assert_eq!(review.risk, Risk::Low);
}

#[test]
fn results_of_another_commit_are_not_built_on() {
    let results = json!([{"id": 1, "status": "failure"}]);
    let review = apply(results, &effective(), &failing("b"));
    assert_eq!(statuses(&review), [Status::Failure, Status::Error]);
    assert_eq!(review.findings, []);
}

#[test]
fn a_bypass_stays_for_as_long_as_there_is_something_to_bypass() {
    let mut stored = failing("a");
    stored.bypass(id(1), by("lead"), "author").unwrap();
    let bypass_after = |status| {
        let review = apply(json!([{"id": 1, "status": status}]), &effective(), &stored);
        review.criteria[0].bypass.clone()
    };
    assert_eq!(bypass_after("failure"), Some(by("lead")));
    assert_eq!(bypass_after("success"), None);
}

#[test]
fn a_report_is_for_the_head_and_its_criteria() {
    let refusal = |report: Report| {
        let refusal = report.apply(&effective(), &sha("a"), None).unwrap_err();
        refusal.to_string()
    };
    assert_eq!(
        refusal(report("b", json!([]))),
        format!(
            "commit_sha: is not the head, which is `{}`\n\
             criteria_results: needs at least one result",
            sha("a")
        )
    );
    assert_eq!(
        refusal(report("a", json!([{"id": 9, "status": "success"}]))),
        "criteria_results[0].id: `9` is given twice, or is not a criterion of repository `acme/api`"
    );
}

#[test]
fn a_report_leaves_a_confidential_overview_confidential() {
    let verdict = json!({"findings": [finding(1, "x")], "confidential": true});
    let stored = review_of("a", verdict);
    let flags = |review: &Review| Vec::from_iter(review.criteria.iter().map(|it| it.confidential));
    let passed = |id| json!([{"id": id, "status": "success"}]);

    let kept = apply(passed(1), &effective(), &stored);
    assert_eq!(flags(&kept), [true, false]);

    let mut without_it = effective();
    without_it.criteria.remove(0);
    let dropped = apply(passed(2), &without_it, &stored);
    assert_eq!(flags(&dropped), [true]);
    assert_eq!(dropped.findings, []);

    for review in [kept, dropped] {
        assert_eq!(review.for_readers(false).overview, "Of a.");
        assert_eq!(review.for_readers(true).overview, "");
    }
}
