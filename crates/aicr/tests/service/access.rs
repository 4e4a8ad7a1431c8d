//! Every route against every permission, and against another account.

use std::collections::BTreeSet;

use aicr_testkit::Http;
use serde_json::{Value, json};

use crate::stage::*;

const PERMISSIONS: [&str; 5] = [
    "code_repo_view",
    "code_repo_review",
    "code_repo_reportCommitCheck",
    "core_user_view",
    "code_repo_edit",
];

/// Each route with a query, a body, and who may call it.
fn table(head: &str) -> Vec<(&'static str, &'static str, Value, &'static str)> {
    let ([view, review, report, users, edit], space, none) =
        (PERMISSIONS, "space_path=acme/pay", || Value::Null);
    let model =
        json!({"spec": {"type": "model", "model": "openai/x"}, "secrets": {"OPENAI_API_KEY": "k"}});
    vec![
        ("GET health", "", none(), "no key"),
        ("GET ready", "", none(), "no key"),
        ("POST webhooks/{hook}", "", json!({}), "no key"),
        (
            "POST webhooks/app",
            "space_path=acme&name=none",
            json!({}),
            "no key",
        ),
        ("GET metrics", "", none(), "any key"),
        ("GET keys", "", none(), "any key"),
        ("POST keys", "", json!({"name": "n"}), "any key"),
        ("DELETE keys/{id}", "", none(), "any key"),
        ("GET keys", "login=admin", none(), "administrator"),
        (
            "POST keys",
            "",
            json!({"name": "n", "login": "admin"}),
            "administrator",
        ),
        ("GET users", "", none(), "administrator"),
        ("PUT users", "", json!({"login": "new"}), "administrator"),
        (
            "PUT grants",
            "",
            json!({"login": "new", "space_path": "acme", "permissions": []}),
            "administrator",
        ),
        ("GET audit", "", none(), "administrator"),
        ("GET users", space, none(), users),
        (
            "POST onboard/status",
            space,
            json!({"repositories": []}),
            view,
        ),
        ("GET repos", space, none(), view),
        ("GET prs", space, none(), view),
        ("GET settings", REPO, none(), view),
        ("GET settings/versions", REPO, none(), view),
        ("GET settings/export", space, none(), view),
        ("GET insights", space, none(), view),
        ("GET backtests/{id}", REPO, none(), view),
        ("GET pullreqs/{number}/review", REPO, none(), view),
        ("GET pullreqs/{number}/overview", REPO, none(), view),
        ("GET pullreqs/{number}/runs", REPO, none(), view),
        (
            "POST pullreqs/{number}/overview",
            REPO,
            json!({"commit_sha": head}),
            review,
        ),
        (
            "POST pullreqs/{number}/review",
            REPO,
            json!({"commit_sha": head, "criteria_results": [{"id": 1, "status": "error"}]}),
            report,
        ),
        (
            "POST pullreqs/{number}/bypass",
            REPO,
            json!({"criterion_id": 1, "reason": "r"}),
            edit,
        ),
        ("POST pullreqs/{number}/rerun", REPO, none(), edit),
        ("POST rerun", space, none(), edit),
        (
            "POST backtests",
            REPO,
            json!({"title": "t", "description": "d"}),
            edit,
        ),
        ("POST settings", "", json!({"space_path": "acme/pay"}), edit),
        ("PUT settings", REPO, json!({}), edit),
        (
            "POST settings/preview",
            "",
            json!({"space_path": "acme/pay"}),
            edit,
        ),
        ("POST settings/restore", REPO, json!({"version": 1}), edit),
        ("GET audit", space, none(), edit),
        ("GET connectors", space, none(), edit),
        ("POST connectors/{name}/test", space, none(), edit),
        ("DELETE connectors/{name}", space, none(), edit),
        ("PUT connectors/{name}", space, model, edit),
        (
            "POST onboard",
            space,
            json!({"connector_ref": "forge", "repositories": [{"repo_path": "acme/pay/api"}]}),
            edit,
        ),
        ("POST offboard", REPO, none(), edit),
    ]
}

