//! How severe a finding is, and where else it shows.

use aicr_results::Severity;

use crate::*;

async fn severity_when_the_verifier_says(ruling: &'static str) -> Severity {
    let server = FakeModel::start(move |request| match Prompt::read(request) {
        prompt if prompt.is_verifying => Answer::json(json!({"findings": {"1": ruling}})),
        _ => scripted(request, Some("BAD")),
    });
    let change = adding(&[("a.py", "BAD")]).await;
    let review = review(&change, &criteria(1), &server.model()).await;
    assert_eq!(statuses(&review), [Status::Failure], "after {ruling:?}");
    review.findings[0].severity
}

#[tokio::test]
async fn the_verifier_can_rate_a_finding_lower_and_not_higher() {
    for (ruling, expected) in [
        ("confirmed: remote wrong new", Severity::Low),
        ("Confirmed: usual, grave, old.", Severity::Low),
        ("confirmed: usual grave new", Severity::Medium),
        ("confirmed: it is not old or slight", Severity::Medium),
        ("confirmed", Severity::Medium),
    ] {
        let severity = severity_when_the_verifier_says(ruling).await;
        assert_eq!(severity, expected, "after {ruling:?}");
    }
}

#[tokio::test]
async fn one_cause_is_one_finding_that_names_its_other_real_places() {
    let server = judging(|prompt, _| {
        let mut finding = prompt.added[0].finding(1);
        finding["also"] = json!([
            {"path": "b.py", "line": 9, "quote": "use(limit)"},
            {"path": "b.py", "line": 1, "quote": "invented()"},
            {"path": "a.py", "line": 1, "quote": "limit = 0"},
        ]);
        Answer::json(prompt.answer(vec![finding]))
    });
    let change = adding(&[("a.py", "limit = 0"), ("b.py", "start()\nuse(limit)")]).await;
    let review = review(&change, &criteria(1), &server.model()).await;

    assert_eq!(places(&review), ["a.py:1"]);
    let message = review.findings[0].message.to_string();
    assert_eq!(message, "This line is flagged. Also at `b.py:2`.");
}
