//! What each criterion has found and cost, and the advice that follows.

use aicr_testkit::model::Answer;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::pages::{between, submit};
use crate::stage::{REPO, Stage};
use crate::steps::{assert_contains, assert_lacks, each};

const PATTERN: usize = 0;
const JUDGED: usize = 1;

fn insight(stage: &Stage, index: usize) -> Value {
    stage.api.get("insights?space_path=acme").ok()[index].clone()
}

/// Those of its findings' counts that are not zero, such as `fixed 1, raised 1`.
fn findings(stage: &Stage, index: usize) -> String {
    let counts = insight(stage, index)["findings"].clone();
    let mut counts: Vec<_> = counts.as_object().unwrap().iter().collect();
    counts.sort_by_key(|(fate, _)| *fate);
    counts.retain(|(_, count)| **count != 0);
    let each: Vec<String> = counts
        .iter()
        .map(|(fate, n)| format!("{fate} {n}"))
        .collect();
    each.join(", ")
}

#[test]
fn a_fix_that_is_pushed_during_an_outage_counts_once() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
    stage.set_answer(Some(Answer::error(401, "invalid x-api-key")));
    let head = stage.push("right\n");
    stage.expect_checks(&head, ["error", "success"]);
    stage.post("rerun", Value::Null).ok();
    stage.node.wait_until_idle();
    assert_eq!(findings(&stage, JUDGED), "open 1, raised 1");
    assert_eq!(insight(&stage, JUDGED)["errored"], 1);

    stage.set_answer(None);
    stage.post("rerun", Value::Null).ok();
    stage.expect_checks(&head, ["success", "success"]);
    stage.expect_checks(&stage.push("right\nmore\n"), ["success", "success"]);
    assert_eq!(findings(&stage, JUDGED), "fixed 1, raised 1");
    let judged = insight(&stage, JUDGED);
    let pull_requests = ["reviews", "failed", "fixed", "errored"].map(|name| judged[name].clone());
    assert_eq!(pull_requests, [1, 1, 1, 0]);
    assert_eq!(judged["cost_per_fixed_usd"], judged["cost_usd"]);
}

