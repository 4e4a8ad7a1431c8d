//! What becomes of a model's answers, good and bad.

use aicr_results::Risk;
use aicr_results::Status::{Error, Failure, Success};

use crate::*;

fn remark(line: i64, quote: &str) -> Value {
    json!({"criterion": 1, "path": "a.py", "line": line, "quote": quote, "message": "Wrong.", "severity": "high"})
}

async fn review_with(text: &str, findings: Vec<Value>) -> Review {
    let server = judging(move |prompt, _| Answer::json(prompt.answer(findings.clone())));
    review(
        &adding(&[("a.py", text)]).await,
        &criteria(2),
        &server.model(),
    )
    .await
}

#[tokio::test]
async fn a_small_clean_change_takes_one_call() {
    let server = FakeModel::flagging("BAD");
    let review = review(
        &adding(&[("a.py", "x"), ("b.py", "y")]).await,
        &criteria(10),
        &server.model(),
    )
    .await;
    let exchanges = server.take();
    assert_eq!(
        (statuses(&review), review.risk, exchanges.len()),
        (vec![Success; 10], Risk::Low, 1)
    );
    assert_eq!(review.usage.input_tokens, exchanges[0].billed.input);
    assert!(
        review
            .criteria
            .iter()
            .all(|result| result.usage.total() > 0)
            && !review.overview.is_empty()
    );
}

#[tokio::test]
async fn the_quote_decides_the_line() {
    let findings = vec![
        remark(90, "two( 2 )"),
        remark(1, "+3 three\n+5 five"),
        remark(0, ""),
    ];
    assert_eq!(
        places(&review_with("one\n  two(2)\nthree\n\nfive", findings).await),
        ["a.py", "a.py:2", "a.py:3-5"]
    );
}

#[tokio::test]
async fn twenty_equal_faults_are_twenty_findings() {
    let review = review_with(&"bad()\nok()\n".repeat(20), vec![remark(99, "bad()"); 20]).await;
    assert!(
        review
            .findings
            .iter()
            .map(|finding| finding.lines.start())
            .eq((1..40).step_by(2))
    );
}

#[tokio::test]
async fn a_removed_line_can_be_the_place() {
    let repo = TestRepo::with_base(&[("a.py", "first\ncheck()\nlast\n")]);
    repo.commit(&[("a.py", "first\nlast\n")]);
    let server = judging(|prompt, _| Answer::json(prompt.answer(vec![remark(-2, "check()")])));
    assert_eq!(
        places(&review(&change_of(&repo).await, &criteria(1), &server.model()).await),
        ["a.py:2 (removed)"]
    );
}

#[tokio::test]
async fn a_replacement_is_kept_only_for_whole_lines() {
    let fix = |line, quote| {
        let mut finding = remark(line, quote);
        finding["replacement"] = json!("fixed()\n");
        finding
    };
    let review = review_with(
        "a = bad()\nb = bad()",
        vec![fix(1, "a = bad()"), fix(2, "bad()")],
    )
    .await;
    assert_eq!(
        review
            .findings
            .iter()
            .map(|finding| finding.replacement.as_deref())
            .collect::<Vec<_>>(),
        [Some("fixed()"), None]
    );
}

#[tokio::test]
async fn a_quote_that_is_not_there_goes_back_to_the_model() {
    let server = judging(|prompt, request| {
        let was_told = request
            .turns
            .last()
            .unwrap()
            .text()
            .contains("has no lines \"invented\"");
        Answer::json(prompt.answer(vec![remark(1, if was_told { "real" } else { "invented" })]))
    });
    assert_eq!(
        places(
            &review(
                &adding(&[("a.py", "real")]).await,
                &criteria(1),
                &server.model()
            )
            .await
        ),
        ["a.py:1"]
    );
    assert_eq!(
        statuses(&review_with("real", vec![remark(1, "invented")]).await),
        [Error, Success]
    );
}

