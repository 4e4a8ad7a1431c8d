//! Reading results, bypassing checks, and the reports of outside agents.

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::Answer;
use aicr_testkit::{Http, eventually};
use serde_json::{Value, json};

use crate::stage::*;
use crate::steps::{assert_contains, each};

fn listed_risk(stage: &Stage) -> Value {
    stage.api.get("prs?space_path=acme").ok()[0]["risk"].clone()
}

#[track_caller]
fn describe(stage: &Stage, commit: &str, risk: Option<&str>) -> Value {
    let overview = json!({"commit_sha": commit, "content": "Mine.", "risk": risk});
    stage.post("overview", overview).ok()
}

#[test]
fn results_and_risk_belong_to_the_head() {
    let stage = Stage::github();
    let first = stage.open("WRONG\n");
    stage.expect_checks(&first, ["failure", "success"]);
    let review = stage.get("review");
    assert_eq!(review["source_sha"], first);
    assert_eq!(review["pr_number"], 1);
    assert_eq!(each(&review["criteria"], "status"), ["success", "failure"]);
    assert_eq!(listed_risk(&stage), "medium");

    let second = stage.mid_review(|| stage.push("slow\n"));
    let review = stage.get("review");
    assert_eq!(review["source_sha"], second);
    assert_eq!(review["criteria"], json!([]));
    assert_eq!(listed_risk(&stage), Value::Null);

    let old = json!({"commit_sha": first, "content": "Old.", "risk": "high"});
    assert_eq!(stage.post("overview", old).status, 201);
    let stale = json!({"commit_sha": first, "content": "Old.", "risk": "high", "stale": true});
    assert_eq!(stage.get("overview"), stale);
    assert_eq!(listed_risk(&stage), Value::Null);
}

#[test]
fn an_outside_agent_reports_results() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    let head = stage.open("fine\n");
    stage.onboard();
    describe(&stage, &head, None);
    assert_contains(
        &stage.scene.view(&head).marked("status")[0].body,
        "in progress",
    );

    let passed = json!([{"id": 1, "status": "success", "summary": "Fine."}]);
    assert_eq!(stage.report(&head, passed).ok()["agent_run_id"], "r1");
    stage.expect_checks(&head, ["error", "success"]);

    let failed = json!([{"id": 2, "status": "failure", "summary": "No."}]);
    stage.report(&head, failed).ok();
    describe(&stage, &head, Some("high"));
    let view = stage.expect_checks(&head, ["failure", "success"]);
    assert_contains(&view.marked("status")[0].body, "Risk: HIGH");
    assert_contains(&view.marked("summary")[0].body, "Mine.");
    assert_eq!(stage.model.take().len(), 0, "calls to the model");
}

#[test]
fn a_report_on_another_commit_or_criterion_is_refused() {
    let stage = Stage::github();
    let head = stage.open("fine\n");
    for (commit, results) in [
        (&"0".repeat(40), json!([{"id": 1, "status": "success"}])),
        (&head, json!([])),
        (&head, json!([{"id": 9, "status": "success"}])),
        (&head, json!([{"id": 1, "status": "pending"}])),
    ] {
        let status = stage.report(commit, results.clone()).status;
        assert_eq!(status, 400, "{results} on {commit}");
    }
}

#[test]
fn a_report_that_comes_during_a_review_stands() {
    let stage = Stage::github();
    let head = stage.before_the_model_answers(|| {
        let head = stage.open("WRONG\n");
        stage.wait_for_checks(&head, ["pending", "pending"]);
        let results = json!([{"id": 1, "status": "failure", "summary": "Reported."}]);
        stage.report(&head, results).ok();
        head
    });
    let view = stage.expect_checks(&head, ["failure", "failure"]);
    assert_eq!(view.checks["aicr_Pattern_1"].summary, "PR 1: Reported.");
    assert_eq!(view.places("finding"), ["a.py:1"]);
}

#[test]
fn a_partial_report_does_not_renew_the_verdicts_beside_it() {
    let stage = Stage::github();
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["success", "success"]);
    stage.edit_criterion(1, "pattern", json!("fine"));

    stage
        .report(&head, json!([{"id": 2, "status": "success"}]))
        .ok();
    stage.expect_checks(&head, ["success", "failure"]);
}

