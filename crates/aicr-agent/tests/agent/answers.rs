//! What becomes of a model's answers, good and bad.

use aicr_results::Risk;
use aicr_results::Status::{Error, Failure, Success};

use crate::*;

fn finding_at(line: i64, quote: &str) -> Value {
    json!({
        "criterion": 1,
        "path": "a.py",
        "line": line,
        "quote": quote,
        "message": "Wrong.",
        "consequence": "grave",
    })
}

async fn review_with(text: &str, findings: Vec<Value>) -> Review {
    let server = judging(move |prompt, _| Answer::json(prompt.answer(findings.clone())));
    let change = adding(&[("a.py", text)]).await;
    review(&change, &criteria(2), &server.model()).await
}

#[tokio::test]
async fn a_small_clean_change_takes_one_call() {
    let server = FakeModel::flagging("BAD");
    let change = adding(&[("a.py", "x"), ("b.py", "y")]).await;
    let review = review(&change, &criteria(10), &server.model()).await;

    assert_eq!(statuses(&review), [Success; 10]);
    assert_eq!(review.risk, Risk::Low);
    assert_ne!(review.overview, "");
    let exchanges = server.take();
    assert_eq!(exchanges.len(), 1);
    assert_eq!(review.usage.input_tokens, exchanges[0].billed.input);
    for result in &review.criteria {
        assert!(
            result.usage.total() > 0,
            "nothing was charged to {result:?}"
        );
    }
}

#[tokio::test]
async fn the_quote_decides_the_line() {
    let findings = vec![
        finding_at(90, "two( 2 )"),
        finding_at(1, "+3 three\n+5 five"),
        finding_at(0, ""),
    ];
    assert_eq!(
        places(&review_with("one\n  two(2)\nthree\n\nfive", findings).await),
        ["a.py", "a.py:2", "a.py:3-5"]
    );
}

#[tokio::test]
async fn twenty_equal_faults_are_twenty_findings() {
    let review = review_with(
        &"bad()\nok()\n".repeat(20),
        vec![finding_at(99, "bad()"); 20],
    )
    .await;
    let expected: Vec<_> = (1..40)
        .step_by(2)
        .map(|line| format!("a.py:{line}"))
        .collect();
    assert_eq!(places(&review), expected);
}

#[tokio::test]
async fn a_removed_line_can_be_the_place() {
    let repo = TestRepo::with_base(&[("a.py", "first\ncheck()\nlast\n")]);
    repo.commit(&[("a.py", "first\nlast\n")]);
    let server = judging(|prompt, _| Answer::json(prompt.answer(vec![finding_at(-2, "check()")])));
    let review = review(&change_of(&repo).await, &criteria(1), &server.model()).await;
    assert_eq!(places(&review), ["a.py:2 (removed)"]);
}

#[tokio::test]
async fn a_replacement_is_kept_only_for_whole_lines() {
    let fix = |line, quote| {
        let mut finding = finding_at(line, quote);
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
        let last_message = request.turns.last().unwrap().text();
        let was_told = last_message.contains("has no lines \"invented\"");
        let quote = if was_told { "real" } else { "invented" };
        Answer::json(prompt.answer(vec![finding_at(1, quote)]))
    });
    let change = adding(&[("a.py", "real")]).await;
    let mended = review(&change, &criteria(1), &server.model()).await;
    assert_eq!(places(&mended), ["a.py:1"]);

    let never_mended = review_with("real", vec![finding_at(1, "invented")]).await;
    assert_eq!(statuses(&never_mended), [Error, Success]);
}

fn with_verdicts(verdicts: Value) -> Value {
    json!({"verdicts": verdicts, "risk": "low", "findings": null})
}

fn passing_both() -> Value {
    with_verdicts(json!({"1": "pass", "2": "PASS"}))
}

/// What comes of a review under two criteria.
#[derive(Clone, Copy)]
struct Expected {
    statuses: [Status; 2],
    calls: usize,
}

/// The model gives this answer, however often it is asked.
async fn check_answer(answer: Answer, expected: Expected) {
    let label = format!("{answer:?}");
    let server = FakeModel::start(move |_| answer.clone());
    let change = adding(&[("a.py", "x")]).await;
    let review = review(&change, &criteria(2), &server.model()).await;

    assert_eq!(statuses(&review), expected.statuses, "{label}");
    assert_eq!(server.take().len(), expected.calls, "calls for {label}");
    if expected.statuses == [Success, Success] {
        assert_eq!(review.risk, Risk::Low, "{label}");
    } else {
        assert_ne!(review.risk, Risk::Low, "{label}");
    }
}