#[test]
fn judging_again_adds_only_to_the_cost() {
    let stage = Stage::github();
    let head = stage.open("BAD\nWRONG\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    let before = insight(&stage, JUDGED);
    stage.judge_afresh();
    stage.expect_checks(&head, ["failure", "failure"]);

    let after = insight(&stage, JUDGED);
    assert_eq!(findings(&stage, JUDGED), "open 1, raised 1");
    assert_eq!([&after["reviews"], &after["failed"]], [1, 1]);
    assert_eq!(after["tokens"], stage.node.metric("aicr_tokens_total"));
    assert!(after["cost_usd"].as_f64() > before["cost_usd"].as_f64());
}

#[test]
fn what_an_aborted_review_spent_is_counted() {
    let stage = Stage::github();
    // Its first call is paid for and asks for a look-up, and its second never ends.
    stage.set_answer(Some(Answer::tool("diff", json!({}))));
    stage.hang_after_a_lookup(|| stage.open("x\n"));
    stage.set_answer(None);
    stage.expect_checks(&stage.push("y\n"), ["success", "success"]);

    assert_eq!(stage.runs(), ["complete", "superseded"]);
    let spent = stage.node.metric("aicr_tokens_total");
    assert_eq!(insight(&stage, JUDGED)["tokens"], spent);
    assert_ne!(stage.get("runs")["review"]["usage"]["input_tokens"], spent);
}

#[test]
fn narrowing_a_criterion_fixes_nothing() {
    let stage = Stage::github();
    let head = stage.open("BAD\n");
    stage.expect_checks(&head, ["success", "failure"]);
    stage.edit_criterion(1, "paths", json!(["*.txt"]));
    stage.expect_checks(&head, ["success", "success"]);
    assert_eq!(findings(&stage, PATTERN), "raised 1, withdrawn 1");
    assert_eq!(insight(&stage, PATTERN)["fixed"], 0);
}

#[test]
fn a_finding_has_one_fate_which_follows_what_people_decide() {
    let stage = Stage::github();
    stage.review(1, &[("a.py", "BAD\n")]);
    stage.dismiss_all(1, "It is a test.");
    assert_eq!(findings(&stage, PATTERN), "dismissed 1, raised 1");
    let dismissed = format!("insights/findings?{REPO}&criterion_id=1&fate=dismissed");
    let listed = stage.api.get(&dismissed).ok();
    assert_eq!(
        listed[0]["decision"],
        json!({"by": "admin", "reason": "It is a test."})
    );

    stage
        .post("undismiss", json!({"finding": listed[0]["id"]}))
        .ok();
    stage.bypass_the_pattern();
    assert_eq!(findings(&stage, PATTERN), "bypassed 1, raised 1");
    assert_eq!(stage.api.get(&dismissed).ok(), json!([]));

    stage.review(2, &[("b.py", "BAD\n")]);
    stage.scene.edit(2, |pull| pull.is_open = false);
    stage.scene.forge.announce(stage.scene.name, 2, "closed");
    stage.node.wait_until_idle();
    assert_eq!(
        findings(&stage, PATTERN),
        "abandoned 1, bypassed 1, raised 2"
    );
}

#[test]
fn a_dismissal_counts_once_however_far_it_reaches_and_is_never_a_fix() {
    let stage = Stage::github();
    stage.review(1, &[("a.py", "BAD\n")]);
    stage.dismiss_all(1, "It is a test.");
    stage.review(2, &[("a.py", "BAD\n"), ("b.py", "fine\n")]);
    let id = stage.get("review")["findings"][0]["id"].clone();
    stage.review(1, &[("a.py", "BAD again\n")]);
    stage.review(1, &[("a.py", "gone\n")]);
    assert_eq!(findings(&stage, PATTERN), "dismissed 1, raised 1");
    assert_eq!(insight(&stage, PATTERN)["failed"], 1);

    let undismissal = json!({"finding": id});
    stage.post("undismiss", undismissal).ok();
    // It no longer covers the other pull request either.
    assert_eq!(findings(&stage, PATTERN), "fixed 1, open 1, raised 2");
}

#[test]
fn a_space_shows_the_criteria_beneath_it_in_pages() {
    let stage = Stage::github();
    let own =
        |title| json!({"title": title, "description": "d", "pattern": "ODD", "enabled": true});
    let setting = json!({"criteria": [own("First"), own("Second")]});
    stage
        .api
        .send("PUT", &format!("settings?{REPO}"), setting)
        .ok();
    stage.review(1, &[("a.py", "ODD\n")]);

    let first = stage.api.get("insights?space_path=acme&limit=1");
    assert_eq!(first.header("x-next-page"), "2");
    assert_eq!(each(&first.ok(), "title"), ["Pattern", "Judged", "First"]);
    let second = stage
        .api
        .get("insights?space_path=acme&limit=1&page=2")
        .ok();
    assert_eq!(each(&second, "title"), ["Second"]);
    assert_eq!(second[0]["findings"]["raised"], 1);
    let examples = format!(
        "insights/examples?space_path=acme&criterion_id={}",
        second[0]["id"]
    );
    assert_eq!(stage.api.get(&examples).status, 200);
    let elsewhere = "insights/findings?space_path=acme/pa&criterion_id=4";
    assert_eq!(stage.api.get(elsewhere).ok(), json!([]));
    assert_eq!(
        stage.api.get("insights?space_path=acme&days=91").status,
        400
    );
}

#[test]
fn advice_leads_to_a_preview_and_changes_nothing_until_it_is_saved() {
    let stage = Stage::github();
    stage.edit_criterion(1, "advisory", json!(true));
    for number in 1..=5 {
        assert_eq!(insight(&stage, PATTERN)["advice"], Value::Null);
        stage.review(number, &[("a.py", "BAD one\nBAD two\n")]);
        stage.review(number, &[("a.py", "fine\n")]);
    }
    let text = "10 findings, 10 fixed, 0 dismissed, $0: ready to block";
    assert_eq!(insight(&stage, PATTERN)["advice"]["text"], text);
    // One repository's numbers say too little of a criterion that reaches others.
    let in_repo = stage.api.get(&format!("insights?{REPO}")).ok();
    assert_eq!(in_repo[PATTERN]["advice"], Value::Null);

    let pages = stage.node.pages(ADMIN_KEY);
    let page = pages.get("/insights?space_path=acme").text;
    assert_contains(&page, text);
    let fixed = "/insights/findings?space_path=acme&criterion_id=1&days=30&fate=fixed";
    assert_contains(&page, &fixed.replace('&', "&amp;"));
    assert_eq!(pages.get(fixed).text.matches("a.py:").count(), 10);

    let link = between(&page, "class=\"button\" href=\"", "\"").replace("&amp;", "&");
    let preview = pages.get(&link).text;
    assert_contains(
        &preview,
        "“Pattern”: Advisory</span><div class=\"text\"><del>on</del>",
    );
    let stored = || stage.api.get("settings?space_path=acme").ok()["criteria"].clone();
    let before = stored();
    assert_eq!(before[PATTERN]["advisory"], true);

    let action = between(&preview, "name=\"action\" value=\"save ", "\"");
    let fields = format!(
        "version=2&action=save+{action}\
         &criteria.0.id=1&criteria.0.title=Pattern&criteria.0.description=No+BAD.\
         &criteria.0.pattern=BAD&criteria.0.enabled=true&criteria.0.bypassable=true\
         &criteria.1.id=2&criteria.1.title=Judged&criteria.1.description=Be+good.\
         &criteria.1.enabled=true"
    );
    assert_eq!(
        submit(&pages, "/settings?space_path=acme", &fields).status,
        303
    );
    assert_eq!(stored()[PATTERN]["advisory"], Value::Null);
    assert_eq!(stored()[JUDGED], before[JUDGED]);
    assert_lacks(&pages.get("/insights?space_path=acme").text, text);
}