#[test]
fn a_report_takes_away_no_finding_bypass_or_risk() {
    let stage = Stage::github();
    let head = stage.open("BAD\nWRONG\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    stage.bypass_the_pattern();

    let results = json!([{"id": 1, "status": "failure"}, {"id": 2, "status": "success"}]);
    let reported = stage.report(&head, results).ok();
    assert_eq!(reported["criteria"][0]["bypass"]["by"], "admin");
    assert_eq!(describe(&stage, &head, Some("low"))["risk"], "medium");
    let view = stage.expect_checks(&head, ["success", "success"]);
    assert_eq!(view.places("finding"), ["a.py:1", "a.py:2"]);
}

#[test]
fn a_bypass_takes_someone_who_is_known_not_to_be_the_author() {
    let stage = Stage::github();
    let head = stage.open("BAD\nWRONG\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    let editor = |login| {
        stage
            .node
            .api(&user(&stage.api, login, "acme", &["code_repo_edit"]))
    };
    let [unknown, author, lead] = ["unknown", "alias", "lead"].map(editor);
    state_forge_login(&stage.api, "alias", "Author");
    state_forge_login(&stage.api, "lead", "lead");
    let bypass = |giver: &Http, id: u64, reason: &str| {
        let body = json!({"criterion_id": id, "reason": reason});
        giver.post(&format!("pullreqs/1/bypass?{REPO}"), body)
    };

    for (refusal, status, cause) in [
        (bypass(&unknown, 1, "r"), 403, "--forge-login"),
        (bypass(&author, 1, "r"), 403, "the author of"),
        (bypass(&lead, 2, "r"), 409, "not bypassable"),
        (bypass(&lead, 1, " "), 400, "reason"),
    ] {
        assert_eq!(refusal.status, status, "{}", refusal.text);
        assert_contains(&refusal.text, cause);
    }
    let result = &bypass(&lead, 1, "known").ok()["criteria"][0];
    assert_eq!(result["status"], "failure");
    assert_eq!(result["bypass"]["by"], "lead");
    stage.expect_checks(&head, ["failure", "success"]);
}

#[test]
fn a_bypass_outlives_a_review_that_met_a_refused_key() {
    let stage = Stage::github();
    stage.edit_criterion(2, "bypassable", json!(true));
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
    stage
        .post("bypass", json!({"criterion_id": 2, "reason": "known"}))
        .ok();

    stage.set_answer(Some(Answer::error(401, "invalid x-api-key")));
    let head = stage.push("WRONG\nmore\n");
    stage.node.wait_until_idle();
    assert_ne!(
        stage.scene.view(&head).checks["aicr_Judged_2"].state,
        "success"
    );

    stage.set_answer(None);
    stage.post("rerun", Value::Null).ok();
    stage.expect_checks(&head, ["success", "success"]);
}

#[test]
fn the_list_of_pull_requests_filters_and_pages_and_refuses_what_it_does_not_know() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    for number in 1..=35 {
        stage.scene.forge.sync(stage.scene.name, number, "topic");
        stage
            .scene
            .edit(number, |pull| pull.title = format!("Fix {number}"));
    }
    stage.onboard();
    let list = |query: &str| {
        stage
            .api
            .get(&format!("prs?space_path=acme&sort=number&{query}"))
    };
    let numbers = |query: &str| each(&list(query).ok(), "number");

    assert_eq!(numbers("").len(), 30);
    assert_eq!(list("").header("x-next-page"), "2");
    assert_eq!(numbers("page=2"), [5, 4, 3, 2, 1]);
    assert_eq!(numbers("query=FIX+3&order=asc&limit=2"), [3, 30]);
    let all = "author_id=1&source_branch=topic&target_branch=main&limit=500&accountIdentifier=x";
    assert_eq!(numbers(all).len(), 35);
    for query in ["state=merged", "author_id=2", "target_branch=x"] {
        assert_eq!(list(query).ok(), json!([]), "{query}");
    }
    for query in [
        "state=opne",
        "author_id=0",
        "order=up",
        "page=0",
        "limit=x",
        "stat=open",
    ] {
        assert_eq!(list(query).status, 400, "{query}");
    }
}

#[test]
fn repositories_are_searched_by_their_path_below_the_space() {
    let stage = Stage::github();
    let search = |text: &str| {
        stage
            .api
            .get(&format!("repos?space_path=ACME&query={text}"))
            .ok()
    };
    assert_eq!(each(&search("Y/A"), "repo_path"), ["acme/pay/api"]);
    assert_eq!(search("acme"), json!([]));
    assert_eq!(search("")[0]["criteria"], Value::Null);
}

#[test]
fn a_backtest_publishes_nothing() {
    let stage = Stage::github();
    for text in ["WRONG\n", "fine\n"] {
        stage.scene.local().commit(&[("a.py", text)]);
    }
    stage.scene.forge.take_requests();

    let draft = json!({"title": "Draft", "description": "Be good."});
    let started = stage.api.post(&format!("backtests?{REPO}"), draft).ok();
    let route = format!("backtests/{}?{REPO}", started["id"]);
    let backtest = eventually(
        || stage.api.get(&route).ok(),
        |it| it["is_finished"] == true,
    );

    let reviews = each(&backtest["commits"], "review");
    assert_eq!(reviews[0]["criteria"][0]["status"], "success");
    assert_eq!(reviews[1]["criteria"][0]["status"], "failure");
    let mut writes = stage.scene.forge.take_requests();
    writes.retain(|request| request.is_write());
    assert!(writes.is_empty(), "{writes:#?}");
}
