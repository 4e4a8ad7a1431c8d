//! What is particular to decisions with no service, where the summary comment is the only record.

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::{Answer, FakeModel, Prompt};
use serde_json::json;

use crate::conformance::{open, publish, succeeds};
use crate::github::in_actions;
use crate::support::*;

const BYPASSABLE: &str = "--settings bypassable.toml --no-cache";

/// Opens a pull request and reviews it, by [`BYPASSABLE`]. Gives its head.
fn reviewed(scene: &FakeScene, model: &FakeModel, text: &str) -> String {
    let settings = SETTINGS.replace("enabled = true", "enabled = true, bypassable = true");
    scene.local().write("../home/bypassable.toml", settings);
    let head = open(scene, &[("a.py", text)]);
    succeeds(&mut publish(scene, model, BYPASSABLE));
    model.take();
    head
}

fn push(scene: &FakeScene, text: &str) -> String {
    let head = scene.local().commit(&[("a.py", text)]);
    scene.push();
    head
}

#[test]
fn a_bypass_that_no_job_saw_before_a_push_covers_only_what_was_shown() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    reviewed(&scene, &model, "BAD\nWRONG\n");
    scene.comment_as("owner", "/aicr bypass all Both are known.");
    let head = push(&scene, "BAD\nWRONG\nBAD again\n");

    succeeds(&mut publish(&scene, &model, BYPASSABLE));

    let view = scene.view(&head);
    assert_eq!(view.states(), ["success", "failure"]);
    assert_contains(view.answers()[0], "anything new is not covered");
}

#[test]
fn a_command_from_before_any_results_is_refused() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let head = open(&scene, &[("a.py", "BAD\n")]);
    scene.comment_as("owner", "/aicr bypass all Whatever it finds.");

    succeeds(&mut publish(&scene, &model, ""));

    let view = scene.view(&head);
    assert_eq!(view.states(), ["success", "failure"]);
    assert_contains(view.answers()[0], "no results to decide about");
}

#[test]
fn deleting_an_answer_does_not_have_its_command_obeyed_again() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    reviewed(&scene, &model, "BAD\n");
    scene.comment_as("owner", "/aicr bypass all It is known.");
    succeeds(&mut publish(&scene, &model, BYPASSABLE));
    let head = push(&scene, "BAD\nBAD again\n");
    succeeds(&mut publish(&scene, &model, BYPASSABLE));

    scene.edit(1, |pull| pull.delete_comments_with("aicr:answer"));
    succeeds(&mut publish(&scene, &model, BYPASSABLE));

    assert_eq!(scene.view(&head).states(), ["success", "failure"]);
}

#[test]
fn a_review_too_large_for_the_memo_can_still_be_bypassed() {
    let scene = FakeScene::harness(false);
    let model = FakeModel::flagging("WRONG");
    let line = |number: u64| format!("BAD {:x}\n", aicr_results::stable_hash(&number.to_string()));
    let text: String = (0..1_000).map(line).collect();
    let head = reviewed(&scene, &model, &text);
    scene.comment_as("owner", "/aicr bypass Pattern They are generated.");

    for _ in 0..2 {
        succeeds(&mut publish(&scene, &model, BYPASSABLE));
        assert_eq!(scene.view(&head).states(), ["success", "success"]);
    }
}

#[test]
fn a_job_retires_no_check_of_another_job() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let head = reviewed(&scene, &model, "BAD\n");
    let other = json!({"repo_path": "acme/api", "criteria": [
        {"id": 9, "title": "Other", "description": "d", "pattern": "x", "enabled": true},
    ]});
    scene.local().write("../home/other.json", other.to_string());

    succeeds(&mut publish(&scene, &model, "--settings other.json"));

    assert_eq!(
        scene.view(&head).states(),
        ["success", "success", "failure"]
    );
}

#[test]
fn the_overall_check_does_not_pass_beside_another_jobs_failure() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let other = json!({"repo_path": "acme/api", "overall_check": true, "criteria": [
        {"id": 9, "title": "Other", "description": "d", "pattern": "x", "enabled": true},
    ]});
    let mut head = reviewed(&scene, &model, "BAD\n");
    scene.local().write("../home/other.json", other.to_string());
    for expected in ["failure", "success"] {
        succeeds(&mut publish(&scene, &model, "--settings other.json"));
        assert_eq!(scene.view(&head).checks["aicr"].state, expected);
        head = push(&scene, &format!("fine after {expected}\n"));
        succeeds(&mut publish(&scene, &model, BYPASSABLE));
    }
}

