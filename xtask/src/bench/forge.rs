//! How many API requests it takes to publish a review on GitHub.

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::FakeModel;
use anyhow::Result;
use serde_json::json;

use super::installation::criteria;
use super::measure;
use super::table::{print_header, print_row};

pub fn count_requests() -> Result<()> {
    print_header(&[
        "Criteria",
        "First review",
        "Same head again",
        "First review, with the overall check",
    ]);
    for criteria_count in [1, 10, 40] {
        let scene = pull_request_with_a_fault(criteria_count, false);
        let model = FakeModel::flagging("WRONG");
        let first = requests_to_publish(&scene, &model)?;
        let again = requests_to_publish(&scene, &model)?;
        let gated = requests_to_publish(&pull_request_with_a_fault(criteria_count, true), &model)?;
        print_row([criteria_count, first, again, gated]);
    }
    Ok(())
}

fn pull_request_with_a_fault(criteria_count: usize, overall_check: bool) -> FakeScene {
    let scene = FakeScene::github_app();
    let repo = scene.local();
    let settings = json!({
        "space_path": "acme",
        "overall_check": overall_check,
        "criteria": criteria("Some", criteria_count),
    });
    repo.write("../settings.json", settings.to_string());
    repo.commit_as("Owner <owner@example.com>", &[("a.py", "old\n")]);
    repo.git("checkout -q -b topic");
    repo.commit(&[("a.py", "WRONG\n")]);
    scene.open();
    scene
}

fn requests_to_publish(scene: &FakeScene, model: &FakeModel) -> Result<usize> {
    let mut command = scene.local().command(super::release("aicr"));
    command
        .args(["review", "--settings", "../settings.json", "--pr"])
        .arg(scene.pull_url())
        .envs(scene.variables())
        .envs(model.variables());
    measure::time(&mut command)?;
    let mut requests = scene.forge.take_requests();
    requests.retain(|request| request.path.starts_with("/api/"));
    Ok(requests.len())
}