#[test]
fn each_route_takes_its_permission_and_no_other() {
    let stage = Stage::github();
    let head = stage.open("x\n");
    stage.expect_checks(&head, ["success", "success"]);
    let mut callers: Vec<(&str, String)> = PERMISSIONS
        .iter()
        .map(|permission| {
            (
                *permission,
                user(&stage.api, permission, "acme/pay", &[permission]),
            )
        })
        .collect();
    let outsiders = [
        ("stranger", "other"),
        ("neighbour", "acme/payments"),
        ("tenant", "acme/pay/api"),
    ];
    callers.extend(
        outsiders.map(|(login, space)| (login, user(&stage.api, login, space, &PERMISSIONS))),
    );

    for (route, query, body, needed) in table(&head) {
        let (method, path) = route.split_once(' ').unwrap();
        let path = format!(
            "{}?{query}",
            ["{number}", "{id}", "{name}", "{hook}"]
                .iter()
                .fold(path.to_owned(), |path, part| path.replace(part, "1"))
        );
        let status = |key: &str| stage.node.api(key).send(method, &path, body.clone()).status;
        assert_eq!(
            [status("") == 401, status("wrong") == 401],
            [needed != "no key"; 2],
            "{route}"
        );
        for (caller, key) in &callers {
            let (status, is_allowed) = (status(key), needed.ends_with(" key") || needed == *caller);
            assert!(
                if is_allowed {
                    status < 300 || status == 404
                } else {
                    status == 403
                },
                "{route}?{query} by {caller}: {status}"
            );
        }
    }

    let description = Http::new(&stage.node.url).get("/aicr/openapi.yaml").ok();
    let routes = description["paths"]
        .as_object()
        .unwrap()
        .iter()
        .flat_map(|(path, methods)| {
            methods.as_object().unwrap().keys().map(move |method| {
                format!(
                    "{} {}",
                    method.to_uppercase(),
                    path.trim_start_matches("/aicr/v1/")
                )
            })
        });
    assert_eq!(
        routes.collect::<BTreeSet<_>>(),
        table(&head)
            .iter()
            .map(|(route, ..)| route.to_string())
            .collect()
    );
}

#[test]
fn a_key_works_as_a_bearer_token_until_its_owner_is_disabled() {
    let (node, api, _database) = empty_service();
    let key = user(&api, "reader", "acme", &["code_repo_view"]);
    let (bearer, pages) = (
        Http::new(&api.root).with("authorization", &format!("Bearer {key}")),
        node.pages(&key),
    );
    let statuses = || {
        [
            bearer.get("prs?space_path=acme").status,
            pages.get("/pulls?space_path=acme").status,
        ]
    };
    assert_eq!(statuses(), [200, 200]);
    assert_eq!(bearer.send("DELETE", "keys/1", Value::Null).status, 404);
    api.send(
        "PUT",
        "users",
        json!({"login": "reader", "is_disabled": true}),
    )
    .ok();
    assert_eq!(statuses(), [401, 303]);
    assert_eq!(
        api.send("PUT", "users", json!({"login": "admin", "is_admin": false}))
            .status,
        409
    );
}

#[test]
fn a_key_in_an_address_is_shown_to_the_administrator_alone() {
    let (node, admin, _database) = empty_service();
    let spec = json!({"type": "mcp", "url": "http://127.0.0.1:1/mcp?api_key=SECRET"});
    admin
        .send(
            "PUT",
            "connectors/ops?space_path=acme",
            json!({"spec": spec}),
        )
        .ok();
    let editor = node.api(&user(&admin, "editor", "acme/team", &["code_repo_edit"]));
    let urls = [admin, editor]
        .map(|api| api.get("connectors?space_path=acme/team").ok()[0]["spec"]["url"].clone());
    assert_eq!(
        urls,
        [
            "http://127.0.0.1:1/mcp?api_key=SECRET",
            "http://127.0.0.1:1/"
        ]
    );
}

#[test]
fn a_key_in_an_address_or_argument_is_not_stored_as_it_is() {
    let (node, admin, database) = empty_service();
    let specs = [
        json!({"type": "mcp", "url": "http://127.0.0.1:1/HUNTER2/mcp"}),
        json!({"type": "mcp", "command": ["server", "--key", "HUNTER2"]}),
        json!({"type": "model", "model": "ollama/x", "base_url": "http://user:HUNTER2@127.0.0.1:1"}),
    ];
    for (name, spec) in specs.iter().enumerate() {
        admin
            .send(
                "PUT",
                &format!("connectors/{name}?space_path=acme"),
                json!({"spec": spec}),
            )
            .ok();
    }
    assert_eq!(
        admin
            .get("connectors?space_path=acme")
            .text
            .matches("HUNTER2")
            .count(),
        3
    );
    let stored = node.stored_text(database.as_ref());
    assert!(stored.contains("ollama/x") && !stored.contains("HUNTER2"));
}

#[test]
fn a_key_ends_with_the_key_that_made_it_unless_that_is_an_administrators() {
    let (node, admin, _database) = empty_service();
    let make = |api: &Http| {
        let key = api
            .post("keys", json!({"name": "next", "expires_in_days": 3_650}))
            .ok();
        (node.api(key["token"].as_str().unwrap()), key)
    };
    let leaked = node.api(&user(&admin, "reader", "acme", &[]));
    let first = leaked.get("keys").ok()[0].clone();
    let (child, _) = make(&leaked);
    let (grandchild, key) = make(&child);
    assert_eq!(
        (&key["expires"], grandchild.get("keys").status),
        (&first["expires"], 200)
    );
    admin
        .send("DELETE", &format!("keys/{}", first["id"]), Value::Null)
        .ok();
    assert_eq!(
        [child, grandchild].map(|api| api.get("keys").status),
        [401, 401]
    );

    let (successor, _) = make(&admin);
    successor.send("DELETE", "keys/1", Value::Null).ok();
    assert_eq!(
        [admin, successor].map(|api| api.get("keys").status),
        [401, 200]
    );
}
