//! A result holds exactly while all that it rests on does. No sweep comes within these tests.

use std::sync::{Arc, Barrier};

use aicr_testkit::forge::{FakeScene, Fault, Scene};
use aicr_testkit::model::Answer;
use serde_json::{Value, json};

use crate::stage::*;
use crate::steps::assert_contains;

fn open_second(stage: &Stage, source: &str, target: &str) {
    let FakeScene { forge, name, .. } = &stage.scene;
    forge.sync(name, 2, source);
    stage.scene.edit(2, |pull| pull.target = target.into());
    forge.sync(name, 2, source);
    forge.announce(name, 2, "opened");
}

fn retarget_first(stage: &Stage, target: &str) {
    stage.scene.edit(1, |pull| pull.target = target.into());
    stage.scene.forge.sync(stage.scene.name, 1, "topic");
    stage.scene.forge.announce(stage.scene.name, 1, "edited");
}

/// `topic` has a bad commit, and pull request 2 adds a good one to it. Gives that one.
fn stack_on_a_bad_commit(stage: &Stage) -> String {
    let local = stage.scene.local();
    local.commit(&[("bad.py", "BAD\n")]);
    local.git("checkout -q -b upper");
    let upper = local.commit(&[("upper.py", "fine\n")]);
    open_second(stage, "upper", "topic");
    stage.node.wait_until_idle();
    assert_eq!(states_on(stage, &upper), ["success", "success"]);
    local.git("checkout -q topic");
    upper
}

fn states_on(stage: &Stage, commit: &str) -> Vec<String> {
    let checks = stage.scene.forge.checks(stage.scene.name, commit);
    checks.into_values().map(|check| check.state).collect()
}

#[test]
fn a_commit_that_the_pull_request_below_drops_counts_against_the_one_above() {
    let stage = Stage::github();
    let upper = stack_on_a_bad_commit(&stage);
    stage.scene.open();
    stage.node.wait_until_idle();

    stage.scene.local().git("reset -q --hard main");
    stage.push("fine\n");
    stage.expect_checks(&upper, ["success", "failure"]);
}

#[test]
fn so_does_one_that_a_branch_with_no_pull_request_drops() {
    for scene in [FakeScene::github(), FakeScene::harness(false)] {
        let stage = Stage::on(scene, "");
        let upper = stack_on_a_bad_commit(&stage);

        stage.scene.local().git("reset -q --hard main");
        stage.scene.forge.announce_push(stage.scene.name, "topic");
        stage.node.wait_until_idle();
        assert_eq!(states_on(&stage, &upper), ["success", "failure"]);
    }
}

#[test]
fn a_push_to_the_target_that_keeps_the_merge_base_costs_nothing() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("fine\n"), ["success", "success"]);
    stage.scene.local().git("checkout -q main");
    stage.scene.local().commit(&[("other.py", "BAD\n")]);
    stage.scene.forge.take_requests();

    stage.scene.forge.announce_push(stage.scene.name, "main");
    stage.node.wait_until_idle();
    let mut to_the_api = stage.scene.forge.take_requests();
    to_the_api.retain(|request| request.path.starts_with("/api/"));
    assert!(to_the_api.is_empty(), "{to_the_api:#?}");
    assert_eq!(stage.runs(), ["complete"]);
}

#[test]
fn a_shared_commit_fails_while_any_of_its_pull_requests_does() {
    let stage = Stage::github();
    stage.scene.local().commit(&[("bad.py", "BAD\n")]);
    stage.scene.local().git("branch with-the-bad-file");
    let head = stage.open("fine\n");
    open_second(&stage, "topic", "main");
    stage.expect_checks(&head, ["success", "failure"]);

    retarget_first(&stage, "with-the-bad-file");
    stage.node.wait_until_idle();
    let check = &stage.scene.view(&head).checks["aicr_Pattern_1"];
    assert_eq!(check.state, "failure");
    assert!(check.summary.starts_with("PR 2: "), "{check:?}");

    stage.scene.edit(2, |pull| pull.is_open = false);
    stage.scene.forge.announce(stage.scene.name, 2, "closed");
    stage.expect_checks(&head, ["success", "success"]);
}

#[test]
fn a_slow_job_that_leaves_a_shared_commit_does_not_undo_a_change_of_settings() {
    let stage = Stage::github();
    let FakeScene { forge, name, .. } = &stage.scene;
    let shared = stage.open("fine\n");
    stage.scene.local().git("checkout -q -b other");
    open_second(&stage, "other", "main");
    stage.expect_checks(&shared, ["success", "success"]);

    let next = stage.scene.local().commit(&[("b.py", "more\n")]);
    let barrier = Arc::new(Barrier::new(2));
    let mut hold = Some(Fault::Hold(barrier.clone()));
    forge.set_faults(move |request| hold.take_if(|_| request.path.contains(&next)));
    forge.sync(name, 2, "other");
    forge.announce(name, 2, "synchronize");
    barrier.wait();

    stage.edit_criterion(1, "pattern", json!("fine"));
    stage.wait_for_checks(&shared, ["success", "failure"]);
    barrier.wait();
    stage.expect_checks(&shared, ["success", "failure"]);
}

