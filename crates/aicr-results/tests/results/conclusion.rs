use aicr_results::{CommitSha, Lines, Review, Risk, Severity, Status, Usage, stable_hash};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{conclude, effective, finding, sha};

fn verdict() -> impl Strategy<Value = Value> {
    let one = (1..4_u32, "[ab]", "low|medium|high").prop_map(|(line, code, severity)| {
        let mut finding = finding(line, &code);
        finding["severity"] = json!(severity);
        finding
    });
    let gaps = prop::collection::vec(Just(json!({"cause": "too big"})), 0..2);
    (prop::collection::vec(one, 0..3), gaps)
        .prop_map(|(findings, gaps)| json!({"findings": findings, "gaps": gaps}))
}

fn judgement() -> impl Strategy<Value = Value> {
    (
        prop::collection::btree_map("[1-4]", verdict(), 0..5),
        prop::option::of("low|medium|high"),
    )
        .prop_map(|(verdicts, risk)| json!({"verdicts": verdicts, "risk": risk}))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn never_green_without_a_review_nor_red_without_a_finding(judgement in judgement()) {
        let review = conclude(judgement.clone());
        prop_assert!(review.criteria.iter().map(|result| result.id.get()).eq([1, 2]));
        for result in &review.criteria {
            let clean = judgement["verdicts"][result.id.to_string()] == json!({"findings": [], "gaps": []});
            prop_assert_eq!(result.status == Status::Success, clean);
            prop_assert_eq!(result.status == Status::Failure, review.findings.iter().any(|f| f.criterion_id == result.id));
            prop_assert!(result.complete || review.risk > Risk::Low);
        }
        prop_assert!(review.findings.iter().all(|finding| review.risk >= finding.severity.into()));
        prop_assert!(review.findings.is_sorted_by_key(|finding| finding.lines));
    }

    #[test]
    fn fingerprints_are_distinct_and_json_round_trips(judgement in judgement()) {
        let review = conclude(judgement);
        let fingerprints: std::collections::BTreeSet<_> = review.fingerprinted().map(|(_, print)| print).collect();
        prop_assert_eq!(fingerprints.len(), review.findings.len());
        prop_assert_eq!(serde_json::from_value::<Review>(json!(review))?, review);
    }

    #[test]
    fn shares_are_even_and_add_up(tokens: [u32; 4], parts in 1..20_usize) {
        let [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens] = tokens.map(u64::from);
        let usage = Usage { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens };
        prop_assert_eq!(usage.shares(parts).sum::<Usage>(), usage);
        prop_assert!(usage.shares(parts).all(|share| share.input_tokens.abs_diff(input_tokens / parts as u64) <= 1));
        prop_assert_eq!(usage.total(), tokens.map(u64::from).iter().sum::<u64>());
    }
}

#[test]
fn summaries_stand_on_their_own() {
    let gap = |paths: Value| json!([{"cause": "over budget", "paths": paths}]);
    let cases = [
        (json!({}), "No changed file to check"),
        (
            json!({"files_read": 1, "files_left_out": 2}),
            "No violation in 1 file (2 left out by policy)",
        ),
        (json!({"gaps": gap(json!([]))}), "No verdict: over budget"),
        (
            json!({"gaps": gap(json!(["a"]))}),
            "No verdict on a: over budget",
        ),
        (
            json!({"gaps": gap(json!(["a", "b", "c"]))}),
            "No verdict on a and 2 more: over budget",
        ),
        (
            json!({"findings": [finding(4, "x")]}),
            "1 finding, at a.py:4: Wrong on 4.",
        ),
        (
            json!({"findings": [finding(9, "x"), finding(4, "x")], "gaps": gap(json!([]))}),
            "2 findings in the part that was read, the first at a.py:4: Wrong on 4.",
        ),
    ];
    for (verdict, summary) in cases {
        assert_eq!(
            conclude(json!({"verdicts": {"1": verdict}})).criteria[0].summary,
            summary
        );
    }
}

#[test]
fn risk_is_judged_apart_from_the_results() {
    let risk = |risk: Value| conclude(json!({"verdicts": {"1": {}, "2": {}}, "risk": risk})).risk;
    assert_eq!(
        [json!("low"), json!("high"), Value::Null].map(risk),
        [Risk::Low, Risk::High, Risk::Medium]
    );
}

