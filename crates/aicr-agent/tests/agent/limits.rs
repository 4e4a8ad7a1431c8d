//! Changes, criteria and costs that do not fit.

use std::collections::BTreeSet;
use std::sync::mpsc;

use aicr_agent::Budget;
use aicr_results::Status::{Error, Failure, Success};

use crate::*;

async fn large() -> Change {
    let (text, last) = (filler(150), filler(700) + "BAD");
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
    let (server, change) = (FakeModel::flagging("NOTHING"), large().await);
    let review = review(&change, &criteria(90), &small(&server)).await;
    assert_eq!(statuses(&review), [Success; 90]);
    let exchanges = server.take();
    assert!(
        exchanges
            .iter()
            .all(|exchange| exchange.request.bytes < 6_000 * 3)
    );
    let lines = exchanges
        .iter()
        .flat_map(|exchange| Prompt::read(&exchange.request).added);
    let seen: Vec<_> = lines
        .flat_map(|line| {
            line.criteria
                .into_iter()
                .map(move |id| (line.path.clone(), line.number, id))
        })
        .collect();
    assert_eq!(
        (seen.len(), seen.iter().collect::<BTreeSet<_>>().len()),
        (1_151 * 90, 1_151 * 90)
    );
}

#[tokio::test]
async fn a_server_that_cuts_prompts_gets_smaller_ones() {
    let server = FakeModel::start(|request| match request.bytes {
        ..14_000 => scripted(request, Some("BAD")),
        _ => Answer::AfterReading(4_096, Box::new(scripted(request, None))),
    });
    let (folder, model) = (tempfile::tempdir().unwrap(), server.model());
    let cache = Cache::new(folder.path());
    for expects_calls in [true, false] {
        let review =
            aicr_agent::review(&large().await, &criteria(1), &options(&model, Some(&cache))).await;
        assert_eq!(
            (places(&review), review.criteria[0].complete),
            (vec!["z.py:701".to_owned()], true)
        );
        assert_eq!(server.take().is_empty(), !expects_calls);
    }
}

#[tokio::test]
async fn a_context_too_small_for_anything_is_an_error() {
    let server = FakeModel::start(|_| Answer::error(400, "exceeds the available context size"));
    let review = review(&large().await, &criteria(1), &server.model()).await;
    assert!(
        review.criteria[0]
            .summary
            .contains("does not fit the model's context")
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
    assert!(
        review.criteria[0]
            .summary
            .starts_with("No verdict on data.json: line 1 is too long")
    );
    assert_eq!(review.coverage.reviewed, ["a.py", "b.rs"]);
}

#[tokio::test]
async fn the_budget_holds_and_finished_work_is_kept() {
    let server = judging(|prompt, request| match request.tool_results().len() {
        ..3 => Answer::tool("diff", json!({})),
        _ => Answer::json(prompt.answer(vec![])),
    });
    let (folder, model, change) = (tempfile::tempdir().unwrap(), small(&server), large().await);
    let (cache, mut runs) = (Cache::new(folder.path()), 0);
    let model_alone = connect(&ConnectorSpec {
        concurrency: Some(2),
        context_tokens: Some(6_000),
        ..server.spec("anthropic")
    });
    let parallel = aicr_agent::review(
        &change,
        &criteria(1),
        &Options {
            budget: Some(&Budget::new(30_000)),
            ..options(&model, None)
        },
    )
    .await;
    assert!(
        parallel.usage.total() <= 30_000
            && parallel.criteria[0]
                .summary
                .contains("over the budget of 30000 tokens")
    );
    loop {
        let budget = Budget::new(45_000);
        let review = aicr_agent::review(
            &change,
            &criteria(1),
            &Options {
                budget: Some(&budget),
                ..options(&model_alone, Some(&cache))
            },
        )
        .await;
        runs += 1;
        assert!(review.usage.total() <= 45_000 && runs < 10);
        if statuses(&review) == [Success] {
            break assert!(runs > 1);
        }
    }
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
    assert_eq!(
        (statuses(&review), server.take().len()),
        (vec![Error, Error], 1)
    );
    assert!(
        review.criteria[0]
            .summary
            .starts_with("No verdict: the model provider refused the key")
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
    let ((called, is_called), (hung_up, is_hung_up)) =
        (tokio::sync::oneshot::channel(), mpsc::channel());
    std::thread::spawn(move || {
        let mut connection = listener.accept().unwrap().0;
        connection.read_exact(&mut [0]).unwrap();
        called.send(()).unwrap();
        hung_up
            .send(connection.read_to_end(&mut vec![]).is_ok())
            .unwrap();
    });
    let (change, effective) = (adding(&[("a.py", "x")]).await, criteria(1));
    tokio::select! {
        _ = review(&change, &effective, &model) => panic!("the model never answers"),
        _ = is_called => {}
    }
    let wait = move || is_hung_up.recv_timeout(std::time::Duration::from_secs(30));
    assert_eq!(tokio::task::spawn_blocking(wait).await.unwrap(), Ok(true));
}
