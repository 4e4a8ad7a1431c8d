//! Settings over the API, and from files.

use std::collections::BTreeSet;
use std::thread;

use aicr_testkit::TestRepo;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::stage::{REPO, Stage, empty_service};
use crate::steps::each;
use crate::support::{aicr, run};

const PAY: &str = "settings?space_path=acme/pay";

fn setting_of_pay() -> Value {
    json!({
        "space_path": "Acme/Pay",
        "system_prompt": "Hi.",
        "criteria": [{"title": "Own", "description": "d", "enabled": true}],
    })
}

#[test]
fn a_setting_is_created_once_and_then_inherited() {
    let stage = Stage::github();
    let api = &stage.api;
    assert_eq!(api.get(PAY).status, 404);
    assert_eq!(api.send("PUT", PAY, json!({})).status, 404);
    assert_eq!(
        api.get("settings?repo_path=acme/none&recursive=true")
            .status,
        404
    );
    let from_above = api.get(&format!("{PAY}&recursive=true")).ok();
    assert_eq!(from_above["criteria"][0]["scope"], "acme");

    assert_eq!(api.post("settings", setting_of_pay()).status, 201);
    assert_eq!(api.post("settings", setting_of_pay()).status, 409);
    let of_repository = json!({"repo_path": "acme/pay/api"});
    assert_eq!(api.post("settings", of_repository).status, 409);

    let inherited = api.get(&format!("settings?{REPO}&recursive=true")).ok();
    assert_eq!(inherited["system_prompt_scope"], "Acme/Pay");
    assert_eq!(each(&inherited["criteria"], "id"), [1, 2, 3]);
}

#[test]
fn bad_parameters_and_bodies_are_refused_with_their_places() {
    let stage = Stage::github();
    let api = &stage.api;
    api.post("settings", setting_of_pay()).ok();
    assert_eq!(api.get(&format!("{PAY}&recursive=ture")).status, 400);
    assert_eq!(api.get(&format!("{PAY}&{REPO}")).status, 400);

    let with_three_faults = json!({
        "critera": [],
        "criteria": [{"title": "", "description": "d", "paths": ["[a"]}],
    });
    let refusal = api.send("PUT", PAY, with_three_faults).json;
    assert_eq!(
        each(&refusal["problems"], "place"),
        ["critera", "criteria[0].title", "criteria[0].paths[0]"]
    );
    let with_inherited_id = json!({"criteria": [{"id": 1, "title": "t", "description": "d"}]});
    assert_eq!(api.send("PUT", PAY, with_inherited_id).status, 400);
    let with_a_key_twice = r#"{"criteria": [], "criteria": []}"#;
    let refusal = api.raw("PUT", PAY, "application/json", with_a_key_twice);
    assert_eq!(refusal.status, 400);
}

#[test]
fn a_setting_is_replaced_and_restored() {
    let stage = Stage::github();
    let api = &stage.api;
    api.post("settings", setting_of_pay()).ok();

    let read = api.get(PAY);
    let guarded = api.with("if-match", read.header("etag"));
    assert_eq!(
        guarded.send("PUT", PAY, read.json.clone()).ok()["version"],
        2
    );
    assert_eq!(guarded.send("PUT", PAY, read.json).status, 412);

    let emptied = api.send("PUT", PAY, json!({"version": 1})).ok();
    assert_eq!(emptied["system_prompt"], "");
    assert_eq!(
        each(&emptied["changes"]["deleted"], "check_identifier"),
        ["aicr_Own_3"]
    );

    let restore = "settings/restore?space_path=acme/pay";
    assert_eq!(api.post(restore, json!({"version": 9})).status, 404);
    let restored = api.post(restore, json!({"version": 1})).ok();
    assert_eq!(restored["version"], 4);
    assert_eq!(each(&restored["criteria"], "id"), [3]);

    let versions = api.get("settings/versions?space_path=acme/pay").ok();
    assert_eq!(each(&versions, "saved_by"), ["admin"; 4]);
    let audit = api.get("audit?space_path=acme/pay").ok();
    assert_eq!(audit[1]["detail"], "version 3; deletes `aicr_Own_3`");
}

#[test]
fn of_racing_updates_each_version_has_one_winner() {
    let (_node, api, _database) = empty_service();
    api.post("settings", json!({"space_path": "acme"})).ok();
    let replace = |racer: u32| {
        let setting = json!({"criteria": [{"title": racer.to_string(), "description": "d"}]});
        api.send("PUT", "settings?space_path=acme", setting)
    };

    let replies: Vec<_> = thread::scope(|scope| {
        let start = |racer| scope.spawn(move || replace(racer));
        let racers: Vec<_> = (0..16).map(start).collect();
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .collect()
    });

    let mut versions = BTreeSet::new();
    let mut criterion_ids = BTreeSet::new();
    for reply in replies.into_iter().filter(|reply| reply.status != 409) {
        assert_eq!(reply.status, 200, "{}", reply.text);
        let version = reply.json["version"].as_u64().unwrap();
        assert!(
            versions.insert(version),
            "version {version} has two winners"
        );
        let id = reply.json["criteria"][0]["id"].as_u64().unwrap();
        assert!(criterion_ids.insert(id), "id {id} was given twice");
    }
    let stored = api.get("settings/versions?space_path=acme").ok();
    assert_eq!(stored.as_array().unwrap().len(), 1 + versions.len());
}

#[test]
fn files_are_exported_and_applied() {
    let stage = Stage::github();
    let repo = TestRepo::default();
    let settings = |args: &str| {
        run(aicr(&repo, &format!("settings {args}"))
            .env("AICR_SERVER", &stage.node.url)
            .env("AICR_KEY", ADMIN_KEY))
    };
    let expect_apply_to_end_with = |ending: &str| {
        let printed = settings("apply").out;
        assert!(printed.ends_with(ending), "{printed}");
    };
    let exported = settings("export --space-path acme").out;
    repo.write("aicr.toml", &exported);
    expect_apply_to_end_with("unchanged\nApplied 0 settings.\n");

    let edited = "
        space_path = 'acme'
        criteria = [
            {id = 1, title = 'Renamed', description = 'd'},
            {id = 77, title = 'New', description = 'd'},
        ]";
    repo.write("aicr.toml", edited);
    insta::assert_snapshot!(settings("apply --dry-run").out);
    assert_eq!(settings("export --space-path acme").out, exported);
    expect_apply_to_end_with("Applied 1 setting.\n");
    expect_apply_to_end_with("Applied 0 settings.\n");

    let partly_unknown = "settings = [{space_path = 'acme'}, {repo_path = 'acme/none'}]";
    repo.write("aicr.toml", partly_unknown);
    settings("apply").refuses("is not onboarded");
    assert_eq!(stage.api.get("settings?space_path=acme").ok()["version"], 2);
}
