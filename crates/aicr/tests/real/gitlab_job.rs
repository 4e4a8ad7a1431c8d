//! The job from the manual that holds a pipeline until the service's check is in it.

use std::process::Command;

use aicr_testkit::forge::{FakeScene, READ_TOKEN, Scene};
use serde_json::json;

use crate::stage::Stage;
use crate::support::{root, run};

/// Its script, which gives up here where it would wait.
fn job(scene: &FakeScene, head: &str) -> Command {
    let page = std::fs::read_to_string(root().join("docs/gitlab.md")).unwrap();
    let (_, script) = page.split_once("  script: |\n").unwrap();
    let (script, _) = script.split_once("```").unwrap();
    let pipeline_id = scene.with_repository(|project| project.head_pipeline_id(1));
    let mut job = scene.local().command("sh");
    job.args(["-c", &format!("sleep() {{ exit 1; }}\n{script}")])
        .env("CI_API_V4_URL", scene.forge.server.url() + "/api/v4")
        .env("CI_PROJECT_ID", scene.name.replace('/', "%2F"))
        .env("CI_COMMIT_SHA", head)
        .env("CI_PIPELINE_ID", pipeline_id.to_string())
        .env("READ_API_TOKEN", READ_TOKEN);
    job
}

#[test]
fn it_ends_only_once_the_check_is_in_its_own_pipeline() {
    let stage = Stage::on(FakeScene::gitlab(), "");
    let setting = json!({"space_path": "acme/pay", "overall_check": true});
    stage.api.post("settings", setting).ok();
    let head = stage.open("BAD\n");
    stage.node.wait_until_idle();
    run(&mut job(&stage.scene, &head)).exits_with(0);

    stage
        .scene
        .with_repository(|project| project.run_pipeline(1));
    run(&mut job(&stage.scene, &head)).exits_with(1);
    stage.scene.forge.announce_pipeline(stage.scene.name, 1);
    stage.node.wait_until_idle();
    run(&mut job(&stage.scene, &head)).exits_with(0);
}
