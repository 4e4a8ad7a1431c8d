//! Onboarding, and the connectors that bound it.

use aicr_testkit::forge::{FakeScene, READ_TOKEN, Scene, TOKEN};
use aicr_testkit::model::KEY;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::{stage::*, support::*};

#[test]
fn onboarding_repeats_and_offboarding_stops_reviews() {
    let stage = Stage::github();
    let (api, hooks) = (&stage.api, || stage.scene.forge.hooks(stage.scene.name));
    let again = json!({"type": "github", "connector_ref": "acme/forge", "repositories": [{"repo_path": "ACME/pay/api"}, {"repo_path": "other/api"}, {"repo_path": "acme/new"}]});
    let outcomes = api.post("onboard?space_path=acme", again).ok()["repositories"].clone();
    assert_eq!(
        (&outcomes[0]["repo_identifier"], hooks().len()),
        (&json!("acme/api"), 1)
    );
    assert!(
        outcomes[1]["error"]
            .to_string()
            .contains("does not lie under")
            && outcomes[2]["error"].to_string().contains("is required")
    );
    let agent = api.get("users?space_path=acme").ok()[0].clone();
    assert_eq!(
        (&agent["login"], agent["grants"].as_array().unwrap().len()),
        (&json!("acme/aicr_service_account"), 4)
    );
    assert!(!agent.to_string().contains("code_repo_edit"));

    let (head, hook) = (
        stage.mid_review(|| stage.open("x\n")),
        hooks().remove(0).url,
    );
    assert_eq!(
        api.post(&format!("offboard?{REPO}"), Value::Null).status,
        204
    );
    stage.expect_checks(&head, ["error", "error"]);
    let status = api
        .post(
            "onboard/status?space_path=acme",
            json!({"repositories": ["acme/pay/api"]}),
        )
        .ok()["repositories"][0]
        .clone();
    assert_eq!(
        (&status["onboarded"], &status["has_trigger"], hooks().len()),
        (&json!(false), &json!(false), 0)
    );
    assert_eq!(
        (
            api.get(&format!("settings?{REPO}")).status,
            aicr_testkit::Http::new(&hook).post("", json!({})).status
        ),
        (200, 404)
    );
}

#[test]
fn no_team_reaches_anothers_code() {
    let stage = Stage::github();
    stage
        .scene
        .forge
        .add_repository("acme/web", &stage.scene.local().path());
    let allowed = json!([{"pattern": "acme/api", "space_path": "acme"}, {"pattern": "acme/w*", "space_path": "acme/shop"}]);
    let spec =
        json!({"type": "github", "url": stage.scene.identity().url, "repositories": allowed});
    stage
        .api
        .send(
            "PUT",
            "connectors/forge?space_path=acme",
            json!({"spec": spec, "secrets": {"token": TOKEN}}),
        )
        .ok();
    let onboard = |space: &str, name: &str| {
        let body = json!({"connector_ref": "acme/forge", "repositories": [{"repo_path": format!("{space}/x"), "repo_identifier": name}]});
        stage
            .api
            .post(&format!("onboard?space_path={space}"), body)
            .text
    };
    assert!(onboard("acme/lab", "acme/web").contains("does not allow"));
    assert!(onboard("acme/shop", "acme/w/../api").contains("not the name of a repository"));
    assert!(onboard("acme/lab", "acme/api").contains("onboarded elsewhere"));
    assert!(onboard("other", "acme/web").contains("must name a forge connector"));
    assert!(!onboard("acme/shop", "acme/web").contains("error"));
    assert_ne!(
        stage.scene.forge.hooks("acme/web")[0].secret,
        stage.scene.forge.hooks("acme/api")[0].secret
    );

    stage
        .api
        .send(
            "PUT",
            "connectors/secret?space_path=acme/lab",
            json!({"spec": {"type": "model", "model": "openai/x"}, "secrets": {"OPENAI_API_KEY": "k"}}),
        )
        .ok();
    stage
        .api
        .send(
            "PUT",
            &format!("settings?{REPO}"),
            json!({"connector_path": "acme/lab/secret"}),
        )
        .ok();
    assert!(
        stage
            .expect_checks(&stage.open("x\n"), ["error", "success"])
            .checks["aicr_Judged_2"]
            .summary
            .contains("there is no connector")
    );
}

