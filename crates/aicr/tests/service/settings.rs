//! Settings over the API, and from files.

use aicr_testkit::TestRepo;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::{stage::*, support::*};

#[test]
fn a_setting_is_created_read_replaced_and_restored() {
    let stage = Stage::github();
    let (api, at) = (&stage.api, "settings?space_path=acme/pay");
    assert_eq!(
        [
            api.get(at),
            api.send("PUT", at, json!({})),
            api.get("settings?repo_path=acme/none&recursive=true")
        ]
        .map(|reply| reply.status),
        [404; 3]
    );
    assert_eq!(
        api.get(&format!("{at}&recursive=true")).ok()["criteria"][0]["scope"],
        "acme"
    );
    assert_eq!(
        [
            api.get(&format!("{at}&recursive=ture")).status,
            api.get(&format!("{at}&{REPO}")).status
        ],
        [400, 400]
    );

    let body = json!({"space_path": "Acme/Pay", "system_prompt": "Hi.", "criteria": [{"title": "Own", "description": "d", "enabled": true}]});
    assert_eq!(
        [
            api.post("settings", body.clone()),
            api.post("settings", body),
            api.post("settings", json!({"repo_path": "acme/pay/api"}))
        ]
        .map(|r| r.status),
        [201, 409, 409]
    );
    let inherited = api.get(&format!("settings?{REPO}&recursive=true")).ok();
    assert_eq!(
        (
            &inherited["system_prompt_scope"],
            [0, 1, 2].map(|n| inherited["criteria"][n]["id"].clone())
        ),
        (&json!("Acme/Pay"), [1, 2, 3].map(Value::from))
    );

    let read = api.get(at);
    let guarded = api.with("if-match", read.header("etag"));
    assert_eq!(
        guarded.send("PUT", at, read.json.clone()).ok()["version"],
        2
    );
    assert_eq!(guarded.send("PUT", at, read.json).status, 412);
    let refusal = api.send(
        "PUT",
        at,
        json!({"critera": [], "criteria": [{"title": "", "description": "d", "paths": ["[a"]}]}),
    );
    assert_eq!(
        refusal.json["problems"]
            .as_array()
            .unwrap()
            .iter()
            .map(|p| p["place"].clone())
            .collect::<Vec<_>>(),
        ["critera", "criteria[0].title", "criteria[0].paths[0]"]
    );
    assert_eq!(
        api.send(
            "PUT",
            at,
            json!({"criteria": [{"id": 1, "title": "t", "description": "d"}]})
        )
        .status,
        400
    );
    assert_eq!(
        api.raw(
            "PUT",
            at,
            "application/json",
            r#"{"criteria": [], "criteria": []}"#
        )
        .status,
        400
    );

    let emptied = api.send("PUT", at, json!({"version": 1})).ok();
    assert_eq!(
        (
            &emptied["system_prompt"],
            &emptied["changes"]["deleted"][0]["check_identifier"]
        ),
        (&json!(""), &json!("aicr_Own_3"))
    );
    let restored = api
        .post(
            "settings/restore?space_path=acme/pay",
            json!({"version": 1}),
        )
        .ok();
    assert_eq!(
        (&restored["version"], &restored["criteria"][0]["id"]),
        (&json!(4), &json!(3))
    );
    assert_eq!(
        api.get("settings/versions?space_path=acme/pay").ok()[3]["saved_by"],
        "admin"
    );
    assert_eq!(
        api.get("audit?space_path=acme/pay").ok()[1]["detail"],
        "version 3; deletes `aicr_Own_3`"
    );
}

#[test]
fn of_racing_updates_each_version_has_one_winner() {
    let (_node, api, _database) = empty_service();
    api.post("settings", json!({"space_path": "acme"})).ok();
    let put = |n: u32| {
        api.send(
            "PUT",
            "settings?space_path=acme",
            json!({"criteria": [{"title": n.to_string(), "description": "d"}]}),
        )
    };
    let replies: Vec<_> = std::thread::scope(|scope| {
        (0..16)
            .map(|n| scope.spawn(move || put(n)))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|t| t.join().unwrap())
            .collect()
    });
    assert!(
        replies
            .iter()
            .all(|reply| [200, 409].contains(&reply.status))
    );
    let distinct = |pointer| {
        replies
            .iter()
            .filter_map(|reply| reply.json.pointer(pointer)?.as_u64())
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    let winners = replies.iter().filter(|reply| reply.status == 200).count();
    assert_eq!(
        [
            distinct("/version"),
            distinct("/criteria/0/id"),
            api.get("settings/versions?space_path=acme")
                .ok()
                .as_array()
                .unwrap()
                .len()
                - 1
        ],
        [winners; 3]
    );
}

#[test]
fn files_are_exported_and_applied() {
    let (stage, repo) = (Stage::github(), TestRepo::default());
    let settings = |args: &str| {
        run(aicr(&repo, &format!("settings {args}"))
            .env("AICR_SERVER", &stage.node.url)
            .env("AICR_KEY", ADMIN_KEY))
    };
    let exported = settings("export --space-path acme").out;
    repo.write("aicr.toml", &exported);
    assert!(
        settings("apply")
            .out
            .ends_with("unchanged\nApplied 0 settings.\n")
    );

    let edited = "space_path = 'acme'\ncriteria = [{id = 1, title = 'Renamed', description = 'd'}, {id = 77, title = 'New', description = 'd'}]";
    repo.write("aicr.toml", edited);
    insta::assert_snapshot!(settings("apply --dry-run").out);
    assert_eq!(settings("export --space-path acme").out, exported);
    assert!(
        settings("apply").out.ends_with("Applied 1 setting.\n")
            && settings("apply").out.ends_with("Applied 0 settings.\n")
    );

    repo.write(
        "aicr.toml",
        "settings = [{space_path = 'acme'}, {repo_path = 'acme/none'}]",
    );
    settings("apply").refuses("is not onboarded");
    assert_eq!(stage.api.get("settings?space_path=acme").ok()["version"], 2);
}
