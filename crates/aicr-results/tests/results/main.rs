#![cfg(test)]

mod action;
mod bypass;
mod commands;
mod conclusion;
mod dismissal;
mod gate;
mod reports;
mod trail;
mod view;

use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_results::{
    Bypass, Checks, CommitSha, CriterionId, Decider, Digest, Fact, Review, Stage, Status, Subject,
    View,
};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// Criterion 1 is bypassable, 2 is not, and 3 is disabled.
fn effective() -> Effective {
    let criteria = [1, 2, 3].map(|id| {
        json!({"id": id, "title": "Same", "description": "d",
               "enabled": id != 3, "bypassable": id == 1})
    });
    let setting = json!({"space_path": "acme", "criteria": criteria});
    let settings = Settings::new([serde_json::from_value(setting).unwrap()]).unwrap();
    resolve(&settings, &Scope::Repo("acme/api".parse().unwrap()))
}

fn conclude(judgement: Value) -> Review {
    Review::conclude(&effective(), serde_json::from_value(judgement).unwrap())
}

/// A review of `commit` in which criterion 1 has this verdict, and criterion 2 passes.
fn review_of(commit: &str, verdict: Value) -> Review {
    conclude(json!({
        "commit_sha": sha(commit), "overview": format!("Of {commit}."), "risk": "low",
        "verdicts": {"1": verdict, "2": clean()},
    }))
}

fn clean() -> Value {
    json!({"files_read": 1})
}

fn found(findings: &[Value]) -> Value {
    json!({"files_read": 1, "findings": findings})
}

fn unread() -> Value {
    json!({"gaps": [{"cause": "over budget"}]})
}

fn finding(line: u32, code: &str) -> Value {
    json!({"criterion_id": 1, "path": "a.py", "start_line": line, "end_line": line,
           "severity": "low", "message": format!("Wrong on\n{line}."), "code": code})
}

fn statuses(review: &Review) -> Vec<Status> {
    review.criteria.iter().map(|result| result.status).collect()
}

fn by(login: &str) -> Bypass {
    Bypass {
        by: login.parse().unwrap(),
        reason: "hotfix".parse().unwrap(),
        at: 1,
    }
}

/// Has `lead` decide about an open pull request of `author`.
fn as_lead<T>(decide: impl FnOnce(Decider<'_>) -> T) -> T {
    decide(Decider {
        login: &"lead".parse().unwrap(),
        forge_login: "lead",
        author: "author",
        stage: Stage::Open,
        effective: &effective(),
        at: 1,
    })
}

/// The bypass of criterion 1 by `lead`.
fn bypass_of(view: &View) -> Vec<Fact> {
    as_lead(|lead| lead.bypass(view, Checks::One(id(1)), "hotfix".parse().unwrap())).unwrap()
}

fn subject(commit: &str) -> Subject {
    let description = Digest::of_description("Title", "Text", str::to_owned);
    let settings = Digest::of_settings(&effective(), str::to_owned);
    let mut subject = Subject::new(sha(commit), description, settings);
    subject.merge_base = Some(sha("0"));
    subject
}

fn id(id: u64) -> CriterionId {
    CriterionId::new(id).unwrap()
}

fn sha(digit: &str) -> CommitSha {
    digit.repeat(40).parse().unwrap()
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
