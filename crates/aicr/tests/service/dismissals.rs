//! Dismissals through the API and the pages, and in a repository's later pull requests.

use aicr_testkit::eventually;
use aicr_testkit::forge::{FakeScene, Fault, Scene};
use aicr_testkit::model::Answer;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::pages::{RESULTS, assert_shows, submit};
use crate::stage::{REPO, Stage, state_forge_login};
use crate::steps::{assert_contains, each};

const FAILS: [&str; 2] = ["success", "failure"];
const PASSES: [&str; 2] = ["success", "success"];

fn first_finding(stage: &Stage) -> Value {
    stage.get("review")["findings"][0]["id"].clone()
}

fn dismiss_the_first_finding(stage: &Stage) {
    let body = json!({"finding": first_finding(stage), "reason": "It is a fixture."});
    stage.post("dismiss", body).ok();
}

/// Opens another pull request from `main` with this as its `a.py`, and gives its head.
fn open_another(stage: &Stage, number: u64, author: &str, text: &str) -> String {
    let FakeScene { forge, name, .. } = &stage.scene;
    let local = stage.scene.local();
    let branch = format!("other-{number}");
    local.git(&format!("checkout -q -b {branch} main"));
    let head = local.commit(&[("a.py", text), ("own.txt", &branch)]);
    forge.sync(name, number, &branch);
    stage
        .scene
        .edit(number, |pull| pull.author = author.to_owned());
    forge.announce(name, number, "opened");
    head
}

#[test]
fn a_dismissal_holds_for_the_same_code_in_later_pull_requests_until_it_is_taken_back() {
    let stage = Stage::github();
    let first = stage.open("before\nBAD\nafter\n");
    stage.expect_checks(&first, FAILS);
    dismiss_the_first_finding(&stage);
    stage.expect_checks(&first, PASSES);

    let same = open_another(&stage, 2, "author", "before\nBAD\nafter\n");
    stage.expect_checks(&same, PASSES);
    let inherited = stage.api.get(&format!("pullreqs/2/review?{REPO}")).ok();
    assert_eq!(inherited["findings"][0]["dismissal"]["pull_request"], 1);
    let elsewhere = open_another(&stage, 3, "author", "other\nBAD\nlines\n");
    stage.expect_checks(&elsewhere, FAILS);
    let givers_own = open_another(&stage, 4, "owner", "before\nBAD\nafter\n");
    stage.expect_checks(&givers_own, FAILS);

    stage.scene.set_open(false);
    let body = json!({"finding": first_finding(&stage)});
    stage.post("undismiss", body).ok();
    stage.expect_checks(&same, FAILS);
    let later = open_another(&stage, 5, "author", "before\nBAD\nafter\n");
    stage.expect_checks(&later, FAILS);

    let log = stage.api.get("audit?space_path=acme").ok();
    assert_eq!(
        each(&log, "action")[..2],
        ["finding.undismiss", "finding.dismiss"]
    );
}

#[test]
fn a_dismissal_does_not_follow_its_lines_into_another_function() {
    let inside = |name: &str| format!("def {name}():\n  a\n  b\n  c\n  BAD\n  d\n  e\n  f\n");
    let stage = Stage::github();
    let first = stage.open(&inside("test_helper"));
    stage.expect_checks(&first, FAILS);
    dismiss_the_first_finding(&stage);

    let moved_down = format!("import os\n\n{}", inside("test_helper"));
    stage.expect_checks(&open_another(&stage, 2, "author", &moved_down), PASSES);
    stage.expect_checks(&open_another(&stage, 3, "author", &inside("serve")), FAILS);
}

#[test]
fn a_bypass_covers_no_results_that_the_forge_did_not_show_yet() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("BAD\n"), FAILS);
    let forge = &stage.scene.forge;
    forge.set_faults(|request| {
        let is_verdict = request.body["state"] == "failure";
        is_verdict.then(|| Fault::Refuse(503, vec![]))
    });
    let head = stage.push("BAD\nBAD again\n");
    let review = || stage.api.get(&format!("pullreqs/1/review?{REPO}")).text;
    eventually(review, |review| review.contains("2 findings"));

    stage.scene.comment_as("owner", "/aicr bypass all Known.");
    let log = || stage.api.get("audit?space_path=acme").text;
    eventually(log, |log| log.contains("review.bypass"));
    forge.set_faults(|_| None);

    let view = stage.expect_checks(&head, FAILS);
    assert_contains(view.answers()[0], "anything new is not covered");
}

#[test]
fn the_pages_dismiss_a_finding_take_that_back_and_bypass_all() {
    let stage = Stage::github();
    let head = stage.open("BAD\n");
    stage.expect_checks(&head, FAILS);
    let pages = stage.node.pages(ADMIN_KEY);
    let finding = first_finding(&stage);
    let finding = finding.as_str().unwrap();

    let dismiss = format!("action=dismiss&finding={finding}&reason=%3Cb%3Efine");
    submit(&pages, RESULTS, &dismiss);
    stage.expect_checks(&head, PASSES);
    assert_shows(&pages.get(RESULTS).text, "&lt;b&gt;fine");
    submit(
        &pages,
        RESULTS,
        &format!("action=undismiss&finding={finding}"),
    );
    stage.expect_checks(&head, FAILS);
    submit(&pages, RESULTS, "action=bypass&criterion=all&reason=r");
    stage.expect_checks(&head, PASSES);
}

