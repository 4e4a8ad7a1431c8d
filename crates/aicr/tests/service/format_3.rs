//! What changes when an older database is opened, and when it must not change.

use std::path::Path;

use aicr_testkit::forge::{FakeScene, Scene, TOKEN, View};
use aicr_testkit::model::{FakeModel, KEY};
use aicr_testkit::service::Node;
use aicr_testkit::{TestRepo, eventually};
use serde_json::{Value, json};

use crate::database::{Database, STORED_SECRET_KEY};
use crate::stage::BINARY;
use crate::steps::{assert_contains, assert_lacks, save_connector};
use crate::support::{aicr, run};

const FORMAT: &str = "SELECT MAX(version) FROM migrations";
const MCP_SPEC: &str = "SELECT spec FROM connectors WHERE name = 'ops'";

fn serve(data: &Path, secret_key: &str) -> Node {
    let args = format!("--data {}", data.display());
    Node::start_with(BINARY, &args, |command| {
        command.env("AICR_SECRET_KEY", secret_key);
    })
}

#[test]
fn old_connectors_are_resealed_but_only_with_the_right_key() {
    let data = tempfile::tempdir().unwrap();
    let database = Database::restore("format-1", data.path());

    let mut stranger = serve(data.path(), &"x".repeat(32));
    assert!(stranger.daemon.has_ended(), "it runs with the wrong key");
    assert_contains(&stranger.log(), "sealed with another key");
    assert_eq!(database.number(FORMAT), 1);
    assert_contains(&database.text(MCP_SPEC), "team=a");

    let node = serve(data.path(), STORED_SECRET_KEY);
    assert_eq!(database.number(FORMAT), 3);
    assert_lacks(&database.text(MCP_SPEC), "team=a");
    assert_contains(
        &node.admin().get("connectors?space_path=acme").text,
        "team=a",
    );
}

#[test]
fn a_backup_leaves_the_format_as_it_is() {
    let data = tempfile::tempdir().unwrap();
    let database = Database::restore("format-2", data.path());
    let repo = TestRepo::default();
    let copy = repo.home().join("copy");

    let backup = run(aicr(&repo, "backup --data").arg(data.path()).arg(&copy));

    assert_eq!(backup.code, 0, "{}", backup.err);
    assert_eq!(database.number(FORMAT), 2);
    assert_eq!(Database::in_folder(&copy).number(FORMAT), 2);
}

#[test]
fn a_forge_login_that_was_chosen_at_sign_in_counts_once_it_is_saved() {
    let data = tempfile::tempdir().unwrap();
    // The SHA-256 of `abc` begins with `ba7816`, and that of `abd` with `a52d15`.
    Database::restore("format-2", data.path()).run(
        "INSERT INTO principals (account, login, email, forge_login, subject, is_admin, is_disabled)
         VALUES ('', 'chosen-ba7816', '', 'Chosen', 'abc', 0, 0),
                ('', 'corrected-a52d15', '', 'someone-else', 'abd', 0, 0),
                ('', 'stated', '', 'stated', '', 0, 0)",
    );
    let mut node = serve(data.path(), STORED_SECRET_KEY);
    let admin = node.admin();
    let save = |user: Value| admin.send("PUT", "users", user).ok();

    for login in ["corrected-a52d15", "stated"] {
        let user = save(json!({"login": login}));
        assert_eq!(user.get("is_forge_login_unconfirmed"), None, "{user}");
    }
    let chosen = save(json!({"login": "chosen-ba7816", "email": "chosen@example.com"}));
    assert_eq!(chosen["forge_login"], "Chosen");
    assert_eq!(chosen["is_forge_login_unconfirmed"], true);

    save(json!({"login": "chosen-ba7816", "forge_login": "Chosen"}));
    node.restart();
    assert_lacks(&node.admin().get("users").text, "unconfirmed");
}

#[test]
fn the_start_that_upgrades_goes_on_to_review_the_open_pull_requests_again() {
    let data = tempfile::tempdir().unwrap();
    let database = Database::restore("format-2", data.path());
    let scene = FakeScene::github();
    scene.local().commit(&[("README", "Words.\n")]);
    scene.local().git("checkout -q -b topic");
    let head = scene.local().commit(&[("a.py", "BAD\n")]);
    scene.open();
    let model = FakeModel::flagging("WRONG");

    let node = serve(data.path(), STORED_SECRET_KEY);
    let spec = json!({"type": "model", "model": "anthropic/test", "base_url": model.server.url()});
    save_connector(
        &node.admin(),
        "acme/default",
        spec,
        json!({"ANTHROPIC_API_KEY": KEY}),
    );
    let allowed = json!([{"pattern": "*", "space_path": "acme"}]);
    let spec = json!({"type": "github", "url": scene.identity().url, "repositories": allowed});
    save_connector(&node.admin(), "acme/forge", spec, json!({"token": TOKEN}));
    let moved = format!("{}/{}", scene.identity().url, scene.name);
    database.run(&format!(
        "UPDATE repos SET forge_key = '{moved}' WHERE id = 1"
    ));
    database.run("UPDATE jobs SET not_before = 0 WHERE number = 1");

    let has_finding = |view: &View| !view.marked("finding").is_empty();
    let view = eventually(|| scene.view(&head), has_finding);
    assert_eq!(view.places("finding"), ["a.py:1"]);
}
