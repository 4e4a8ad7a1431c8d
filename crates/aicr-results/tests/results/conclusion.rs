//! From verdicts to results and risk.

use std::collections::BTreeSet;

use aicr_results::{CommitSha, Finding, Fingerprint, Lines, Review, Risk, Severity, Side, Status};
use aicr_results::{Reviewer, Usage, stable_hash};
use proptest::prelude::*;
use serde_json::{Value, from_value, json};

use crate::{clean, conclude, effective, finding, found, id, review_of, seeded, sha, unread};

fn any_verdict() -> impl Strategy<Value = Value> {
    let one = (1..4_u32, "[ab]", "low|medium|high").prop_map(|(line, code, severity)| {
        let mut finding = finding(line, &code);
        finding["severity"] = json!(severity);
        finding
    });
    let findings = prop::collection::vec(one, 0..3);
    let gaps = prop::collection::vec(Just(json!({"cause": "too big"})), 0..2);
    (findings, gaps, 0..2).prop_map(|(findings, gaps, files_read)| {
        json!({"findings": findings, "gaps": gaps, "files_read": files_read})
    })
}

fn any_judgement() -> impl Strategy<Value = Value> {
    let verdicts = prop::collection::btree_map("[1-4]", any_verdict(), 0..5);
    let risk = prop::option::of("low|medium|high");
    (verdicts, risk).prop_map(|(verdicts, risk)| json!({"verdicts": verdicts, "risk": risk}))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn never_green_without_a_review_nor_red_without_a_finding(judgement in any_judgement()) {
        let review = conclude(judgement.clone());
        prop_assert_eq!(Vec::from_iter(review.criteria.iter().map(|it| it.id.get())), [1, 2]);
        for result in &review.criteria {
            let verdict = &judgement["verdicts"][result.id.to_string()];
            let is_clean = *verdict == json!({"findings": [], "gaps": [], "files_read": 1});
            let has_finding = review.findings.iter().any(|it| it.criterion_id == result.id);
            prop_assert_eq!(result.status == Status::Success, is_clean);
            prop_assert_eq!(result.status == Status::Failure, has_finding);
            prop_assert!(result.complete || review.risk > Risk::Low);
        }
        prop_assert!(review.findings.iter().all(|it| review.risk >= it.severity.into()));
        prop_assert!(review.findings.is_sorted_by_key(|finding| finding.lines));
    }

    #[test]
    fn fingerprints_are_distinct_and_json_round_trips(judgement in any_judgement()) {
        let review = conclude(judgement);
        let fingerprints: BTreeSet<_> = review.fingerprinted().map(|(_, id)| id).collect();
        prop_assert_eq!(fingerprints.len(), review.findings.len());
        prop_assert_eq!(from_value::<Review>(json!(review))?, review);
    }

    #[test]
    fn shares_are_even_and_add_up(tokens: [u32; 4], micros: Option<u64>, parts in 1..20_usize) {
        let cost_usd = micros.map(aicr_results::Money::from_micros);
        let tokens = tokens.map(u64::from);
        let [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens] = tokens;
        let usage = Usage {
            input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost_usd
        };
        prop_assert_eq!(usage.shares(parts).sum::<Usage>(), usage);
        prop_assert_eq!(usage.total(), tokens.iter().sum::<u64>());
        for share in usage.shares(parts) {
            prop_assert!(share.input_tokens.abs_diff(input_tokens / parts as u64) <= 1);
        }
    }
}

#[test]
fn summaries_stand_on_their_own() {
    let gap = |paths: Value| json!([{"cause": "over budget", "paths": paths}]);
    let cases = [
        (json!({}), "No verdict: nothing was read"),
        (json!({"covers_nothing": true}), "No changed file to check"),
        (
            json!({"files_left_out": 2}),
            "No changed file to check (2 left out by policy)",
        ),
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
        assert_eq!(review_of("a", verdict).criteria[0].summary, summary);
    }
}

#[test]
fn a_gap_gives_its_cause_apart_from_the_summary() {
    let review = review_of("a", unread());
    assert_eq!(review.criteria[0].cause(), Some("over budget"));
    assert_eq!(review.criteria[1].cause(), None);
}

#[test]
fn risk_is_judged_apart_from_the_results() {
    let verdicts = json!({"1": clean(), "2": clean()});
    let risk = |risk: Value| conclude(json!({"verdicts": verdicts, "risk": risk})).risk;
    assert_eq!(risk(json!("low")), Risk::Low);
    assert_eq!(risk(json!("high")), Risk::High);
    assert_eq!(risk(Value::Null), Risk::Medium);
}

#[test]
fn neither_another_overview_nor_edited_json_lowers_the_risk_below_a_finding() {
    let mut serious = finding(1, "x");
    serious["severity"] = json!("high");
    let review = review_of("a", found(&[serious]));
    let mut edited = json!(review);
    edited["risk"] = json!("low");
    assert_eq!(from_value::<Review>(edited).unwrap().risk, Risk::High);

    let described = review.with_overview("Fine.".into(), Risk::Low);
    assert_eq!(described.overview, "Fine.");
    assert_eq!(described.risk, Risk::High);
}

#[test]
fn confidential_text_is_withheld_and_verdicts_are_kept() {
    let gaps = json!([{"cause": "Wrong on 7."}]);
    let secret = json!({"findings": [finding(7, "x")], "gaps": gaps, "confidential": true});
    let verdicts = json!({"1": secret, "2": found(&[finding(8, "x")])});
    let review = conclude(json!({"overview": "Wrong on 7.", "verdicts": verdicts}));
    let public = review.clone().without_confidential_text();
    let text = json!(public).to_string();
    assert!(!text.contains("7."), "{text}");
    assert_eq!(public.criteria[0].status, Status::Failure);
    assert_eq!(public.findings[1], review.findings[1]);
}

