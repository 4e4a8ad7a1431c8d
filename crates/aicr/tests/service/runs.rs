//! From a webhook to the checks.

use aicr_testkit::forge::{FakeScene, Fault, Scene};
use aicr_testkit::model::Answer;
use aicr_testkit::{Http, eventually};
use serde_json::{Value, json};

use crate::stage::*;
use crate::steps::{assert_contains, each};

#[test]
fn on_github() {
    the_whole_story(&Stage::github());
}

#[test]
fn on_harness_code() {
    the_whole_story(&Stage::on(FakeScene::harness(false), ""));
}

#[test]
fn on_github_as_an_app() {
    let stage = Stage::on(FakeScene::github_app(), "");
    stage.scene.forge.install_app_hook(&format!(
        "{}/aicr/v1/webhooks/app?space_path=acme&name=forge",
        stage.node.url
    ));
    the_whole_story(&stage);

    stage.set_answer(Some(Answer::Refusal));
    let head = stage.push("new\n");
    stage.expect_checks(&head, ["error", "success"]);
    stage.set_answer(None);
    let button = json!({
        "action": "rerequested",
        "check_run": {"head_sha": head},
        "sender": {"login": "owner"},
    });
    stage.scene.forge.deliver(stage.scene.name, button);
    stage.expect_checks(&head, ["success", "success"]);
}

#[test]
fn a_delivery_with_a_wrong_signature_is_refused() {
    let stage = Stage::github();
    let hook = &stage.scene.forge.hooks(stage.scene.name)[0];
    let signature = format!("sha256={}", "0".repeat(64));
    let sender = Http::new(&hook.url).with("x-hub-signature-256", &signature);
    let event = json!({"action": "opened", "pull_request": {"number": 1}});
    assert_eq!(sender.post("", event).status, 403);
}

#[test]
fn repeated_deliveries_do_no_harm() {
    let stage = Stage::github();
    let head = stage.open("WRONG\n");
    let before = stage.expect_checks(&head, ["failure", "success"]);
    stage.model.take();

    stage.scene.comment_as("owner", "An ordinary comment.");
    for action in [
        "closed",
        "synchronize",
        "opened",
        "opened",
        "labeled",
        "edited",
    ] {
        let statuses = stage.scene.forge.announce(stage.scene.name, 1, action);
        assert_eq!(statuses, [202], "{action}");
    }

    let after = stage.expect_checks(&head, ["failure", "success"]);
    assert_eq!(after.marked(""), before.marked(""));
    assert_eq!(stage.runs(), ["complete"]);
    assert_eq!(stage.model.take().len(), 0, "calls to the model");
}

#[test]
fn the_sweep_finds_a_push_whose_webhook_never_came_and_leaves_older_pull_requests() {
    let stage = Stage::not_onboarded(FakeScene::github(), "--sweep-seconds 1");
    let old = stage.open("BAD\n");
    stage.onboard();
    stage.scene.local().git("checkout -q -b other");
    let head = stage.scene.local().commit(&[("a.py", "WRONG\n")]);
    stage.scene.forge.sync(stage.scene.name, 2, "other");
    stage.expect_checks(&head, ["failure", "success"]);
    assert!(stage.scene.view(&old).checks.is_empty());
    assert_eq!(
        stage.api.post("rerun?space_path=acme", Value::Null).ok()["pull_requests"],
        2
    );
    stage.expect_checks(&old, ["success", "failure"]);
}

#[test]
fn a_retargeted_pull_request_is_reviewed_again_and_a_queued_commit_keeps_its_bypass() {
    let stage = Stage::github();
    stage.scene.local().commit(&[("b.py", "WRONG\n")]);
    stage.scene.local().git("branch stacked");
    let head = stage.open("BAD\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    stage.scene.edit(1, |pull| pull.target = "stacked".into());
    stage.scene.forge.announce(stage.scene.name, 1, "edited");
    stage.expect_checks(&head, ["success", "failure"]);

    stage.bypass_the_pattern();
    let queued = stage.scene.local().commit(&[]);
    let group = json!({
        "head_sha": queued,
        "head_ref": "refs/heads/gh-readonly-queue/stacked/pr-1-a",
        "base_sha": stage.scene.local().git("rev-parse stacked"),
        "base_ref": "refs/heads/stacked",
    });
    stage.scene.forge.deliver(
        stage.scene.name,
        json!({"action": "checks_requested", "merge_group": group}),
    );
    stage.expect_checks(&queued, ["success", "success"]);
}

#[test]
fn a_commit_in_harness_codes_queue_is_judged_with_its_pull_requests_title() {
    let stage = Stage::on(FakeScene::harness(false), "");
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["success", "success"]);
    stage.model.take();

    let local = stage.scene.local();
    local.write("a.py", "merged\n");
    local.git_args(&["commit", "-qam", "Squashed"]);
    let queued = local.git("rev-parse HEAD");
    stage
        .scene
        .edit(1, |pull| pull.queued_as = Some(queued.clone()));
    let event = json!({
        "trigger": "merge_queue_checks_requested",
        "commit_sha": queued,
        "branch": "main",
    });
    stage.scene.forge.deliver(stage.scene.name, event);

    let asked = eventually(
        || stage.model.take().pop().map(|it| it.request),
        Option::is_some,
    );
    assert_contains(asked.unwrap().question(), "| A change");
}

