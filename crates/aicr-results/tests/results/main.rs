#![cfg(test)]

mod bypass;
mod conclusion;
mod reports;

use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_results::{CommitSha, CriterionId, Review};
use serde_json::{Value, json};

/// Criterion 1 is bypassable, 2 is not, and 3 is disabled.
fn effective() -> Effective {
    let criteria = [1, 2, 3]
        .map(|id| json!({"id": id, "title": "Same", "description": "d", "enabled": id != 3, "bypassable": id == 1}));
    let setting =
        serde_json::from_value(json!({"space_path": "acme", "criteria": criteria})).unwrap();
    resolve(
        &Settings::new([setting]).unwrap(),
        &Scope::Repo("acme/api".parse().unwrap()),
    )
}

fn conclude(judgement: Value) -> Review {
    Review::conclude(&effective(), serde_json::from_value(judgement).unwrap())
}

fn finding(line: u32, code: &str) -> Value {
    json!({"criterion_id": 1, "path": "a.py", "start_line": line, "end_line": line, "severity": "low",
           "message": format!("Wrong on\n{line}."), "code": code})
}

fn id(id: u64) -> CriterionId {
    CriterionId::new(id).unwrap()
}

fn sha(digit: &str) -> CommitSha {
    digit.repeat(40).parse().unwrap()
}