#[test]
fn the_overall_check_fails_a_change_that_would_stop_every_review() {
    let scene = FakeScene::github();
    let settings = format!("overall_check = true\n{SETTINGS}");
    scene.local().commit(&[("aicr.toml", &settings)]);
    scene.local().git("checkout -q -b topic");
    let head = scene
        .local()
        .commit(&[("aicr.toml", &settings.replace("overall", "ovrall"))]);
    scene.open();
    succeeds(&mut publish(&scene, &FakeModel::flagging("WRONG"), ""));
    let overall = &scene.view(&head).checks["aicr"];
    assert_eq!(overall.state, "failure");
    assert_contains(&overall.summary, "makes the settings invalid");
}

#[test]
fn the_job_of_a_comment_costs_nothing_and_a_merge_queue_commit_gets_its_decisions() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let head = open(&scene, &[("a.py", "BAD\nWRONG\n")]);
    let settings = SETTINGS.replace("enabled = true", "enabled = true, bypassable = true");
    scene.local().write("../home/bypassable.toml", settings);
    let job = |event| succeeds(in_actions(&scene, &model, &event).args(BYPASSABLE.split(' ')));
    job(json!({"action": "opened", "pull_request": {"number": 1}}));
    model.take();

    scene.reply_as("owner", "a.py:1", "/aicr dismiss It is a fixture.");
    scene.comment_as("owner", "/aicr bypass Judged It is known.");
    job(json!({"comment": {}, "pull_request": {"number": 1}}));
    job(json!({"comment": {}, "issue": {"number": 1, "pull_request": {}}}));
    assert_eq!(scene.view(&head).states(), ["success", "success"]);
    assert_eq!(model.take().len(), 0);

    let queued = scene.local().commit(&[("other.txt", "From the queue.\n")]);
    job(json!({"action": "checks_requested", "merge_group": {
        "head_sha": queued,
        "head_ref": "refs/heads/gh-readonly-queue/main/pr-1-abc",
        "base_sha": scene.local().git("rev-parse main"),
        "base_ref": "refs/heads/main",
    }}));
    assert_eq!(scene.view(&queued).states(), ["success", "success"]);
}

#[test]
fn a_withdrawal_under_another_prompt_is_checked_again() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let head = reviewed(&scene, &model, "WRONG\nGUARD\n");
    scene.reply_as("author", "a.py:1", "/aicr see a.py");
    succeeds(&mut publish(&scene, &model, BYPASSABLE));
    assert_eq!(scene.view(&head).states(), ["success", "success"]);

    let settings = SETTINGS.replace("enabled = true", "enabled = true, bypassable = true");
    let stricter = format!("system_prompt = 'Be strict.'\n{settings}");
    scene.local().write("../home/bypassable.toml", stricter);
    let strict = FakeModel::start(|request| match Prompt::read(request) {
        prompt if prompt.is_verifying => prompt.rule(|_| true),
        prompt => Answer::json(prompt.answer(vec![])),
    });
    succeeds(&mut publish(&scene, &strict, BYPASSABLE));

    assert_eq!(scene.view(&head).states(), ["failure", "success"]);
}

#[test]
fn what_was_retargeted_and_merged_before_its_next_run_is_judged_again() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let head = reviewed(&scene, &model, "BAD\n");
    scene.comment_as("owner", "/aicr bypass all It is known.");
    succeeds(&mut publish(&scene, &model, BYPASSABLE));
    scene.local().git("branch strict main");
    scene.edit(1, |pull| pull.target = "strict".to_owned());
    scene.merge();

    let settings = SETTINGS.replace("bypassable = true", "bypassable = false");
    scene.local().write("../home/bypassable.toml", settings);
    succeeds(&mut publish(&scene, &model, BYPASSABLE));

    assert_eq!(scene.view(&head).states(), ["success", "failure"]);
}

#[test]
fn the_summary_warns_of_a_change_that_breaks_the_settings() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let broken =
        "repo_path = 'acme/api'\ncriteria = [{title = 't', description = 'd', fail_at = 'hgih'}]";
    let head = open(&scene, &[("aicr.toml", broken)]);

    succeeds(&mut publish(&scene, &model, ""));

    assert_contains(&scene.view(&head).marked("summary")[0].body, "invalid");
}