#[test]
fn confidential_text_is_withheld_and_verdicts_are_kept() {
    let verdict = |line, confidential| json!({"findings": [finding(line, "x")], "confidential": confidential});
    let review = conclude(
        json!({"overview": "Wrong on 7.", "verdicts": {"1": verdict(7, true), "2": verdict(8, false)}}),
    );
    let public = review.clone().without_confidential_text();
    assert!(!json!(public).to_string().contains("7."));
    assert_eq!(
        (public.criteria[0].status, &public.findings[1]),
        (Status::Failure, &review.findings[1])
    );
}

#[test]
fn only_labels_that_exist_are_suggested() {
    let review =
        conclude(json!({"labels": ["BUG", "invented"], "existing_labels": ["bug", "docs"]}));
    assert_eq!(review.suggested_labels, ["bug"]);
}

#[test]
fn a_fingerprint_ignores_wording_line_and_indentation() {
    let print = |finding: Value| {
        conclude(json!({"verdicts": {"1": {"findings": [finding]}}}))
            .fingerprinted()
            .next()
            .unwrap()
            .1
    };
    assert_eq!(print(finding(1, "f(x)")), print(finding(9, "    f(x)")));
    assert_ne!(print(finding(1, "f(x)")), print(finding(1, "f(y)")));
}

#[test]
fn results_belong_to_one_commit() {
    let review = Review::unfinished(&effective(), Some(sha("A")), "stopped");
    assert_eq!(
        (review.for_head(&sha("a")), review.for_head(&sha("b"))),
        (Some(&review), None)
    );
    assert_eq!(
        (review.outcome(), review.criteria[1].summary.as_str()),
        (Some(Status::Error), "No verdict: stopped")
    );
    assert_eq!(
        json!(review.disabled),
        json!([{"id": 3, "title": "Same", "scope": "acme"}])
    );
}

#[test]
fn invalid_values_cannot_be_built() {
    assert!(Lines::new(0, 1).is_err() && Lines::new(3, 2).is_err());
    assert!(serde_json::from_value::<Lines>(json!({"start_line": 3, "end_line": 2})).is_err());
    assert!(
        "abc1234".parse::<CommitSha>().is_err() && "g".repeat(40).parse::<CommitSha>().is_err()
    );
    assert_eq!(
        "f".repeat(64).parse::<CommitSha>().unwrap().short(),
        "fffffff"
    );
}

#[test]
fn a_failure_with_a_gap_is_incomplete_and_only_a_gap_makes_an_outage() {
    let verdict = json!({"findings": [finding(1, "x")], "gaps": [{"cause": "down"}], "usage": {"output_tokens": 7}});
    let review = conclude(json!({"verdicts": {"1": verdict, "2": {}}}));
    assert_eq!(
        (
            review.criteria[0].complete,
            review.usage.total(),
            review.outage
        ),
        (false, 7, false)
    );
    let outage = |verdicts: Value| conclude(json!({"verdicts": verdicts, "outage": true})).outage;
    assert_eq!(
        [json!({"1": {}}), json!({"1": {}, "2": {}})].map(outage),
        [true, false]
    );
}

#[test]
fn values_print_as_they_are_written() {
    let lines = Lines::new(3, 5).unwrap();
    assert_eq!((lines.start(), lines.end()), (3, 5));
    assert_eq!(
        format!("{} {} {}", Status::Error, Risk::High, Severity::Low),
        "error high low"
    );
    assert_eq!(
        [sha("A").as_str(), &sha("A").to_string()],
        [&"a".repeat(40); 2]
    );
}

/// Comments on open pull requests carry these, so a change would post every one of them again.
#[test]
fn fingerprints_never_change() {
    let review = conclude(
        json!({"verdicts": {"1": {"findings": [finding(1, "f (x)"), finding(2, "f(x)")]}}}),
    );
    let expected = ["1", "2"]
        .map(|occurrence| stable_hash(&["1", "a.py", "0", "f(x)", occurrence].join("\0")));
    assert!(
        review
            .fingerprinted()
            .map(|(_, print)| print.hash)
            .eq(expected)
    );
}
