//! What is particular to the service on GitLab.

use aicr_testkit::forge::{FakeScene, Scene, Trigger};
use aicr_testkit::{Http, eventually};
use serde_json::json;

use crate::stage::{Stage, a_merge_while_the_service_is_down, the_whole_story};
use crate::steps::{assert_contains, each};

#[test]
fn from_onboarding_to_an_aborted_review_and_a_bypass() {
    the_whole_story(&Stage::on(FakeScene::gitlab(), ""));
}

#[test]
fn a_merge_while_the_service_is_down_leaves_no_hole() {
    a_merge_while_the_service_is_down(FakeScene::gitlab(), |_| ());
}

#[test]
fn checks_wait_for_the_pipeline_and_follow_each_new_one_with_no_new_review() {
    for trigger in [Trigger::Branch, Trigger::MergedResults] {
        let stage = Stage::on(FakeScene::gitlab(), "");
        stage
            .scene
            .with_repository(|project| project.ci.trigger = None);
        let head = stage.open("BAD\n");
        let view = stage.expect_summary(&head);
        assert_eq!(view.checks.len(), 0);

        stage
            .scene
            .with_repository(|project| project.ci.trigger = Some(trigger));
        for _ in 0..2 {
            stage
                .scene
                .with_repository(|project| project.run_pipeline(1));
            assert_eq!(stage.scene.view(&head).checks.len(), 0);
            stage.scene.forge.announce_pipeline(stage.scene.name, 1);
            stage.expect_checks(&head, ["success", "failure"]);
        }
        assert_eq!(stage.runs(), ["complete"]);
    }
}

#[test]
fn the_sweep_finds_a_pipeline_whose_webhook_was_lost() {
    let stage = Stage::on(FakeScene::gitlab(), "--sweep-seconds 1");
    let head = stage.open("BAD\n");
    stage.expect_checks(&head, ["success", "failure"]);
    for trigger in [Trigger::MergeRequest, Trigger::MergeTrain] {
        stage.scene.with_repository(|project| {
            project.ci.trigger = Some(trigger);
            project.run_pipeline(1);
        });
        stage.expect_checks(&head, ["success", "failure"]);
    }
}

#[test]
fn a_group_is_onboarded_with_its_subgroups_and_no_two_projects_share_a_path() {
    let stage = Stage::not_onboarded(FakeScene::gitlab(), "");
    let git_dir = stage.scene.local().path().join(".git");
    for name in ["api", "team/api", "team--api", "../other/api"] {
        let name = format!("acme/org/{name}").replace("org/../", "");
        stage.scene.forge.add_repository(&name, &git_dir);
    }
    let body = json!({"connector_ref": "forge", "organization": "acme/org"});
    let outcome = stage.api.post("onboard?space_path=acme/pay", body).ok();
    let repositories = &outcome["repositories"];
    let paths = ["api", "team--api", "team--api", "team--squad--api"];
    let paths = paths.map(|name| format!("acme/pay/{name}"));
    assert_eq!(each(repositories, "repo_path"), paths);
    assert_eq!(each(repositories, "has_trigger"), [true, true, false, true]);
}

#[test]
fn a_project_that_was_onboarded_alone_keeps_its_path_when_its_group_follows() {
    let stage = Stage::on(FakeScene::gitlab(), "");
    let body = json!({"connector_ref": "forge", "organization": "acme/org"});
    let outcome = stage.api.post("onboard?space_path=acme/pay", body.clone());
    assert_eq!(
        each(&outcome.ok()["repositories"], "repo_path"),
        ["acme/pay/api"]
    );

    let elsewhere = stage.api.post("onboard?space_path=acme/web", body).ok();
    let error = elsewhere["repositories"][0]["error"].as_str().unwrap();
    assert_contains(error, "is onboarded elsewhere, at `acme/pay/api`");
}

#[test]
fn what_was_open_at_onboarding_is_reviewed_with_its_next_pipeline() {
    let stage = Stage::not_onboarded(FakeScene::gitlab(), "");
    let head = stage.open("BAD\n");
    stage.onboard();
    stage.scene.forge.announce_pipeline(stage.scene.name, 1);
    stage.node.wait_until_idle();
    assert_eq!(stage.scene.view(&head).checks.len(), 0);

    stage
        .scene
        .with_repository(|project| project.run_pipeline(1));
    stage.scene.forge.announce_pipeline(stage.scene.name, 1);
    stage.expect_checks(&head, ["success", "failure"]);
}

#[test]
fn a_pipeline_that_is_replaced_during_the_review_keeps_no_pending_check() {
    let stage = Stage::on(FakeScene::gitlab(), "");
    let head = stage.before_the_model_answers(|| {
        let head = stage.open("BAD\n");
        stage.wait_for_checks(&head, ["pending", "pending"]);
        stage
            .scene
            .with_repository(|project| project.run_pipeline(1));
        stage.scene.forge.announce_pipeline(stage.scene.name, 1);
        head
    });
    stage.expect_checks(&head, ["success", "failure"]);
    let states = stage.scene.with_repository(|it| it.states_by_pipeline());
    assert_eq!(states, [["canceled", "canceled"], ["success", "failed"]]);
}

#[test]
fn a_closed_merge_request_does_not_take_on_the_pass_of_another_on_its_commit() {
    let stage = Stage::on(FakeScene::gitlab(), "");
    let FakeScene { forge, name, .. } = &stage.scene;
    let local = stage.scene.local();
    local.commit(&[("a.py", "BAD\n")]);
    local.git("branch dev");
    local.commit(&[("b.py", "fine\n")]);
    stage.scene.open();
    forge.sync(name, 2, "topic");
    stage.scene.edit(2, |pull| pull.target = "dev".into());
    forge.sync(name, 2, "topic");
    forge.announce(name, 2, "opened");
    stage.node.wait_until_idle();

    stage.scene.set_open(false);
    stage.node.wait_until_idle();
    let failed = stage
        .scene
        .with_repository(|it| [1, 2].map(|n| it.failed_jobs(n).len()));
    assert_eq!(failed, [1, 0]);
}

#[test]
fn a_delivery_needs_the_secret() {
    let stage = Stage::on(FakeScene::gitlab(), "");
    let hook = stage.scene.forge.hooks(stage.scene.name).remove(0);
    let status = |token: &str| {
        let client = Http::new(&hook.url).with("x-gitlab-token", token);
        client.raw("POST", "", "application/json", "{}").status
    };
    assert_eq!([status(""), status("wrong")], [403, 403]);
    assert!(status(&hook.secret) < 300);
}

impl Stage {
    fn expect_summary(&self, head: &str) -> aicr_testkit::forge::View {
        let view = || self.scene.view(head);
        eventually(view, |view| view.marked("summary").len() == 1);
        self.node.wait_until_idle();
        view()
    }
}