#[tokio::test]
async fn a_bad_answer_is_an_error_for_the_criteria_concerned() {
    let with = |verdicts: Value| json!({"verdicts": verdicts, "risk": "low", "findings": null});
    let good = with(json!({"1": "pass", "2": "PASS"}));
    let mut mistyped = good.clone();
    mistyped["findings"] =
        json!([{"criterion": 9, "path": "a.py", "quote": "x", "message": "Wrong."}]);
    let cases = [
        (
            Answer::Text(format!("Sure {{ok}}:\n```json\n{good}\n```\nDone.")),
            [Success, Success],
            1,
        ),
        (
            Answer::Text(format!("<think>{}</think>{good}", with(json!({})))),
            [Success, Success],
            1,
        ),
        (
            Answer::json(with(json!({"1": "pass", "2": "pass", "9": "fail"}))),
            [Success, Success],
            1,
        ),
        (
            Answer::json(with(json!({"1": "pass", "2": "unknown: no access"}))),
            [Success, Error],
            1,
        ),
        (
            Answer::json(with(json!({"1": "pass"}))),
            [Success, Error],
            3,
        ),
        (
            Answer::json(with(json!({"1": "fail", "2": "pass"}))),
            [Error, Success],
            3,
        ),
        (Answer::json(mistyped), [Error, Error], 3),
        (
            Answer::Text(format!("{good} or {}", with(json!({"1": "fail"})))),
            [Error, Error],
            3,
        ),
        (
            Answer::Text(good.to_string().replace('}', "")),
            [Error, Error],
            3,
        ),
        (Answer::Text("Looks good to me!".into()), [Error, Error], 3),
        (Answer::Text(String::new()), [Error, Error], 3),
        (Answer::CutOff(good.to_string()), [Error, Error], 3),
        (Answer::Refusal, [Error, Error], 1),
        (Answer::tool("diff", json!({})), [Error, Error], 15),
    ];
    for (answer, expected, calls) in cases {
        let label = format!("{answer:?}");
        let server = FakeModel::start(move |_| answer.clone());
        let review = review(
            &adding(&[("a.py", "x")]).await,
            &criteria(2),
            &server.model(),
        )
        .await;
        assert_eq!(
            (statuses(&review), server.take().len()),
            (expected.to_vec(), calls),
            "{label}"
        );
        assert_eq!(review.risk == Risk::Low, expected == [Success, Success]);
    }
}

#[tokio::test]
async fn only_confirmed_findings_count() {
    type Verifier = fn(&Prompt) -> Answer;
    let cases: [(Verifier, _, &[&str]); 3] = [
        (
            |prompt| prompt.rule(|claim| claim.line.number == 2),
            Failure,
            &["a.py:2"],
        ),
        (|prompt| prompt.rule(|_| false), Success, &[]),
        (|_| Answer::Text("Hmm.".into()), Error, &[]),
    ];
    for (verify, status, expected) in cases {
        let server = FakeModel::start(move |request| match Prompt::read(request) {
            prompt if prompt.is_verifying => verify(&prompt),
            _ => scripted(request, Some("BAD")),
        });
        let review = review(
            &adding(&[("a.py", "BAD 1\nBAD 2")]).await,
            &criteria(1),
            &server.model(),
        )
        .await;
        assert_eq!(statuses(&review), [status]);
        assert_eq!(places(&review), expected);
    }
}

