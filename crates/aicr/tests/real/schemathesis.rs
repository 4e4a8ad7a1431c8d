//! The API against its own OpenAPI description.

use aicr_testkit::forge::Scene;

use crate::{given, stage::*};

/// Some rules are beyond JSON Schema, such as "exactly one scope" and "the commit is the head", so data
/// that fits the schema may still be refused. `424` is a forge's refusal.
const CONFIG: &str = r#"
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400", "401", "403", "404", "409", "412", "424"]
"#;

#[test]
fn every_route_keeps_to_its_description() {
    let stage = Stage::github();
    stage
        .api
        .post(&format!("offboard?{REPO}"), serde_json::Value::Null)
        .ok();
    let body = serde_json::json!({"connector_ref": "forge", "repositories": [{"repo_path": "acme/api", "repo_identifier": "acme/api"}]});
    stage.api.post("onboard?space_path=acme", body).ok();
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
    stage.scene.local().write("schemathesis.toml", CONFIG);
    // Not the administrator, with whom made-up connectors could run commands and call made-up addresses.
    let key = user(
        &stage.api,
        "tester",
        "acme",
        &[
            "code_repo_view",
            "code_repo_review",
            "code_repo_reportCommitCheck",
            "core_user_view",
            "code_repo_edit",
        ],
    );
    let runs = [
        (
            key.as_str(),
            "--exclude-path-regex",
            "/keys/|/test$|/onboard$",
        ),
        (
            aicr_testkit::service::ADMIN_KEY,
            "--include-path-regex",
            "/(users|grants|keys|audit)$",
        ),
    ];
    for (key, filter, paths) in runs {
        let mut schemathesis = stage.scene.local().command(given("SCHEMATHESIS"));
        schemathesis.args([
            "run",
            &format!("{}/aicr/openapi.yaml", stage.node.url),
            "--header",
            &format!("x-api-key: {key}"),
            filter,
            paths,
        ]);
        assert!(
            schemathesis
                .args("--checks all --seed 1 --max-examples 25 --no-color".split(' '))
                .status()
                .unwrap()
                .success()
        );
    }
}
