//! Reading and reporting results.

use aicr_testkit::forge::Scene;
use serde_json::{Value, json};

use crate::stage::*;

#[test]
fn results_and_risk_belong_to_the_head() {
    let stage = Stage::github();
    let (api, first) = (&stage.api, stage.open("WRONG\n"));
    stage.expect_checks(&first, ["failure", "success"]);
    let review = api.get(&format!("pullreqs/1/review?{REPO}")).ok();
    assert_eq!(
        (
            &review["source_sha"],
            &review["pr_number"],
            &review["criteria"][1]["status"]
        ),
        (&json!(first), &json!(1), &json!("failure"))
    );
    assert_eq!(api.get("prs?space_path=acme").ok()[0]["risk"], "medium");

    let second = stage.mid_review(|| stage.push("slow\n"));
    let review = api.get(&format!("pullreqs/1/review?{REPO}")).ok();
    assert_eq!(
        (&review["source_sha"], &review["criteria"]),
        (&json!(second), &json!([]))
    );
    assert_eq!(api.get("prs?space_path=acme").ok()[0]["risk"], Value::Null);
    assert_eq!(
        api.post(
            &format!("pullreqs/1/overview?{REPO}"),
            json!({"commit_sha": first, "content": "Old.", "risk": "high"})
        )
        .status,
        201
    );
    assert_eq!(
        api.get(&format!("pullreqs/1/overview?{REPO}")).ok(),
        json!({"commit_sha": first, "content": "Old.", "risk": "high", "stale": true})
    );
    assert_eq!(api.get("prs?space_path=acme").ok()[0]["risk"], Value::Null);
}

#[test]
fn an_outside_agent_reports_results() {
    let stage = Stage::not_onboarded(aicr_testkit::forge::FakeScene::github(), "");
    let (api, head) = (&stage.api, stage.open("fine\n"));
    stage.onboard();
    let overview = |risk: Value| {
        api.post(
            &format!("pullreqs/1/overview?{REPO}"),
            json!({"commit_sha": head, "content": "Mine.", "risk": risk}),
        )
        .ok()
    };
    let report = |commit: &str, results: Value| {
        api.post(
            &format!("pullreqs/1/review?{REPO}"),
            json!({"commit_sha": commit, "agent_run_id": "r1", "criteria_results": results}),
        )
    };
    overview(Value::Null);
    assert!(
        stage.scene.view(&head).marked("status")[0]
            .body
            .contains("in progress")
    );
    let passed = json!([{"id": 1, "status": "success", "summary": "Fine."}]);
    let refused = [
        (&*"0".repeat(40), passed.clone()),
        (&head, json!([])),
        (&head, json!([{"id": 9, "status": "success"}])),
        (&head, json!([{"id": 1, "status": "pending"}])),
    ];
    assert_eq!(
        refused.map(|(commit, results)| report(commit, results).status),
        [400; 4]
    );

    assert_eq!(report(&head, passed).ok()["agent_run_id"], "r1");
    stage.expect_checks(&head, ["error", "success"]);
    report(
        &head,
        json!([{"id": 2, "status": "failure", "summary": "No."}]),
    )
    .ok();
    overview(json!("high"));
    let view = stage.expect_checks(&head, ["failure", "success"]);
    assert!(
        view.marked("status")[0].body.contains("Risk: HIGH")
            && view.marked("summary")[0].body.contains("Mine.")
    );
    assert!(stage.model.take().is_empty());
}

#[test]
fn a_bypass_takes_a_second_person_and_a_bypassable_criterion() {
    let stage = Stage::github();
    let head = stage.open("BAD\nWRONG\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    let [author, alias, lead] = ["author", "alias", "lead"].map(|login| {
        stage
            .node
            .api(&user(&stage.api, login, "acme", &["code_repo_edit"]))
    });
    state_forge_login(&stage.api, "alias", "Author");
    state_forge_login(&stage.api, "lead", "lead");
    let bypass = |who: &aicr_testkit::Http, id: u64, reason: &str| {
        who.post(
            &format!("pullreqs/1/bypass?{REPO}"),
            json!({"criterion_id": id, "reason": reason}),
        )
    };
    assert_eq!(
        [
            bypass(&author, 1, "r"),
            bypass(&alias, 1, "r"),
            bypass(&lead, 2, "r"),
            bypass(&lead, 1, " ")
        ]
        .map(|reply| reply.status),
        [403, 403, 409, 400]
    );
    let result = bypass(&lead, 1, "known").ok()["criteria"][0].clone();
    assert_eq!(
        [&result["status"], &result["bypass"]["by"]],
        ["failure", "lead"]
    );
    stage.expect_checks(&head, ["failure", "success"]);
    stage.expect_checks(&stage.push("BAD\n"), ["success", "success"]);

    let insights = stage.api.get("insights?space_path=acme").ok();
    let counts = |index: usize| {
        ["reviews", "failed", "fixed", "bypassed"]
            .map(|count| insights[index][count].as_u64().unwrap())
    };
    assert_eq!([counts(0), counts(1)], [[2, 2, 0, 1], [2, 1, 1, 0]]);
}