#[test]
fn a_finding_that_the_model_overlooks_stands_until_it_is_judged_afresh() {
    let stage = Stage::github();
    let head = stage.open("WRONG\n");
    stage.expect_checks(&head, ["failure", "success"]);

    // Every judging conversation now passes, and the verifier refutes nothing.
    let pass = json!({"verdicts": {"2": "pass"}, "risk": "low"});
    stage.set_answer(Some(Answer::json(pass)));
    let head = stage.scene.local().commit(&[("README", "Words.\n")]);
    stage.scene.push();
    stage.expect_checks(&head, ["failure", "success"]);

    stage.judge_afresh();
    stage.expect_checks(&head, ["success", "success"]);
}

#[test]
fn an_outage_gives_errors_and_is_retried_by_itself() {
    let stage = Stage::on(FakeScene::github(), "--lease-seconds 3");
    stage.set_answer(Some(Answer::error(529, "overloaded")));
    let head = stage.open("fine\n");
    stage.wait_for_checks(&head, ["error", "success"]);
    stage.set_answer(None);
    stage.expect_checks(&head, ["success", "success"]);

    stage.scene.forge.set_faults(|request| {
        request
            .path
            .contains(".git/")
            .then(|| Fault::Refuse(503, vec![]))
    });
    let head = stage.push("BAD\n");
    stage.wait_for_checks(&head, ["error", "error"]);
    stage.scene.forge.set_faults(|_| None);
    stage.expect_checks(&head, ["success", "failure"]);
}

#[test]
fn a_rerun_on_the_pull_request_rolls_no_dice() {
    let stage = Stage::github();
    let head = stage.open("WRONG\n");
    stage.expect_checks(&head, ["failure", "success"]);
    stage.set_answer(Some(Answer::json(
        json!({"verdicts": {"2": "pass"}, "risk": "low"}),
    )));
    stage.scene.comment_as("author", "/aicr rerun");
    stage.expect_checks(&head, ["failure", "success"]);
    let head = stage.push("WRONG\n");
    stage.expect_checks(&head, ["failure", "success"]);
    stage.judge_afresh();
    stage.expect_checks(&head, ["success", "success"]);

    let log = stage.api.get("audit?space_path=acme/pay").ok();
    assert_eq!(each(&log, "action")[..2], ["review.rerun"; 2]);
    assert_eq!(each(&log, "actor")[..2], ["admin", "author"]);
    assert_eq!(log[0]["detail"], "afresh");
}

#[test]
fn daily_budgets_hold() {
    for (option, for_another) in [
        ("--author-budget", "success"),
        ("--account-budget", "error"),
    ] {
        let stage = Stage::on(FakeScene::github(), &format!("{option} 12000"));
        let review = |head: String| {
            stage.node.wait_until_idle();
            stage.scene.view(&head).checks["aicr_Judged_2"].clone()
        };
        assert_eq!(review(stage.open("1\n")).state, "success");
        let check = (2..30)
            .map(|n| review(stage.push(&format!("{n}\n"))))
            .find(|check| check.state != "success")
            .unwrap();
        assert_eq!(check.state, "error");
        assert_contains(&check.summary, "budget");
        let spent = stage.node.metric("aicr_tokens_total");
        assert!((6_000..=12_000).contains(&spent), "{option}: {spent}");

        stage.scene.edit(1, |pull| pull.author = "owner".into());
        assert_eq!(review(stage.push("by another\n")).state, for_another);
    }
}

#[test]
fn a_review_outlives_its_node_however_that_ends() {
    for signal in ["SIGKILL", "SIGTERM"] {
        let mut stage = Stage::on(FakeScene::github(), "--lease-seconds 2");
        let head = stage.mid_review(|| stage.open("WRONG\n"));
        let exit = stage.node.daemon.stop(signal);
        assert_eq!(exit.success(), signal == "SIGTERM", "{signal}: {exit}");

        stage.node.restart();
        let view = stage.expect_checks(&head, ["failure", "success"]);
        assert_eq!(view.comments.len(), 3, "{signal}: {:#?}", view.comments);
        assert_eq!(stage.runs(), ["complete", "failed"]);
    }
}

