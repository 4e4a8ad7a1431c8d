//! Starting, limits, backup and restore.

use aicr_testkit::forge::Scene;
use aicr_testkit::service::{ADMIN_KEY, FORM, Node, Postgres};
use serde_json::json;

use crate::{stage::*, support::*};

#[test]
fn the_first_key_is_printed_once_and_logs_are_json() {
    let mut node = Node::start_with(BINARY, "--log debug", |_| ());
    node.restart();
    let log = node.log();
    let keys: Vec<&str> = log
        .lines()
        .filter_map(|line| line.strip_prefix("The administrator's key, shown this once: "))
        .collect();
    assert_eq!(
        (keys.len(), node.api(keys[0]).get("users").status),
        (1, 200)
    );
    assert!(log.lines().any(|line| {
        serde_json::from_str::<serde_json::Value>(line)
            .is_ok_and(|entry| entry["fields"]["route"] == "/aicr/v1/ready")
    }));
}

#[test]
fn bodies_are_bounded() {
    let (_node, api, _database) = empty_service();
    let prompt = |bytes: usize| {
        api.post(
            "settings",
            json!({"space_path": "acme", "system_prompt": "x".repeat(bytes)}),
        )
        .status
    };
    // A server may hang up on a body that it refuses.
    assert!([413, 0].contains(&prompt(4 << 20)) && prompt(3 << 20) == 201);
    assert_eq!(
        api.raw("POST", "settings", "application/json", &"[".repeat(100_000))
            .status,
        400
    );
    assert_eq!(
        (
            api.get("nothing").status,
            api.send("DELETE", "settings", json!(null)).status
        ),
        (404, 405)
    );
}

#[test]
fn a_backup_restores_everything_and_only_with_its_key() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
    let (copy, second) = (
        stage.scene.local().home().join("copy"),
        Postgres::from_environment(),
    );
    let args = format!("--data {}", copy.display());
    if let Some((from, to)) = stage.database.as_ref().zip(second.as_ref()) {
        let dump = stage.scene.local().home().join("aicr.dump");
        assert!(
            from.tool("pg_dump")
                .args(["--format=custom", &from.url(), "--file"])
                .arg(&dump)
                .status()
                .unwrap()
                .success()
        );
        assert!(
            to.tool("pg_restore")
                .args(["--dbname", &to.url()])
                .arg(&dump)
                .status()
                .unwrap()
                .success()
        );
    } else {
        assert_eq!(
            run(aicr(stage.scene.local(), "backup --data")
                .arg(stage.node.data())
                .arg(&copy))
            .code,
            0
        );
    }
    let restored = Node::start(BINARY, second.as_ref(), &args);
    for path in [
        "settings/export?space_path=acme",
        &format!("pullreqs/1/runs?{REPO}"),
        "audit",
    ] {
        assert_eq!(restored.admin().get(path).ok(), stage.api.get(path).ok());
    }
    stage.scene.forge.route_hooks_to(&restored.url);
    let head = stage.push("BAD\n");
    aicr_testkit::eventually(
        || stage.scene.view(&head),
        |view| view.states() == ["success", "failure"],
    );

    let mut stranger = Node::start_with(BINARY, &args, |command| {
        command.env("AICR_SECRET_KEY", "x".repeat(32)).envs(
            second
                .as_ref()
                .map(|database| ("AICR_DATABASE_URL", database.url())),
        );
    });
    assert!(stranger.daemon.has_ended() && stranger.log().contains("sealed with another key"));
}

#[test]
fn each_keys_writes_are_limited_and_reads_go_on() {
    let node = Node::start(BINARY, None, "--writes-a-minute 3");
    let admin = node.admin();
    let other = node.api(&user(&admin, "other", "acme", &["code_repo_edit"]));
    let create = |api: &aicr_testkit::Http| api.post("settings", json!({"space_path": "acme"}));
    let refused = create(&admin);
    assert!(
        refused.status == 429 && refused.text.contains("3 writes a minute"),
        "{refused:?}"
    );
    assert!((1..=60).contains(&refused.header("retry-after").parse::<u64>().unwrap()));
    assert_eq!(
        (admin.get("users").status, create(&other).status),
        (200, 201)
    );
    assert_eq!(
        aicr_testkit::Http::new(&node.url)
            .raw("POST", "/sign-in", FORM, &format!("key={ADMIN_KEY}"))
            .status,
        429
    );
}