#[test]
fn secrets_stay_secret_and_addresses_take_the_administrator() {
    let stage = Stage::on(FakeScene::github(), "--log trace");
    stage.expect_checks(&stage.open("x\n"), ["success", "success"]);
    let editor = stage
        .node
        .api(&user(&stage.api, "editor", "acme", &["code_repo_edit"]));
    let save = |spec: Value, secrets: Value| {
        editor
            .send(
                "PUT",
                "connectors/mine?space_path=acme",
                json!({"spec": spec, "secrets": secrets}),
            )
            .status
    };
    let privileged = [
        json!({"type": "model", "model": "openai/x", "base_url": stage.node.url}),
        json!({"type": "model", "model": "ollama/x"}),
        json!({"type": "mcp", "command": ["true"]}),
        json!({"type": "gitea", "url": stage.node.url, "repositories": []}),
    ];
    assert_eq!(privileged.map(|spec| save(spec, json!({}))), [403; 4]);
    assert_eq!(
        save(
            json!({"type": "model", "model": "bedrock/x"}),
            json!({"AWS_BEARER_TOKEN_BEDROCK": "k", "AWS_REGION": "example.com/"})
        ),
        400
    );
    assert_eq!(
        editor
            .send("DELETE", "connectors/forge?space_path=acme", Value::Null)
            .status,
        409
    );
    assert_eq!(
        ["default", "forge"].map(|name| editor
            .post(
                &format!("connectors/{name}/test?space_path=acme"),
                Value::Null
            )
            .ok()["works"]
            .clone()),
        [true, true]
    );

    let places = [
        stage.node.stored_text(stage.database.as_ref()),
        stage.node.log(),
        editor.get("connectors?space_path=acme").text,
        stage.api.get("audit").text,
    ];
    assert!(places.iter().all(|text| {
        text.len() > 100
            && [TOKEN, KEY, ADMIN_KEY]
                .iter()
                .all(|secret| !text.contains(secret))
    }));
}

#[test]
fn the_command_line_onboards_an_organisation_and_manages_access() {
    let stage = Stage::not_onboarded(FakeScene::github_app(), "");
    for name in ["acme/web", "else/where"] {
        stage
            .scene
            .forge
            .add_repository(name, &stage.scene.local().path());
    }
    let manage = |args: &str| {
        run(aicr(stage.scene.local(), args)
            .env("AICR_SERVER", &stage.node.url)
            .env("AICR_KEY", ADMIN_KEY)
            .env("MINE", KEY))
    };
    let onboarded =
        manage("onboard --organization acme --space-path acme/all --connector forge").json();
    assert_eq!(
        onboarded["repositories"]
            .as_array()
            .unwrap()
            .iter()
            .map(|repo| repo["repo_path"].clone())
            .collect::<Vec<_>>(),
        ["acme/all/api", "acme/all/web"]
    );
    assert_eq!(
        manage("onboard acme/none --space-path acme --connector forge").code,
        1
    );
    let spec =
        json!({"type": "model", "model": "anthropic/test", "base_url": stage.model.server.url()});
    assert_eq!(
        manage(&format!(
            "admin connector acme second {spec} --secret ANTHROPIC_API_KEY=MINE"
        ))
        .json()["works"],
        true
    );

    let steps = [
        "user acme/ci",
        "grant acme/ci acme/all code_repo_view",
        "connectors acme",
        "delete-connector acme second",
        "rerun acme",
        "offboard acme/all/web",
    ];
    assert_eq!(
        steps.map(|step| manage(&format!("admin {step}")).code),
        [0; 6]
    );
    manage("admin grant acme/ci other code_repo_view").refuses("its own account only");
    let key = manage("admin create-key deploys --login acme/ci").json();
    let read = || {
        stage
            .node
            .api(key["token"].as_str().unwrap())
            .get("repos?space_path=acme/all")
            .status
    };
    assert_eq!(
        (
            read(),
            manage(&format!("admin revoke-key {}", key["id"])).code,
            read()
        ),
        (200, 0, 401)
    );
    assert_eq!(
        (
            &manage("admin keys acme/ci").json()[0]["is_revoked"],
            manage("admin users").json().as_array().unwrap().len()
        ),
        (&json!(true), 3)
    );
}

#[test]
fn a_claim_without_a_webhook_gives_way_to_a_token_that_can_add_one() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    let claim = |space: &str| {
        let spec = json!({"type": "github", "url": stage.scene.identity().url, "repositories": [{"pattern": "*", "space_path": space}]});
        stage
            .api
            .send(
                "PUT",
                &format!("connectors/reader?space_path={space}"),
                json!({"spec": spec, "secrets": {"token": READ_TOKEN}}),
            )
            .ok();
        let body = json!({"connector_ref": "reader", "repositories": [{"repo_path": format!("{space}/x"), "repo_identifier": "acme/api"}]});
        stage
            .api
            .post(&format!("onboard?space_path={space}"), body)
            .text
    };
    assert!(
        claim("first").contains("has no webhook")
            && claim("second").contains("onboarded elsewhere")
    );
    assert_eq!(stage.onboard()["has_trigger"], true);
    assert_eq!(
        stage.api.get("audit?space_path=first").ok()[0]["action"],
        "repo.offboard"
    );
    assert!(claim("first").contains("onboarded elsewhere"));
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
}
