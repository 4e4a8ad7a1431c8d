//! How many API requests it takes to publish a review on GitHub.

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::FakeModel;
use anyhow::Result;
use serde_json::json;

use super::installation::criteria;
use super::measure::measure;
use super::{print_header, print_row};

pub fn count_requests() -> Result<()> {
    print_header(&["Criteria", "First review", "Same head again"]);
    for count in [1, 10, 40] {
        let (scene, model) = (FakeScene::github_app(), FakeModel::flagging("WRONG"));
        let settings = json!({"space_path": "acme", "criteria": criteria("Some", count)});
        scene
            .local()
            .write("../settings.json", settings.to_string());
        scene
            .local()
            .commit_as("Owner <owner@example.com>", &[("a.py", "old\n")]);
        scene.local().git("checkout -q -b topic");
        scene.local().commit(&[("a.py", "WRONG\n")]);
        scene.open();
        let publish = || {
            let mut command = scene.local().command(super::release("aicr"));
            command.args([
                "review",
                "--settings",
                "../settings.json",
                "--pr",
                &scene.pull_url(),
            ]);
            measure(
                command.envs(scene.variables()).envs(model.variables()),
                false,
            )?;
            anyhow::Ok(
                scene
                    .forge
                    .take_requests()
                    .iter()
                    .filter(|request| request.path.starts_with("/api/"))
                    .count(),
            )
        };
        print_row([count, publish()?, publish()?]);
    }
    Ok(())
}
