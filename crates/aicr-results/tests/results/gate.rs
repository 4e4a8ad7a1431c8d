//! Notes and advice.

use aicr_results::{Review, Risk, Severity, Status};
use proptest::prelude::*;
use serde_json::json;

use crate::{clean, conclude, effective, finding, seeded};

fn severity() -> impl Strategy<Value = Severity> {
    prop::sample::select(vec![Severity::Low, Severity::Medium, Severity::High])
}

#[test]
fn a_change_of_which_nothing_was_read_is_not_of_low_risk() {
    let risk_with = |reviewed: &[&str]| {
        let skipped = [json!({"path": "Cargo.lock", "reason": "a lock file"})];
        let coverage = json!({"reviewed": reviewed, "skipped": skipped});
        let verdicts = json!({"1": clean(), "2": clean()});
        conclude(json!({"risk": "low", "coverage": coverage, "verdicts": verdicts})).risk
    };
    assert_eq!(risk_with(&[]), Risk::Medium);
    assert_eq!(risk_with(&["a.py"]), Risk::Low);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn only_a_finding_at_or_above_fail_at_fails_and_advice_blocks_nothing(
        fail_at in prop::option::of(severity()),
        advisory in any::<bool>(),
        severities in prop::collection::vec(severity(), 0..4),
        has_gap in any::<bool>(),
    ) {
        let mut effective = effective();
        effective.criteria[0].value.fail_at = fail_at;
        effective.criteria[0].value.advisory = advisory;
        let findings = (1..).zip(&severities).map(|(line, severity)| {
            let mut finding = finding(line, "x");
            finding["severity"] = json!(severity);
            // A reviewer cannot say so itself.
            finding["note"] = json!(true);
            finding
        });
        let gaps = Vec::from_iter(has_gap.then(|| json!({"cause": "over budget"})));
        let verdict = json!({"files_read": 1, "findings": Vec::from_iter(findings), "gaps": gaps});
        let judgement = json!({"risk": "low", "verdicts": {"1": verdict, "2": clean()}});
        let review = Review::conclude(&effective, serde_json::from_value(judgement)?);

        let least = fail_at.unwrap_or(Severity::Low);
        let status = match severities.iter().any(|severity| *severity >= least) {
            true => Status::Failure,
            false if has_gap => Status::Error,
            false => Status::Success,
        };
        prop_assert_eq!(review.criteria[0].status, status);
        prop_assert_eq!(review.findings.len(), severities.len());
        if advisory {
            prop_assert_eq!((review.outcome(), review.risk), (Some(Status::Success), Risk::Low));
        } else {
            prop_assert_eq!(review.outcome(), Some(status));
        }
        prop_assert_eq!(serde_json::from_value::<Review>(json!(review))?, review);
    }
}