#[test]
fn only_labels_that_exist_are_suggested() {
    let judgement = json!({"labels": ["BUG", "invented"], "existing_labels": ["bug", "docs"]});
    assert_eq!(conclude(judgement).suggested_labels, ["bug"]);
}

#[test]
fn notices_and_reviewers_can_be_added() {
    let reviewer = json!({"name": "Owner", "email": "", "reason": "wrote it"});
    let reviewers: Vec<Reviewer> = vec![from_value(reviewer).unwrap()];
    let review = review_of("a", clean()).with_notice("Mind this.");
    let review = review.with_reviewers(reviewers.clone());
    assert_eq!(review.notices, ["Mind this."]);
    assert_eq!(review.suggested_reviewers, reviewers);
}

#[test]
fn a_first_fingerprint_ignores_wording_line_and_indentation() {
    let fingerprint = |line, code| {
        let review = review_of("a", found(&[finding(line, code)]));
        review.fingerprinted().next().unwrap().1
    };
    assert_eq!(fingerprint(1, "f(x)"), fingerprint(9, "    f(x)"));
    assert_ne!(fingerprint(1, "f(x)"), fingerprint(1, "f(y)"));
}

/// Comments on open pull requests carry these, so a change would post every one of them again.
#[test]
fn fingerprints_never_change() {
    let review = review_of("a", found(&[finding(1, "f (x)"), finding(2, "f(x)")]));
    let hashes: Vec<u64> = review.fingerprinted().map(|(_, id)| id.hash).collect();
    let nth = |occurrence| stable_hash(&["1", "a.py", "0", "f(x)", occurrence].join("\0"));
    assert_eq!(hashes, [nth("1"), nth("2")]);
}

#[test]
fn results_belong_to_one_commit() {
    let review = Review::unfinished(&effective(), Some(sha("A")), "stopped");
    assert_eq!(review.for_head(&sha("a")), Some(&review));
    assert_eq!(review.for_head(&sha("b")), None);
    assert_eq!(review.outcome(), Some(Status::Error));
    assert_eq!(review.criteria[1].summary, "No verdict: stopped");
    assert_eq!(
        json!(review.disabled),
        json!([{"id": 3, "title": "Same", "scope": "acme"}])
    );
}

#[test]
fn invalid_values_cannot_be_built() {
    assert!(Lines::new(0, 1).is_err());
    assert!(Lines::new(3, 2).is_err());
    assert!(from_value::<Lines>(json!({"start_line": 3, "end_line": 2})).is_err());
    assert!("abc1234".parse::<CommitSha>().is_err());
    assert!("g".repeat(40).parse::<CommitSha>().is_err());
    assert!("0:ff".parse::<Fingerprint>().is_err());
    let long: CommitSha = "f".repeat(64).parse().unwrap();
    assert_eq!(long.short(), "fffffff");
}

#[test]
fn a_failure_with_a_gap_is_incomplete() {
    let mut verdict = unread();
    verdict["findings"] = json!([finding(1, "x")]);
    verdict["usage"] = json!({"output_tokens": 7});
    let review = review_of("a", verdict);
    assert!(!review.criteria[0].complete);
    assert!(!review.outage);
    assert_eq!(review.usage.total(), 7);
}

#[test]
fn only_a_gap_makes_an_outage() {
    let with = |verdicts: Value| conclude(json!({"verdicts": verdicts, "outage": true}));
    assert!(with(json!({"1": clean()})).outage);
    assert!(!with(json!({"1": clean(), "2": clean()})).outage);
    assert!(review_of("a", unread()).due_to_outage().outage);
}

#[test]
fn values_print_as_they_are_written() {
    let lines = Lines::new(3, 5).unwrap();
    assert_eq!([lines.start(), lines.end()], [3, 5]);
    let words = format!("{} {} {}", Status::Error, Risk::High, Severity::Low);
    assert_eq!(words, "error high low");
    assert_eq!(sha("A").as_str(), "a".repeat(40));
    assert_eq!(sha("A").to_string(), "a".repeat(40));

    let mut finding = Finding::new(id(1), "a.py", lines, Severity::Low, "No.".parse().unwrap());
    assert_eq!(finding.place(), "a.py:3-5");
    finding.side = Side::Old;
    assert_eq!(finding.place(), "a.py:3-5 (removed)");
}

#[test]
fn money_reads_as_people_write_it_and_is_a_number_in_json() {
    use aicr_results::Money;
    let amounts = [0, 999, 1_000, 9_000, 10_000, 99_990_000, 100_000_000];
    let texts = amounts.map(|micros| Money::from_micros(micros).to_string());
    assert_eq!(
        texts,
        [
            "$0",
            "under $0.001",
            "$0.001",
            "$0.009",
            "$0.01",
            "$99.99",
            "$100"
        ]
    );

    let sum = Money::from_micros(100_000) + Money::from_micros(200_001);
    assert_eq!(json!(sum), json!(0.300_001));
    assert_eq!(from_value::<Money>(json!(0.300_001)).unwrap(), sum);
    assert_eq!(Money::try_from(0.0), Ok(Money::default()));
    for wrong in [-0.1, f64::NAN, f64::INFINITY] {
        assert!(Money::try_from(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn a_usage_is_scaled_with_its_cost() {
    let usage = |output_tokens, micros| Usage {
        output_tokens,
        cost_usd: Some(aicr_results::Money::from_micros(micros)),
        ..Usage::default()
    };
    assert_eq!(usage(10, 3).times(2.5), usage(25, 8));
    assert_eq!(usage(10, 3) + Usage::default(), usage(10, 3));
}
