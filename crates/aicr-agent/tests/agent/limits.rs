//! Changes, criteria and costs that do not fit.

use std::collections::BTreeSet;
use std::sync::mpsc;

use aicr_agent::Budget;
use aicr_results::Status::{Error, Failure, Success};

use crate::*;

/// It has 1,151 lines, and the last says `BAD`.
async fn large() -> Change {
    let text = filler(150);
    let last = filler(700) + "BAD";
    adding(&[
        ("a.py", &text),
        ("b.py", &text),
        ("c.py", &text),
        ("z.py", &last),
    ])
    .await
}

#[tokio::test]
async fn every_line_meets_every_criterion_exactly_once() {
    let server = FakeModel::flagging("NOTHING");
    let review = review(&large().await, &criteria(90), &small(&server)).await;
    assert_eq!(statuses(&review), [Success; 90]);

    let mut seen = BTreeSet::new();
    for exchange in server.take() {
        let bytes = exchange.request.bytes;
        assert!(bytes < 6_000 * 3, "{bytes} bytes do not fit the context");
        for line in Prompt::read(&exchange.request).added {
            for id in &line.criteria {
                let is_new = seen.insert((line.path.clone(), line.number, *id));
                assert!(is_new, "criterion {id} met {line:?} twice");
            }
        }
    }
    assert_eq!(seen.len(), 1_151 * 90);
}

#[tokio::test]
async fn a_server_that_cuts_prompts_gets_smaller_ones() {
    let server = FakeModel::start(|request| match request.bytes {
        ..14_000 => scripted(request, Some("BAD")),
        _ => Answer::AfterReading(4_096, Box::new(scripted(request, None))),
    });
    let folder = tempfile::tempdir().unwrap();
    let model = server.model();
    let cache = Cache::new(folder.path());
    let options = options(&model, Some(&cache));
    let count_calls_of_review = async || {
        let review = aicr_agent::review(&large().await, &criteria(1), &options).await;
        assert_eq!(places(&review), ["z.py:701"]);
        assert!(review.criteria[0].complete, "{:?}", review.criteria);
        server.take().len()
    };
    assert_ne!(count_calls_of_review().await, 0);
    assert_eq!(
        count_calls_of_review().await,
        0,
        "the smaller context is remembered"
    );
}

#[tokio::test]
async fn a_context_too_small_for_anything_is_an_error() {
    let server = FakeModel::start(|_| Answer::error(400, "exceeds the available context size"));
    let review = review(&large().await, &criteria(1), &server.model()).await;
    assert_contains(
        &review.criteria[0].summary,
        "does not fit the model's context",
    );
}

#[tokio::test]
async fn an_enormous_line_is_an_error_for_the_criteria_that_cover_it() {
    let server = FakeModel::flagging("BAD");
    let change = adding(&[
        ("data.json", &"x".repeat(17 << 20)),
        ("a.py", "BAD"),
        ("b.rs", "fine"),
    ])
    .await;
    let effective =
        settings(json!({"criteria": [{"paths": ["*.json", "*.rs"]}, {"paths": ["*.rs"]}, {}]}));
    let review = review(&change, &effective, &server.model()).await;
    assert_eq!(statuses(&review), [Error, Success, Failure]);
    assert_starts_with(
        &review.criteria[0].summary,
        "No verdict on data.json: line 1 is too long",
    );
    assert_eq!(review.coverage.reviewed, ["a.py", "b.rs"]);
}

/// Looks three things up in each conversation, and finds nothing.
fn inquisitive() -> FakeModel {
    judging(|prompt, request| match request.tool_results().len() {
        ..3 => Answer::tool("diff", json!({})),
        _ => Answer::json(prompt.answer(vec![])),
    })
}

/// Reviews a large change, and checks that this takes at most `tokens`.
async fn review_within(tokens: u64, options: Options<'_>) -> Review {
    let budget = Budget::new(tokens);
    let options = Options {
        budget: Some(&budget),
        ..options
    };
    let review = aicr_agent::review(&large().await, &criteria(1), &options).await;
    assert!(
        review.usage.total() <= tokens,
        "{:?} is over {tokens}",
        review.usage
    );
    review
}

#[tokio::test]
async fn the_budget_holds_for_calls_side_by_side() {
    let server = inquisitive();
    let review = review_within(30_000, options(&small(&server), None)).await;
    assert_contains(
        &review.criteria[0].summary,
        "over the budget of 30000 tokens",
    );
}

#[tokio::test]
async fn work_that_was_finished_within_the_budget_is_kept() {
    let server = inquisitive();
    let model = connect(&ConnectorSpec {
        concurrency: Some(2),
        context_tokens: Some(6_000),
        ..server.spec("anthropic")
    });
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path());
    for run in 1..10 {
        let review = review_within(45_000, options(&model, Some(&cache))).await;
        if statuses(&review) == [Success] {
            assert!(run > 1, "one budget was enough, so nothing had to be kept");
            return;
        }
    }
    panic!("nine runs did not finish the review");
}

#[tokio::test]
async fn a_bad_key_stops_the_review_at_once() {
    let server = FakeModel::start(|_| Answer::error(401, "invalid key"));
    let model = connect(&ConnectorSpec {
        concurrency: Some(1),
        context_tokens: Some(6_000),
        ..server.spec("anthropic")
    });
    let review = review(&large().await, &criteria(2), &model).await;
    assert_eq!(statuses(&review), [Error, Error]);
    assert_eq!(server.take().len(), 1);
    assert_starts_with(
        &review.criteria[0].summary,
        "No verdict: the model provider refused the key",
    );
}

#[tokio::test]
async fn cancelling_hangs_up_on_calls_in_flight() {
    use std::io::Read;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    let model = connect(&ConnectorSpec {
        model: "anthropic/test".into(),
        base_url,
        ..ConnectorSpec::default()
    });
    let (called, is_called) = tokio::sync::oneshot::channel();
    let (hung_up, is_hung_up) = mpsc::channel();
    std::thread::spawn(move || {
        let mut connection = listener.accept().unwrap().0;
        connection.read_exact(&mut [0]).unwrap();
        called.send(()).unwrap();
        hung_up
            .send(connection.read_to_end(&mut vec![]).is_ok())
            .unwrap();
    });
    let change = adding(&[("a.py", "x")]).await;
    let effective = criteria(1);
    tokio::select! {
        _ = review(&change, &effective, &model) => panic!("the model never answers"),
        _ = is_called => {}
    }
    let wait = move || is_hung_up.recv_timeout(std::time::Duration::from_secs(30));
    assert_eq!(tokio::task::spawn_blocking(wait).await.unwrap(), Ok(true));
}