#[test]
fn another_pull_request_gives_a_finding_no_second_try() {
    let stage = Stage::github();
    stage.edit_criterion(2, "bypassable", json!(true));
    let head = stage.open("WRONG\nGUARD\n");
    stage.expect_checks(&head, ["failure", "success"]);
    let again = open_another(&stage, 2, "author", "WRONG\nGUARD\n");
    stage.expect_checks(&again, ["failure", "success"]);
    stage
        .scene
        .reply_as("author", "a.py:1", "/aicr see old.txt");
    stage.expect_checks(&head, ["failure", "success"]);

    let FakeScene { forge, name, .. } = &stage.scene;
    forge.reply(name, 2, "a.py:1", "author", "/aicr see a.py");

    stage.expect_checks(&again, ["failure", "success"]);
    assert_contains(forge.view(name, 2, &again).answers()[0], "may be wrong");
}

#[test]
fn opening_the_same_change_again_does_not_shake_off_its_finding() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
    stage.scene.set_open(false);

    stage.overlook_everything();
    let scene = &stage.scene;
    scene.forge.sync(scene.name, 2, "topic");
    scene.edit(2, |pull| pull.title = "Another title".to_owned());
    scene.forge.announce(scene.name, 2, "opened");
    let again = scene.local().git("rev-parse topic");

    stage.expect_checks(&again, ["failure", "success"]);
}

#[test]
fn a_command_may_be_the_text_of_a_review_on_github() {
    let stage = Stage::github();
    let head = stage.open("BAD\n");
    stage.expect_checks(&head, FAILS);

    let review = json!({"id": 7, "user": {"login": "owner"}, "body": "/aicr bypass all Fine."});
    let event = json!({"action": "submitted", "review": review, "pull_request": {"number": 1}});
    stage.scene.forge.deliver(stage.scene.name, event);

    assert_contains(stage.expect_checks(&head, PASSES).answers()[0], "Bypassed");
}

#[test]
fn the_api_holds_a_dismissal_to_the_rules_of_a_bypass() {
    let stage = Stage::github();
    let head = stage.open("BAD\nWRONG\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    let findings = stage.get("review")["findings"].clone();
    let status_of = |finding: &Value| {
        let body = json!({"finding": finding, "reason": "r"});
        stage.post("dismiss", body).status
    };

    assert_eq!(status_of(&findings[1]["id"]), 409, "not bypassable");
    assert_eq!(status_of(&json!("abc123")), 404);
    state_forge_login(&stage.api, "admin", "author");
    assert_eq!(status_of(&findings[0]["id"]), 403, "by the author");
    state_forge_login(&stage.api, "admin", "owner");
    stage.scene.set_open(false);
    assert_eq!(status_of(&findings[0]["id"]), 409, "closed");
    let bypass = stage.post("bypass", json!({"check": "all", "reason": "r"}));
    assert_contains(&bypass.text, "closed");
}

#[test]
fn a_command_is_obeyed_while_a_retry_waits_for_the_model() {
    let stage = Stage::github();
    stage.edit_criterion(2, "bypassable", json!(true));
    stage.set_answer(Some(Answer::error(401, "invalid x-api-key")));
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["error", "success"]);
    stage.mid_review(|| stage.post("rerun", Value::Null).ok());
    stage.wait_for_checks(&head, ["pending", "success"]);

    stage.scene.comment_as("owner", "/aicr bypass all Hotfix.");

    stage.wait_for_checks(&head, PASSES);
    eventually(|| stage.scene.view(&head), |view| view.answers().len() == 1);
}

#[test]
fn someone_with_no_write_access_gets_only_so_many_answers() {
    let stage = Stage::github();
    let head = stage.open("fine\n");
    for _ in 0..12 {
        stage.scene.comment_as("visitor", "/aicr rerun");
    }
    assert_eq!(stage.expect_checks(&head, PASSES).answers().len(), 10);
}

#[test]
fn decisions_reach_harness_codes_merge_queue_whatever_the_commit_says() {
    let stage = Stage::on(FakeScene::harness(false), "");
    stage.edit_criterion(2, "bypassable", json!(true));
    let head = stage.open("BAD\nWRONG\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    dismiss_the_first_finding(&stage);
    stage
        .scene
        .comment_as("owner", "/aicr bypass Judged Known.");
    stage.expect_checks(&head, PASSES);
    let enqueue = |is_its_own: bool| {
        let local = stage.scene.local();
        local.git_args(&["commit", "-q", "--allow-empty", "-m", "Claims to be (#1)"]);
        let queued = local.git("rev-parse HEAD");
        stage.scene.edit(1, |pull| {
            pull.queued_as = is_its_own.then(|| queued.clone())
        });
        let event = json!({
            "trigger": "merge_queue_checks_requested", "commit_sha": queued, "branch": "main",
        });
        stage.scene.forge.deliver(stage.scene.name, event);
        queued
    };

    stage.expect_checks(&enqueue(true), PASSES);
    stage.expect_checks(&enqueue(false), ["failure", "failure"]);
}
