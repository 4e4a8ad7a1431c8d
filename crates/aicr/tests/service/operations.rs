//! Starting, readiness, limits, backup and restore.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use aicr_testkit::forge::Scene;
use aicr_testkit::service::{ADMIN_KEY, FORM, Node, Postgres};
use aicr_testkit::{Http, eventually};
use serde_json::{Value, json};

use crate::database::Database;
use crate::stage::{BINARY, REPO, Stage, empty_service, user};
use crate::steps::assert_contains;
use crate::support::{aicr, run};

#[test]
fn the_first_key_is_printed_once_and_logs_are_json() {
    let mut node = Node::start_with(BINARY, "--log debug", |_| ());
    node.restart();
    let log = node.log();

    let keys: Vec<&str> = log
        .lines()
        .filter_map(|line| line.strip_prefix("The administrator's key, shown this once: "))
        .collect();
    assert_eq!(keys.len(), 1, "{log}");
    assert_eq!(node.api(keys[0]).get("users").status, 200);

    let mut entries = log.lines().flat_map(serde_json::from_str::<Value>);
    let has_request = entries.any(|entry| entry["fields"]["route"] == "/aicr/v1/ready");
    assert!(has_request, "{log}");
}

#[track_caller]
fn expect_ready_status(api: &Http, expected: u16) {
    eventually(|| api.get("ready").status, |status| *status == expected);
}

#[test]
fn a_node_is_not_ready_while_its_data_folder_cannot_be_written() {
    let (node, api, _database) = empty_service();
    let away = node.home.path().join("away");

    fs::rename(node.data(), &away).unwrap();
    expect_ready_status(&api, 503);
    assert_contains(&node.log(), "the data folder cannot be written");
    assert_eq!(api.get("health").status, 200);

    fs::rename(&away, node.data()).unwrap();
    expect_ready_status(&api, 200);
}

#[test]
fn a_node_is_not_ready_while_its_database_can_only_be_read() {
    let node = Node::start(BINARY, None, "");
    let api = node.admin();
    let database = Database::of(&node, None);

    database.run(
        "CREATE TRIGGER no_room BEFORE UPDATE ON counters
         BEGIN SELECT RAISE(FAIL, 'the disk is full'); END",
    );
    expect_ready_status(&api, 503);
    assert_contains(&node.log(), "the disk is full");
    assert_eq!(api.get("users").status, 200);

    database.run("DROP TRIGGER no_room");
    expect_ready_status(&api, 200);
}

#[test]
fn asking_for_readiness_writes_at_most_once_a_second() {
    let (node, api, postgres) = empty_service();
    let database = Database::of(&node, postgres.as_ref());
    let writes = || database.number("SELECT value FROM counters WHERE name = 'probes'");
    let before = writes();
    let started = Instant::now();

    for _ in 0..200 {
        assert_eq!(api.get("ready").status, 200);
    }

    let seconds = started.elapsed().as_secs() as i64 + 1;
    let written = writes() - before;
    assert!(written <= seconds, "{written} writes in {seconds} seconds");
}

#[test]
fn bodies_are_bounded() {
    let (_node, api, _database) = empty_service();
    let status_for_prompt_of = |bytes: usize| {
        let setting = json!({"space_path": "acme", "system_prompt": "x".repeat(bytes)});
        api.post("settings", setting).status
    };

    // A server may hang up on a body that it refuses, which shows as 0.
    let too_large = status_for_prompt_of(4 << 20);
    assert!(matches!(too_large, 413 | 0), "{too_large}");
    assert_eq!(status_for_prompt_of(3 << 20), 201);
    let too_deep = api.raw("POST", "settings", "application/json", &"[".repeat(100_000));
    assert_eq!(too_deep.status, 400);
}

#[test]
fn an_unknown_route_or_method_is_refused() {
    let (_node, api, _database) = empty_service();
    assert_eq!(api.get("nothing").status, 404);
    assert_eq!(api.send("DELETE", "settings", Value::Null).status, 405);
}

/// Copies the stage's data into `folder`, or else into the PostgreSQL server that it gives.
fn back_up(stage: &Stage, folder: &Path) -> Option<Postgres> {
    let local = stage.scene.local();
    let Some(original) = &stage.database else {
        let backup = run(aicr(local, "backup --data")
            .arg(stage.node.data())
            .arg(folder));
        assert_eq!(backup.code, 0, "{}", backup.err);
        return None;
    };
    let copy = Postgres::from_environment().unwrap();
    let dump = local.home().join("aicr.dump");
    let succeed = |command: &mut Command| {
        let output = command.arg(&dump).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    succeed(
        original
            .tool("pg_dump")
            .args(["--format=custom", &original.url(), "--file"]),
    );
    succeed(copy.tool("pg_restore").args(["--dbname", &copy.url()]));
    Some(copy)
}

#[test]
fn a_backup_restores_everything_and_only_with_its_key() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
    let folder = stage.scene.local().home().join("copy");
    let postgres = back_up(&stage, &folder);

    let args = format!("--data {}", folder.display());
    let restored = Node::start(BINARY, postgres.as_ref(), &args);
    for path in [
        "settings/export?space_path=acme",
        &format!("pullreqs/1/runs?{REPO}"),
        "audit",
    ] {
        assert_eq!(restored.admin().get(path).ok(), stage.api.get(path).ok());
    }
    stage.scene.forge.route_hooks_to(&restored.url);
    let head = stage.push("BAD\n");
    eventually(
        || stage.scene.view(&head),
        |view| view.states() == ["success", "failure"],
    );

    let mut stranger = Node::start_with(BINARY, &args, |command| {
        command.env("AICR_SECRET_KEY", "x".repeat(32));
        if let Some(postgres) = &postgres {
            command.env("AICR_DATABASE_URL", postgres.url());
        }
    });
    assert!(stranger.daemon.has_ended(), "it runs with the wrong key");
    assert_contains(&stranger.log(), "sealed with another key");
}

#[test]
fn each_keys_writes_are_limited_and_reads_go_on() {
    let node = Node::start(BINARY, None, "--writes-a-minute 3");
    let admin = node.admin();
    // This takes the administrator's three writes.
    let other = node.api(&user(&admin, "other", "acme", &["code_repo_edit"]));
    let create = |api: &Http| api.post("settings", json!({"space_path": "acme"}));

    let refused = create(&admin);
    assert_eq!(refused.status, 429);
    assert_contains(&refused.text, "3 writes a minute");
    let seconds: u64 = refused.header("retry-after").parse().unwrap();
    assert!((1..=60).contains(&seconds), "retry after {seconds}");

    assert_eq!(admin.get("users").status, 200);
    assert_eq!(create(&other).status, 201);
    let sign_in = Http::new(&node.url).raw("POST", "/sign-in", FORM, &format!("key={ADMIN_KEY}"));
    assert_eq!(sign_in.status, 429);
}
