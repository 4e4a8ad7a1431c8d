//! How many API requests it takes to publish a review on GitHub and on GitLab.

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
        "First review on GitLab",
    ]);
    for criteria_count in [1, 10, 40] {
        let scene = pull_request_with_a_fault(FakeScene::github_app(), criteria_count, false);
        let model = FakeModel::flagging("WRONG");
        let first = requests_to_publish(&scene, &model)?;
        let again = requests_to_publish(&scene, &model)?;
        let scene = pull_request_with_a_fault(FakeScene::github_app(), criteria_count, true);
        let gated = requests_to_publish(&scene, &model)?;
        let scene = pull_request_with_a_fault(FakeScene::gitlab(), criteria_count, false);
        let on_gitlab = requests_to_publish(&scene, &model)?;
        let line_comments = scene.view("").marked("finding").len();
        let on_gitlab = format!("{on_gitlab}, of which {line_comments} line comments");
        let counts = [criteria_count, first, again, gated].map(|count| count.to_string());
        print_row(counts.into_iter().chain([on_gitlab]));
    }
    Ok(())
}

fn pull_request_with_a_fault(
    scene: FakeScene,
    criteria_count: usize,
    overall_check: bool,
) -> FakeScene {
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