#[test]
fn an_edit_to_the_description_takes_a_new_review() {
    let stage = Stage::github();
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["success", "success"]);

    stage.set_answer(Some(Answer::Refusal));
    stage
        .scene
        .edit(1, |pull| pull.description = "No ticket.".into());
    stage.scene.forge.announce(stage.scene.name, 1, "edited");
    stage.expect_checks(&head, ["error", "success"]);
}

#[test]
fn a_change_of_settings_takes_a_new_review() {
    let stage = Stage::github();
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["success", "success"]);

    stage.edit_criterion(1, "pattern", json!("fine"));
    stage.expect_checks(&head, ["success", "failure"]);
}

#[test]
fn a_retargeted_pull_request_is_pending_while_it_waits_for_a_slot() {
    let stage = Stage::on(FakeScene::github(), "--max-reviews 1");
    let local = stage.scene.local();
    local.git("branch old-main");
    local.commit(&[("bad.py", "BAD\n")]);
    local.git("branch -f main");
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["success", "success"]);

    local.git("checkout -q -b other main");
    local.commit(&[("other.py", "slow\n")]);
    stage.mid_review(|| open_second(&stage, "other", "main"));
    retarget_first(&stage, "old-main");
    stage.wait_for_checks(&head, ["pending", "pending"]);
    assert_eq!(stage.runs(), ["complete"], "it found a slot");

    stage.scene.edit(2, |pull| pull.is_open = false);
    stage.scene.forge.announce(stage.scene.name, 2, "closed");
    stage.expect_checks(&head, ["success", "failure"]);
}

#[test]
fn a_force_push_back_to_a_reviewed_commit_has_its_overview_again() {
    let stage = Stage::github();
    let first = stage.open("WRONG\n");
    stage.expect_checks(&first, ["failure", "success"]);
    let overview = stage.get("overview");
    stage.mid_review(|| stage.push("slow\n"));

    stage.scene.local().git(&format!("reset -q --hard {first}"));
    stage.scene.push();
    stage.expect_checks(&first, ["failure", "success"]);
    assert_eq!(stage.get("overview"), overview);
}

#[test]
fn offboarding_leaves_a_shared_commit_with_its_worst_result() {
    let stage = Stage::github();
    stage.scene.local().commit(&[("bad.py", "BAD\n")]);
    stage.scene.local().git("branch with-the-bad-file");
    let head = stage.open("fine\n");
    open_second(&stage, "topic", "with-the-bad-file");
    stage.expect_checks(&head, ["success", "failure"]);
    stage.scene.forge.take_requests();

    stage
        .api
        .post(&format!("offboard?{REPO}"), Value::Null)
        .ok();
    stage.expect_checks(&head, ["success", "failure"]);
    let mut passes = stage.scene.forge.take_requests();
    passes.retain(|request| request.body["state"] == "success");
    assert!(passes.is_empty(), "{passes:#?}");
}

#[test]
fn two_pull_requests_can_swap_their_heads() {
    let stage = Stage::github();
    let FakeScene { forge, name, .. } = &stage.scene;
    let local = stage.scene.local();
    let mut heads = [stage.open("BAD\n"), String::new()];
    local.git("checkout -q -b other main");
    heads[1] = local.commit(&[("a.py", "fine\n")]);
    open_second(&stage, "other", "main");
    local.git("checkout -q main");

    for _ in 0..3 {
        stage.node.wait_until_idle();
        heads.reverse();
        local.git(&format!("branch -f topic {}", heads[0]));
        local.git(&format!("branch -f other {}", heads[1]));
        forge.sync(name, 1, "topic");
        forge.sync(name, 2, "other");
        // This asks for both jobs at the same instant.
        stage.api.post("rerun?space_path=acme", Value::Null).ok();
    }
    stage.expect_checks(&heads[0], ["success", "success"]);
    stage.expect_checks(&heads[1], ["success", "failure"]);
}

#[test]
fn a_bypass_is_refused_once_the_results_that_it_names_lack_a_failure() {
    let stage = Stage::github();
    let head = stage.open("BAD\n");
    stage.expect_checks(&head, ["success", "failure"]);
    let seen = stage.get("runs")["runs"][0]["id"].clone();
    let bypass = || {
        let body = json!({"criterion_id": 1, "reason": "known", "run_id": seen});
        stage.post("bypass", body)
    };

    // Another run that comes to the same is no news.
    stage.judge_afresh();
    stage.node.wait_until_idle();
    bypass().ok();

    stage
        .report(&head, json!([{"id": 2, "status": "failure"}]))
        .ok();
    assert_contains(&bypass().text, "the results have changed");
}
