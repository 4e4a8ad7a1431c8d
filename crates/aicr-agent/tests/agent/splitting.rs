//! Replies that are refused or cut off.

use aicr_results::Status::{Error, Failure, Success};

use crate::*;

#[tokio::test]
async fn a_refusal_costs_only_the_file_that_caused_it() {
    let server = FakeModel::start(|request| {
        if request.question().contains("exploit()") {
            Answer::Refusal
        } else {
            scripted(request, Some("BAD"))
        }
    });
    let files = [
        ("a.py", "fine"),
        ("b.c", "exploit()"),
        ("c.rs", "BAD"),
        ("d.py", "fine"),
    ];
    let effective = settings(json!({"criteria": [
        {"paths": ["*.py"]},
        {"paths": ["*.c", "*.py"]},
        {"paths": ["*.rs"]},
    ]}));
    let review = review(&adding(&files).await, &effective, &server.model()).await;

    assert_eq!(statuses(&review), [Success, Error, Failure]);
    assert_eq!(review.coverage.reviewed, ["a.py", "c.rs", "d.py"]);
    let summary = &review.criteria[1].summary;
    assert!(
        summary.starts_with("No verdict on b.c: the model declined"),
        "{summary}"
    );
}

#[tokio::test]
async fn a_reply_that_is_cut_off_is_asked_for_again_with_more_room() {
    let limit = |request: &Request| request.body["max_tokens"].as_u64().unwrap();
    let server = FakeModel::start(move |request| match limit(request) {
        ..100_000 => Answer::CutOff(String::new()),
        _ => scripted(request, None),
    });
    let change = adding(&[("a.py", "x")]).await;
    let review = review(&change, &criteria(1), &server.model()).await;

    assert_eq!(statuses(&review), [Success]);
    let limits: Vec<_> = server.take().iter().map(|it| limit(&it.request)).collect();
    assert_eq!(limits, [32_000, 64_000, 128_000]);
}

#[tokio::test]
async fn a_batch_whose_answer_never_fits_is_split() {
    let server = judging(|prompt, request| match prompt.files.len() {
        2.. => Answer::CutOff(String::new()),
        _ => scripted(request, Some("BAD")),
    });
    let change = adding(&[("a.py", "BAD"), ("b.py", "x"), ("c.py", "BAD")]).await;
    let review = review(&change, &criteria(1), &server.model()).await;

    assert_eq!(places(&review), ["a.py:1", "c.py:1"]);
    assert!(review.criteria[0].complete);
}

#[tokio::test]
async fn a_reply_that_fills_the_servers_own_limit_is_not_asked_for_again() {
    let server = FakeModel::start(|request| match request.body["max_tokens"].as_u64() {
        Some(..=8_192) => Answer::CutOff(String::new()),
        _ => Answer::error(400, "max_tokens may be at most 8192"),
    });
    let change = adding(&[("a.py", "x")]).await;
    let review = review(&change, &criteria(1), &server.model()).await;

    let summary = &review.criteria[0].summary;
    assert!(summary.contains("did not fit in 8192 tokens"), "{summary}");
    assert_eq!(server.take().len(), 2);
}
