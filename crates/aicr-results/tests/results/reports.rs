use aicr_results::{Overview, Report, Review, Risk, Status};
use serde_json::{Value, json};

use crate::{conclude, effective, finding, sha};

fn apply(commit: &str, results: Value, stored: Option<&Review>) -> Result<Review, String> {
    let report: Report =
        serde_json::from_value(json!({"commit_sha": sha(commit), "criteria_results": results}))
            .unwrap();
    report
        .apply(&effective(), &sha("a"), stored)
        .map_err(|refusal| refusal.to_string())
}

fn statuses(review: &Review) -> Vec<Status> {
    review.criteria.iter().map(|result| result.status).collect()
}

#[test]
fn a_report_overwrites_the_results_it_names() {
    let stored = |commit| {
        conclude(
            json!({"commit_sha": sha(commit), "risk": "low", "verdicts": {"1": {"findings": [finding(1, "x")]}, "2": {}}}),
        )
    };
    let results = json!([{"id": 1, "status": "error"}, {"id": 3, "status": "failure"}]);
    let current = apply("a", results.clone(), Some(&stored("a"))).unwrap();
    assert_eq!(statuses(&current), [Status::Error, Status::Success]);
    assert_eq!((current.findings.len(), current.risk), (0, Risk::Medium));
    assert_eq!(
        statuses(&apply("a", results, Some(&stored("b"))).unwrap()),
        [Status::Error, Status::Error]
    );

    let other = apply(
        "a",
        json!([{"id": 2, "status": "failure", "summary": "No."}]),
        Some(&stored("a")),
    )
    .unwrap();
    assert_eq!(
        (statuses(&other), other.findings.len(), other.risk),
        (vec![Status::Failure; 2], 1, Risk::Low)
    );
}

#[test]
fn a_report_is_for_the_head_and_its_criteria() {
    let refusal = apply("b", json!([]), None).unwrap_err();
    assert!(
        refusal.starts_with("commit_sha: is not the head")
            && refusal.ends_with("needs at least one result")
    );
    assert_eq!(
        apply("a", json!([{"id": 9, "status": "success"}]), None).unwrap_err(),
        "criteria_results[0].id: `9` is given twice, or is not a criterion of repository `acme/api`"
    );
}

#[test]
fn a_stale_overview_shows_no_risk() {
    let overview = Overview {
        commit_sha: sha("a"),
        content: String::new(),
        risk: Some(Risk::High),
    };
    assert_eq!(
        (overview.risk_at(&sha("a")), overview.risk_at(&sha("b"))),
        (Some(Risk::High), None)
    );
}

#[test]
fn a_report_leaves_a_confidential_overview_confidential() {
    let stored = conclude(
        json!({"commit_sha": sha("a"), "overview": "Internal.", "verdicts": {"1": {"confidential": true}, "2": {}}}),
    );
    let mut without_it = effective();
    without_it.criteria.remove(0);
    for (effective, id, flags) in [
        (effective(), 1, vec![true, false]),
        (without_it, 2, vec![true]),
    ] {
        let report: Report = serde_json::from_value(
            json!({"commit_sha": sha("a"), "criteria_results": [{"id": id, "status": "success"}]}),
        )
        .unwrap();
        let review = report.apply(&effective, &sha("a"), Some(&stored)).unwrap();
        assert_eq!(
            review
                .criteria
                .iter()
                .map(|result| result.confidential)
                .collect::<Vec<_>>(),
            flags
        );
        assert_eq!(
            (
                review.overview.clone(),
                review.without_confidential_text().overview
            ),
            ("Internal.".into(), String::new())
        );
    }
}
