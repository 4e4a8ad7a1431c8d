//! Who may define a connector, which one a name means, and what is shown of it.

use aicr_testkit::forge::{FakeScene, Scene, TOKEN};
use aicr_testkit::model::{FakeModel, KEY};
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::stage::{REPO, Stage, empty_service, user};
use crate::steps::{assert_contains, assert_lacks, save_connector};

/// A model that finds the lines with `flag`, so that a review shows which one it used.
fn add_model(stage: &Stage, path: &str, flag: &'static str) -> FakeModel {
    let model = FakeModel::flagging(flag);
    let name = format!("anthropic/{flag}");
    let spec = json!({"type": "model", "model": name, "base_url": model.server.url()});
    save_connector(&stage.api, path, spec, json!({"ANTHROPIC_API_KEY": KEY}));
    model
}

/// Reviews a change under this setting, and gives the summary of the check that takes a model.
fn summary_under(stage: &Stage, setting: Value, text: &str) -> String {
    stage
        .api
        .send("PUT", &format!("settings?{REPO}"), setting)
        .ok();
    let head = stage.open(text);
    stage.node.wait_until_idle();
    stage.scene.view(&head).checks["aicr_Judged_2"]
        .summary
        .clone()
}

#[test]
fn a_name_with_a_level_cannot_be_shadowed_from_below() {
    let stage = Stage::github();
    let _models = [
        add_model(&stage, "acme/main", "ACCOUNT"),
        add_model(&stage, "acme/pay/main", "ORG"),
        add_model(&stage, "acme/pay/account.main", "SHADOW"),
        add_model(&stage, "acme/account.literal", "LITERAL"),
        add_model(&stage, "acme/pay/own", "OWN"),
    ];
    let cases = [
        ("account.main", "a.py:1"),
        (" Account.Main ", "a.py:1"),
        ("org.main", "a.py:2"),
        ("main", "a.py:2"),
        ("acme/pay/account.main", "a.py:3"),
        ("account.literal", "a.py:4"),
        ("account.own", "there is no connector `account.own`"),
        ("org.default", "there is no connector `org.default`"),
    ];
    for (round, (name, expected)) in cases.into_iter().enumerate() {
        // Each round has other lines, so that no finding is carried over.
        let text = ["ACCOUNT", "ORG", "SHADOW", "LITERAL"].map(|flag| format!("{flag} {round}\n"));
        let summary = summary_under(&stage, json!({"connector_path": name}), &text.concat());
        assert!(summary.contains(expected), "{name}: {summary}");
    }
}

#[test]
fn an_mcp_server_and_a_forge_are_found_by_level_too() {
    let stage = Stage::github();
    let _account = add_model(&stage, "acme/ops", "X");
    let shadow = json!({"type": "mcp", "command": ["true"]});
    save_connector(&stage.api, "acme/pay/account.ops", shadow, json!({}));
    let setting = json!({"mcp_servers": {"ops": {"connector_path": "account.ops"}}});
    assert_contains(
        &summary_under(&stage, setting, "x\n"),
        "`account.ops` is not an MCP server",
    );

    let _nearer = add_model(&stage, "acme/pay/forge", "X");
    let onboard = |name: &str| {
        let body = json!({"connector_ref": name, "repositories": [{"repo_path": "acme/pay/api"}]});
        stage.api.post("onboard?space_path=acme/pay", body)
    };
    assert_contains(&onboard("forge").text, "must name a forge connector");
    assert_eq!(
        onboard("account.forge").ok()["repositories"][0]["has_trigger"],
        true
    );
}

#[test]
fn another_teams_connector_is_not_found() {
    let stage = Stage::github();
    let _model = add_model(&stage, "acme/lab/secret", "X");
    let setting = json!({"connector_path": "acme/lab/secret"});
    stage
        .api
        .send("PUT", &format!("settings?{REPO}"), setting)
        .ok();

    let view = stage.expect_checks(&stage.open("x\n"), ["error", "success"]);

    assert_contains(
        &view.checks["aicr_Judged_2"].summary,
        "there is no connector",
    );
}