#[test]
fn the_service_takes_no_settings_from_the_repository() {
    let stage = Stage::github();
    stage
        .scene
        .local()
        .write("aicr.toml", "repo_path = 'acme/pay/api'");
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
}

#[test]
fn nothing_is_reviewed_without_the_agents_permissions() {
    let stage = Stage::github();
    let login = "acme/aicr_service_account";
    let none = json!({"login": login, "space_path": "acme", "permissions": []});
    stage.api.send("PUT", "grants", none).ok();

    let view = stage.expect_checks(&stage.open("fine\n"), ["error", "error"]);
    assert_contains(&view.checks["aicr_Judged_2"].summary, "code_repo_view");
}

#[test]
fn a_shared_commit_stays_pending_while_any_of_its_reviews_runs() {
    let stage = Stage::github();
    stage.scene.local().commit(&[("first.py", "WRONG\n")]);
    stage.scene.local().git("branch stacked");
    let head = stage.mid_review(|| stage.open("fine\n"));
    stage.scene.forge.sync(stage.scene.name, 2, "topic");
    stage.scene.edit(2, |pull| pull.target = "stacked".into());
    stage.scene.forge.announce(stage.scene.name, 2, "opened");
    let second = || stage.scene.forge.view(stage.scene.name, 2, &head);
    let view = eventually(second, |view| !view.marked("summary").is_empty());
    assert_eq!(view.states(), ["pending", "pending"]);
    assert!(view.checks["aicr_Judged_2"].summary.starts_with("PR 1: "));
}

#[test]
fn the_sweep_publishes_what_the_forge_refused_for_a_while() {
    let stage = Stage::on(FakeScene::github(), "--lease-seconds 1 --sweep-seconds 1");
    let mut refusals = 0..6;
    stage.scene.forge.set_faults(move |request| {
        let is_refused = request.body["state"] == "success" && refusals.next().is_some();
        is_refused.then(|| Fault::Refuse(401, vec![]))
    });
    stage.expect_checks(&stage.open("fine\n"), ["success", "success"]);
}

#[test]
fn a_pass_that_is_held_up_does_not_overwrite_a_failure_on_the_same_commit() {
    let stage = Stage::github();
    let FakeScene { forge, name, .. } = &stage.scene;
    stage.scene.local().commit(&[("first.py", "BAD\n")]);
    stage.scene.local().git("branch stacked");
    let head = stage.scene.local().commit(&[("a.py", "fine\n")]);
    let (held_up, is_held_up) = std::sync::mpsc::sync_channel(1);
    let mut held_up = Some(held_up);
    forge.set_faults(move |request| {
        held_up
            .take_if(|_| request.body["state"] == "success")?
            .send(())
            .unwrap();
        Some(Fault::Refuse(429, vec![("retry-after", "2")]))
    });
    forge.sync(name, 2, "topic");
    stage.scene.edit(2, |pull| pull.target = "stacked".into());
    forge.announce(name, 2, "opened");
    is_held_up.recv().unwrap();
    stage.scene.open();
    stage.expect_checks(&head, ["success", "failure"]);
}

#[test]
fn on_harness_code_a_retargeted_pull_request_is_reviewed_again() {
    let stage = Stage::on(FakeScene::harness(false), "");
    stage.scene.local().commit(&[("b.py", "WRONG\n")]);
    stage.scene.local().git("branch stacked");
    let head = stage.open("fine\n");
    stage.expect_checks(&head, ["failure", "success"]);
    stage.scene.edit(1, |pull| pull.target = "stacked".into());
    stage
        .scene
        .forge
        .announce(stage.scene.name, 1, "target_branch_changed");
    stage.expect_checks(&head, ["success", "success"]);
}

#[test]
fn judging_afresh_outlasts_an_outage() {
    let stage = Stage::on(FakeScene::github(), "--lease-seconds 3");
    let head = stage.open("WRONG\n");
    stage.expect_checks(&head, ["failure", "success"]);
    stage.set_answer(Some(Answer::error(529, "overloaded")));
    stage.judge_afresh();
    stage.wait_for_checks(&head, ["error", "success"]);

    let pass = json!({"verdicts": {"2": "pass"}, "risk": "low"});
    stage.set_answer(Some(Answer::json(pass)));
    stage.expect_checks(&head, ["success", "success"]);
}

#[test]
fn the_sweep_takes_up_a_review_whose_job_gave_up() {
    let mut stage = Stage::on(FakeScene::github(), "--lease-seconds 1 --sweep-seconds 1");
    let head = stage.mid_review(|| stage.open("fine\n"));
    let mut refusals = 0..6;
    stage.scene.forge.set_faults(move |request| {
        let is_refused = request.path.ends_with("/pulls/1") && refusals.next().is_some();
        is_refused.then(|| Fault::Refuse(401, vec![]))
    });

    stage.node.restart();
    stage.expect_checks(&head, ["success", "success"]);
}
