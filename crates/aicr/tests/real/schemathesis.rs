//! The API against its own OpenAPI description.

use aicr_testkit::forge::Scene;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::given;
use crate::stage::{REPO, Stage, user};

/// Some rules are beyond JSON Schema, such as "exactly one scope" and "the commit is the head", so
/// data that fits the schema may still be refused. `424` is a forge's refusal.
const CONFIG: &str = r#"
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400", "401", "403", "404", "409", "412", "424"]
"#;

const EVERY_PERMISSION: [&str; 5] = [
    "code_repo_view",
    "code_repo_review",
    "code_repo_reportCommitCheck",
    "core_user_view",
    "code_repo_edit",
];

#[test]
fn every_route_keeps_to_its_description() {
    let stage = Stage::github();
    // The description's examples name the repository `acme/api`.
    stage
        .api
        .post(&format!("offboard?{REPO}"), Value::Null)
        .ok();
    let onboarding = json!({
        "connector_ref": "forge",
        "repositories": [{"repo_path": "acme/api", "repo_identifier": "acme/api"}],
    });
    stage.api.post("onboard?space_path=acme", onboarding).ok();
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
    stage.scene.local().write("schemathesis.toml", CONFIG);

    // With the administrator's key, made-up connectors could run commands and call made-up
    // addresses. So it is used only for the routes that need it.
    let key = user(&stage.api, "tester", "acme", &EVERY_PERMISSION);
    assert_passes(&stage, &key, "--exclude-path-regex /keys/|/test$|/onboard$");
    assert_passes(
        &stage,
        ADMIN_KEY,
        "--include-path-regex /(users|grants|keys|audit)$",
    );
}

#[track_caller]
fn assert_passes(stage: &Stage, key: &str, filter: &str) {
    let mut schemathesis = stage.scene.local().command(given("SCHEMATHESIS"));
    let status = schemathesis
        .args(["run", &format!("{}/aicr/openapi.yaml", stage.node.url)])
        .args(["--header", &format!("x-api-key: {key}")])
        .args(filter.split(' '))
        .args("--checks all --seed 1 --max-examples 25 --no-color".split(' '))
        .status()
        .unwrap();
    assert!(status.success(), "with {filter}: {status}");
}