#[tokio::test]
async fn prose_thinking_and_extra_verdicts_around_an_answer_do_no_harm() {
    let good = passing_both();
    let draft = with_verdicts(json!({}));
    let answers = [
        Answer::Text(format!("Sure {{ok}}:\n```json\n{good}\n```\nDone.")),
        Answer::Text(format!("<think>{draft}</think>{good}")),
        Answer::json(with_verdicts(
            json!({"1": "pass", "2": "pass", "9": "fail"}),
        )),
    ];
    let expected = Expected {
        statuses: [Success, Success],
        calls: 1,
    };
    for answer in answers {
        check_answer(answer, expected).await;
    }
}

#[tokio::test]
async fn a_bad_verdict_is_an_error_for_its_criterion_alone() {
    let unknown = with_verdicts(json!({"1": "pass", "2": "unknown: no access"}));
    let expected = Expected {
        statuses: [Success, Error],
        calls: 1,
    };
    check_answer(Answer::json(unknown), expected).await;

    let missing = with_verdicts(json!({"1": "pass"}));
    let expected = Expected {
        statuses: [Success, Error],
        calls: 3,
    };
    check_answer(Answer::json(missing), expected).await;

    let without_a_finding = with_verdicts(json!({"1": "fail", "2": "pass"}));
    let expected = Expected {
        statuses: [Error, Success],
        calls: 3,
    };
    check_answer(Answer::json(without_a_finding), expected).await;
}

#[tokio::test]
async fn an_answer_that_cannot_be_used_is_an_error_for_every_criterion() {
    let good = passing_both();
    let other = with_verdicts(json!({"1": "fail"}));
    let mut mistyped = good.clone();
    mistyped["findings"] =
        json!([{"criterion": 9, "path": "a.py", "quote": "x", "message": "Wrong."}]);
    let answers = [
        Answer::json(mistyped),
        Answer::Text(format!("{good} or {other}")),
        Answer::Text(good.to_string().replace('}', "")),
        Answer::Text("Looks good to me!".into()),
        Answer::Text(String::new()),
        Answer::CutOff(good.to_string()),
    ];
    let errors_after = |calls| Expected {
        statuses: [Error, Error],
        calls,
    };
    for answer in answers {
        check_answer(answer, errors_after(3)).await;
    }
    check_answer(Answer::Refusal, errors_after(1)).await;
    check_answer(Answer::tool("diff", json!({})), errors_after(15)).await;
}

#[tokio::test]
async fn only_confirmed_findings_count() {
    let verified_by = async |verify: fn(&Prompt) -> Answer| {
        let server = FakeModel::start(move |request| match Prompt::read(request) {
            prompt if prompt.is_verifying => verify(&prompt),
            _ => scripted(request, Some("BAD")),
        });
        let change = adding(&[("a.py", "BAD 1\nBAD 2")]).await;
        review(&change, &criteria(1), &server.model()).await
    };

    let one_confirmed = verified_by(|prompt| prompt.rule(|claim| claim.line.number == 2)).await;
    assert_eq!(statuses(&one_confirmed), [Failure]);
    assert_eq!(places(&one_confirmed), ["a.py:2"]);

    let refuted = verified_by(|prompt| prompt.rule(|_| false)).await;
    assert_eq!(statuses(&refuted), [Success]);
    assert_eq!(refuted.findings, []);

    let unchecked = verified_by(|_| Answer::Text("Hmm.".into())).await;
    assert_eq!(statuses(&unchecked), [Error]);
    assert_eq!(unchecked.findings, []);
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
    let review = review(&change, &criteria(1), &server.model()).await;
    assert_eq!(review.suggested_labels, ["Bug"]);
    assert_contains(server.take()[0].request.question(), r#"["Bug","docs"]"#);
}

#[tokio::test]
async fn a_draft_in_the_models_thinking_is_no_verdict() {
    let pass = json!({"verdicts": {"1": "pass"}, "risk": "low"});
    let fail = json!({"verdicts": {"1": "fail"}, "findings": [finding_at(1, "x")], "risk": "low"});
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
        (vec![finding_at(1, "invented")], Error),
        (
            vec![finding_at(1, "real"), finding_at(2, "invented")],
            Failure,
        ),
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
        let mut finding = finding_at(1, line);
        finding["replacement"] = json!(fix);
        let review = review_with(line, vec![finding]).await;
        assert_eq!(review.findings[0].replacement, None);
    }
}

#[tokio::test]
async fn the_conclusion_judges_every_criterion_though_no_batch_asked() {
    let server = judging(|prompt, request| {
        let lacks_a_test = prompt.is_concluding && !request.question().contains("tests/");
        let mut findings = vec![];
        if lacks_a_test {
            findings.push(finding_at(0, ""));
        }
        Answer::json(prompt.answer(findings))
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
        let mut findings = vec![finding_at(1, "real")];
        if request.turns.len() == 1 {
            findings.push(finding_at(2, "invented"));
        }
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