#[test]
fn a_spec_that_cannot_be_read_is_refused_with_the_reason() {
    let (_node, admin, _database) = empty_service();
    for (spec, reason) in [
        (json!({}), "missing field `type`"),
        (json!({"type": "svn"}), "use one of model, mcp, github"),
        (json!({"type": "github"}), "missing field `repositories`"),
        (json!({"type": "gitea", "ulr": ""}), "unknown field `ulr`"),
        (
            json!({"type": "model", "modle": ""}),
            "unknown field `modle`",
        ),
    ] {
        let reply = admin.send("PUT", "connectors/x?space_path=acme", json!({"spec": spec}));
        assert_eq!(reply.status, 400, "{spec}");
        assert_contains(&reply.text, reason);
    }
}

#[test]
fn secrets_stay_secret_and_addresses_take_the_administrator() {
    let stage = Stage::on(FakeScene::github(), "--log trace");
    stage.expect_checks(&stage.open("x\n"), ["success", "success"]);
    let editor = stage
        .node
        .api(&user(&stage.api, "editor", "acme", &["code_repo_edit"]));
    let save = |connector: Value| editor.send("PUT", "connectors/mine?space_path=acme", connector);

    for privileged in [
        json!({"type": "model", "model": "openai/x", "base_url": stage.node.url}),
        json!({"type": "model", "model": "ollama/x"}),
        json!({"type": "mcp", "command": ["true"]}),
        json!({"type": "gitea", "url": stage.node.url, "repositories": []}),
    ] {
        assert_eq!(
            save(json!({"spec": privileged})).status,
            403,
            "{privileged}"
        );
    }
    let address_as_region = json!({
        "spec": {"type": "model", "model": "bedrock/x"},
        "secrets": {"AWS_BEARER_TOKEN_BEDROCK": "k", "AWS_REGION": "example.com/"},
    });
    assert_eq!(save(address_as_region).status, 400);
    let in_use = editor.send("DELETE", "connectors/forge?space_path=acme", Value::Null);
    assert_eq!(in_use.status, 409);
    for name in ["default", "forge"] {
        let route = format!("connectors/{name}/test?space_path=acme");
        let trial = editor.post(&route, Value::Null).ok();
        assert_eq!(trial["works"], true, "{name}: {trial}");
    }

    for (place, text) in [
        (
            "the database",
            stage.node.stored_text(stage.database.as_ref()),
        ),
        ("the log", stage.node.log()),
        ("the list", editor.get("connectors?space_path=acme").text),
        ("the audit log", stage.api.get("audit").text),
    ] {
        assert!(text.len() > 100, "{place} has only: {text}");
        for secret in [TOKEN, KEY, ADMIN_KEY] {
            assert!(!text.contains(secret), "{place} has {secret}");
        }
    }
}

#[test]
fn a_key_in_an_address_is_shown_to_the_administrator_alone() {
    let (node, admin, _database) = empty_service();
    let url = "http://127.0.0.1:1/mcp?api_key=SECRET";
    save_connector(
        &admin,
        "acme/ops",
        json!({"type": "mcp", "url": url}),
        json!({}),
    );
    let editor = node.api(&user(&admin, "editor", "acme/team", &["code_repo_edit"]));

    let list = "connectors?space_path=acme/team";
    assert_eq!(admin.get(list).ok()[0]["spec"]["url"], url);
    assert_eq!(
        editor.get(list).ok()[0]["spec"]["url"],
        "http://127.0.0.1:1/"
    );
}

#[test]
fn a_key_in_an_address_or_argument_is_not_stored_as_it_is() {
    let (node, admin, database) = empty_service();
    let specs = [
        json!({"type": "mcp", "url": "http://127.0.0.1:1/HUNTER2/mcp"}),
        json!({"type": "mcp", "command": ["server", "--key", "HUNTER2"]}),
        json!({
            "type": "model",
            "model": "ollama/x",
            "base_url": "http://user:HUNTER2@127.0.0.1:1",
        }),
    ];
    for (name, spec) in specs.into_iter().enumerate() {
        save_connector(&admin, &format!("acme/{name}"), spec, json!({}));
    }

    let listed = admin.get("connectors?space_path=acme").text;
    assert_eq!(listed.matches("HUNTER2").count(), 3, "{listed}");
    let stored = node.stored_text(database.as_ref());
    assert_contains(&stored, "ollama/x");
    assert_lacks(&stored, "HUNTER2");
}