#[test]
fn lists_filter_and_page_and_refuse_what_they_do_not_know() {
    let stage = Stage::not_onboarded(aicr_testkit::forge::FakeScene::github(), "");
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
    let numbers = |query: &str| {
        list(query)
            .ok()
            .as_array()
            .unwrap()
            .iter()
            .map(|pull| pull["number"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (
            numbers("").len(),
            list("").header("x-next-page"),
            numbers("page=2")
        ),
        (30, "2", vec![5, 4, 3, 2, 1])
    );
    assert_eq!(
        numbers("query=FIX 3&order=asc&limit=2".replace(' ', "+").as_str()),
        [3, 30]
    );
    assert_eq!(
        numbers("author_id=1&source_branch=topic&target_branch=main&limit=500&accountIdentifier=x")
            .len(),
        35
    );
    assert!(
        ["state=merged", "author_id=2", "target_branch=x"]
            .iter()
            .all(|query| numbers(query).is_empty())
    );
    assert!(
        [
            "state=opne",
            "author_id=0",
            "order=up",
            "page=0",
            "limit=x",
            "stat=open"
        ]
        .iter()
        .all(|query| list(query).status == 400)
    );

    let repos = |query: &str| {
        stage
            .api
            .get(&format!("repos?space_path=ACME&query={query}"))
            .ok()
    };
    assert_eq!(
        (
            &repos("Y/A")[0]["repo_path"],
            repos("acme"),
            &repos("")[0]["criteria"]
        ),
        (&json!("acme/pay/api"), json!([]), &Value::Null)
    );
}

#[test]
fn a_backtest_publishes_nothing() {
    let stage = Stage::github();
    for text in ["WRONG\n", "fine\n"] {
        stage.scene.local().commit(&[("a.py", text)]);
    }
    stage.scene.forge.take_requests();
    let id = stage
        .api
        .post(
            &format!("backtests?{REPO}"),
            json!({"title": "Draft", "description": "Be good."}),
        )
        .ok()["id"]
        .clone();
    let backtest = aicr_testkit::eventually(
        || stage.api.get(&format!("backtests/{id}?{REPO}")).ok(),
        |backtest| backtest["is_finished"] == true,
    );
    assert_eq!(
        [0, 1].map(|index| backtest["commits"][index]["review"]["criteria"][0]["status"].clone()),
        ["success", "failure"]
    );
    assert!(
        !stage
            .scene
            .forge
            .take_requests()
            .iter()
            .any(|request| request.is_write())
    );
}

#[test]
fn a_report_that_comes_during_a_review_stands() {
    let stage = Stage::github();
    // The model cannot answer while this is held.
    let gate = stage.override_answer.lock().unwrap();
    let head = stage.open("WRONG\n");
    aicr_testkit::eventually(
        || stage.scene.view(&head),
        |view| view.states() == ["pending"; 2],
    );
    let results = json!([{"id": 1, "status": "failure", "summary": "Reported."}]);
    stage
        .api
        .post(
            &format!("pullreqs/1/review?{REPO}"),
            json!({"commit_sha": head, "criteria_results": results}),
        )
        .ok();
    drop(gate);
    let view = stage.expect_checks(&head, ["failure", "failure"]);
    assert_eq!(
        (
            view.checks["aicr_Pattern_1"].summary.as_str(),
            view.places("finding")
        ),
        ("PR 1: Reported.", vec!["a.py:1"])
    );
}

#[test]
fn a_partial_report_does_not_renew_the_verdicts_beside_it() {
    let stage = Stage::github();
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["success", "success"]);
    let mut setting = stage.api.get("settings?space_path=acme").ok();
    setting["criteria"][0]["pattern"] = json!("fine");
    stage
        .api
        .send("PUT", "settings?space_path=acme", setting)
        .ok();
    let results = json!([{"id": 2, "status": "success"}]);
    stage
        .api
        .post(
            &format!("pullreqs/1/review?{REPO}"),
            json!({"commit_sha": head, "criteria_results": results}),
        )
        .ok();
    stage
        .api
        .post(&format!("pullreqs/1/rerun?{REPO}"), Value::Null)
        .ok();
    stage.expect_checks(&head, ["success", "failure"]);
}