#[tokio::test]
async fn labels_come_only_from_the_callers_list() {
    let server = judging(|prompt, _| {
        let mut answer = prompt.answer(vec![]);
        answer["labels"] = json!(["bug", "invented"]);
        Answer::json(answer)
    });
    let mut change = adding(&[("a.py", "x")]).await;
    change.labels = vec!["Bug".into(), "docs".into()];
    assert_eq!(
        review(&change, &criteria(1), &server.model())
            .await
            .suggested_labels,
        ["Bug"]
    );
    assert!(
        server.take()[0]
            .request
            .question()
            .contains(r#"["Bug","docs"]"#)
    );
}

#[tokio::test]
async fn a_draft_in_the_models_thinking_is_no_verdict() {
    let pass = json!({"verdicts": {"1": "pass"}, "risk": "low"});
    let fail = json!({"verdicts": {"1": "fail"}, "findings": [remark(1, "x")], "risk": "low"});
    let mut quoting = fail.clone();
    quoting["overview"] = json!("It parses <think> tags.");
    let cases = [
        (format!("{pass}</think>"), Error),
        (format!("Draft: {pass} But no.</think>\nIt fails."), Error),
        (format!("<think>{pass}"), Error),
        (format!("Let me see. <THINKING>{pass}"), Error),
        (format!("<think>a</think><think>{pass}"), Error),
        (format!("<think>{pass}</think>{{\"verdicts\": "), Error),
        (format!("<think type=\"x\">{pass}"), Error),
        (format!("Here is my thought process: {pass}"), Error),
        (format!("[THINK]{pass}[/THINK]"), Error),
        (format!("<|channel|>analysis<|message|>{pass}"), Error),
        (format!("{pass}</think>{fail}"), Failure),
        (format!("◁think▷{pass}◁/think▷{fail}"), Failure),
        (quoting.to_string(), Failure),
        (format!("{fail}</think>{pass}"), Success),
    ];
    for (reply, expected) in cases {
        let answer = Answer::Text(reply.clone());
        let server = judging(move |_, _| answer.clone());
        let change = adding(&[("a.py", "x")]).await;
        let review = review(&change, &criteria(1), &server.model()).await;
        assert_eq!(statuses(&review), [expected], "{reply}");
    }
}

#[tokio::test]
async fn a_repair_cannot_take_a_violation_back() {
    let cases = [
        (vec![remark(1, "invented")], Error),
        (vec![remark(1, "real"), remark(2, "invented")], Failure),
    ];
    for (first_findings, expected) in cases {
        let server = judging(move |prompt, request| match request.turns.len() {
            1 => Answer::json(prompt.answer(first_findings.clone())),
            _ => Answer::json(prompt.answer(vec![])),
        });
        let change = adding(&[("a.py", "real")]).await;
        let review = review(&change, &criteria(1), &server.model()).await;
        assert_eq!(statuses(&review), [expected]);
    }
}

#[tokio::test]
async fn no_replacement_is_offered_for_or_with_bytes_that_were_not_decoded() {
    for (line, fix) in [
        ("bad() # caf\u{fffd}", "good()"),
        ("bad()", "good() # \u{fffd}"),
    ] {
        let mut finding = remark(1, line);
        finding["replacement"] = json!(fix);
        let review = review_with(line, vec![finding]).await;
        assert_eq!(review.findings[0].replacement, None);
    }
}

#[tokio::test]
async fn the_conclusion_judges_every_criterion_though_no_batch_asked() {
    let server = judging(|prompt, request| {
        let lacks_a_test = prompt.is_concluding && !request.question().contains("tests/");
        let findings = lacks_a_test.then(|| remark(0, ""));
        Answer::json(prompt.answer(findings.into_iter().collect()))
    });
    let text = filler(90);
    for (other, expected) in [("b.py", Failure), ("tests/b.py", Success)] {
        let change = adding(&[("a.py", &text), (other, &text)]).await;
        let review = review(&change, &criteria(1), &small(&server)).await;
        assert_eq!(statuses(&review), [expected]);
    }
}

#[tokio::test]
async fn a_cross_check_is_settled_by_the_conclusion() {
    let server = judging(|prompt, _| {
        let settled = prompt.claims.iter().map(|claim| claim.line.finding(1));
        let mut answer = prompt.answer(settled.collect());
        let routes = prompt.added.iter().filter(|line| line.text == "route");
        answer["cross_checks"] = routes.map(|line| line.finding(1)).collect();
        Answer::json(answer)
    });
    let text = filler(90);
    let change = adding(&[("a.py", &text), ("b.py", &format!("{text}route"))]).await;
    let review = review(&change, &criteria(1), &small(&server)).await;
    assert_eq!(places(&review), ["b.py:91"]);
}

#[tokio::test]
async fn a_violation_in_a_reply_that_cannot_be_read_is_not_mended_into_a_pass() {
    let pass = json!({"verdicts": {"1": "pass"}, "risk": "low"});
    let replies = [
        r#"{"verdicts": {"1": "fail"}, "findings": [{"line": "12"}]}"#.to_owned(),
        r#"{"verdicts": {"1": "fail"}, "findings": [{"quote": "a "b""}]}"#.to_owned(),
        r#"{"verdicts": {"1": "fail"}, "verdicts": {"1": "pass"}, "risk": "low"}"#.to_owned(),
        r#"{"verdicts": {"1": "Failed"}, "risk": "low"}"#.to_owned(),
        format!(r#"{pass} No: {{"verdicts": {{"1": "fail"}}, "overview": "a "b""}}"#),
    ];
    for reply in replies {
        let first = Answer::Text(reply.clone());
        let server = judging(move |prompt, request| match request.turns.len() {
            1 => first.clone(),
            _ => Answer::json(prompt.answer(vec![])),
        });
        let change = adding(&[("a.py", "x")]).await;
        let review = review(&change, &criteria(1), &server.model()).await;
        assert_eq!(statuses(&review), [Error], "{reply}");
    }
}

#[tokio::test]
async fn a_finding_with_no_place_outlasts_the_refutation_of_another() {
    let server = FakeModel::start(|request| {
        let prompt = Prompt::read(request);
        if prompt.is_verifying {
            return prompt.rule(|_| false);
        }
        let mut findings = vec![remark(1, "real")];
        findings.extend((request.turns.len() == 1).then(|| remark(2, "invented")));
        Answer::json(prompt.answer(findings))
    });
    let change = adding(&[("a.py", "real")]).await;
    let review = review(&change, &criteria(1), &server.model()).await;
    assert_eq!(statuses(&review), [Error]);
}

#[tokio::test]
async fn a_pass_does_not_outlast_a_conversation_that_broke_off() {
    let server = FakeModel::start(|request| match request.turns.len() {
        1 => Answer::json(json!({"verdicts": {"1": "pass"}})),
        _ => Answer::Refusal,
    });
    let change = adding(&[("a.py", "x")]).await;
    let review = review(&change, &criteria(1), &server.model()).await;
    assert_eq!(statuses(&review), [Error]);
}
