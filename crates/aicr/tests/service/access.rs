//! Every route against every permission and against another account, and how keys end.

use std::collections::BTreeSet;

use aicr_testkit::Http;
use serde_json::{Value, json};

use crate::stage::{REPO, Stage, empty_service, state_forge_login, user};
use crate::steps::assert_contains;

const VIEW: &str = "code_repo_view";
const REVIEW: &str = "code_repo_review";
const REPORT: &str = "code_repo_reportCommitCheck";
const VIEW_USERS: &str = "core_user_view";
const EDIT: &str = "code_repo_edit";
const PERMISSIONS: [&str; 5] = [VIEW, REVIEW, REPORT, VIEW_USERS, EDIT];
const SPACE: &str = "space_path=acme/pay";
const CRITERION: &str = "space_path=acme/pay&criterion_id=1";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Needs {
    NoKey,
    AnyKey,
    Administrator,
    Permission(&'static str),
}

#[derive(Debug)]
struct Call {
    /// A method and a path, as the description has them.
    route: &'static str,
    query: &'static str,
    body: Value,
}

fn call(route: &'static str, query: &'static str) -> Call {
    Call {
        route,
        query,
        body: Value::Null,
    }
}

impl Call {
    fn with(self, body: Value) -> Self {
        Self { body, ..self }
    }

    fn status_for(&self, api: &Http) -> u16 {
        let (method, path) = self.route.split_once(' ').unwrap();
        let mut path = format!("{path}?{}", self.query);
        for parameter in ["{number}", "{id}", "{name}", "{hook}"] {
            path = path.replace(parameter, "1");
        }
        api.send(method, &path, self.body.clone()).status
    }
}

/// Every route, by what it takes. Offboarding comes last, since the others need the repository.
fn calls(head: &str) -> Vec<(Needs, Vec<Call>)> {
    let overview = json!({"commit_sha": head});
    let report = json!({"commit_sha": head, "criteria_results": [{"id": 1, "status": "error"}]});
    let without_a_key = vec![
        call("GET health", ""),
        call("GET ready", ""),
        call("POST webhooks/{hook}", "").with(json!({})),
        call("POST webhooks/app", "space_path=acme&name=none").with(json!({})),
    ];
    let with_any_key = vec![
        call("GET metrics", ""),
        call("GET repos/find", "repo_identifier=acme/api"),
        call("GET keys", ""),
        call("POST keys", "").with(json!({"name": "n"})),
        call("DELETE keys/{id}", ""),
        call("POST keys/{id}/rotate", ""),
    ];
    vec![
        (Needs::NoKey, without_a_key),
        (Needs::AnyKey, with_any_key),
        (Needs::Administrator, administering()),
        (
            Needs::Permission(VIEW_USERS),
            vec![call("GET users", SPACE)],
        ),
        (Needs::Permission(VIEW), viewing()),
        (
            Needs::Permission(REVIEW),
            vec![call("POST pullreqs/{number}/overview", REPO).with(overview)],
        ),
        (
            Needs::Permission(REPORT),
            vec![call("POST pullreqs/{number}/review", REPO).with(report)],
        ),
        (Needs::Permission(EDIT), editing()),
    ]
}

fn administering() -> Vec<Call> {
    let grant = json!({"login": "new", "space_path": "acme", "permissions": []});
    vec![
        call("GET keys", "login=admin"),
        call("POST keys", "").with(json!({"name": "n", "login": "admin"})),
        call("GET users", ""),
        call("PUT users", "").with(json!({"login": "new"})),
        call("PUT grants", "").with(grant),
        call("GET audit", ""),
    ]
}

fn viewing() -> Vec<Call> {
    vec![
        call("POST onboard/status", SPACE).with(json!({"repositories": []})),
        call("GET repos", SPACE),
        call("GET prs", SPACE),
        call("GET settings", REPO),
        call("GET settings/versions", REPO),
        call("GET settings/export", SPACE),
        call("GET insights", SPACE),
        call("GET insights/findings", CRITERION),
        call("GET insights/pulls", CRITERION),
        call("GET insights/examples", CRITERION),
        call("GET tunings/{id}", SPACE),
        call("GET merges", SPACE),
        call("GET merges", "repo_path=acme/pay/api&format=csv"),
        call("GET backtests/{id}", REPO),
        call("GET pullreqs/{number}/review", REPO),
        call("GET pullreqs/{number}/overview", REPO),
        call("GET pullreqs/{number}/runs", REPO),
    ]
}

fn editing() -> Vec<Call> {
    let bypass = json!({"criterion_id": 1, "reason": "r"});
    let connector = json!({
        "spec": {"type": "model", "model": "openai/x"},
        "secrets": {"OPENAI_API_KEY": "k"},
    });
    let onboarding = json!({
        "connector_ref": "forge",
        "repositories": [{"repo_path": "acme/pay/api"}],
    });
    vec![
        call("POST pullreqs/{number}/bypass", REPO).with(bypass),
        call("POST pullreqs/{number}/dismiss", REPO).with(json!({"finding": "f", "reason": "r"})),
        call("POST pullreqs/{number}/undismiss", REPO).with(json!({"finding": "f"})),
        call("POST pullreqs/{number}/rerun", REPO),
        call("POST rerun", SPACE),
        call("POST backtests", REPO).with(json!({"title": "t", "description": "d"})),
        call("POST tunings", SPACE).with(json!({"criterion_id": 1})),
        call("POST settings", "").with(json!({"space_path": "acme/pay"})),
        call("PUT settings", REPO).with(json!({})),
        call("POST settings/preview", "").with(json!({"space_path": "acme/pay"})),
        call("POST settings/restore", REPO).with(json!({"version": 1})),
        call("GET audit", SPACE),
        call("GET connectors", SPACE),
        // It is tried before it exists, so that no provider is called.
        call("POST connectors/{name}/test", SPACE),
        call("DELETE connectors/{name}", SPACE),
        call("PUT connectors/{name}", SPACE).with(connector),
        call("POST onboard", SPACE).with(onboarding),
        call("POST offboard", REPO),
    ]
}

struct Caller {
    login: &'static str,
    api: Http,
    /// What they hold on `acme/pay`.
    permission: Option<&'static str>,
}

/// One for each permission, and three who hold all of them somewhere else.
fn callers(stage: &Stage) -> Vec<Caller> {
    let mut callers = vec![];
    for permission in PERMISSIONS {
        let key = user(&stage.api, permission, "acme/pay", &[permission]);
        state_forge_login(&stage.api, permission, permission);
        callers.push(Caller {
            login: permission,
            api: stage.node.api(&key),
            permission: Some(permission),
        });
    }
    // A space may have the path of a repository.
    stage
        .api
        .post("settings", json!({"space_path": "acme/pay/api"}))
        .ok();
    for (login, space) in [
        ("stranger", "other"),
        ("neighbour", "acme/payments"),
        ("tenant", "acme/pay/api"),
    ] {
        let key = user(&stage.api, login, space, &PERMISSIONS);
        callers.push(Caller {
            login,
            api: stage.node.api(&key),
            permission: None,
        });
    }
    callers
}

impl Caller {
    fn expect_answer(&self, call: &Call, needs: Needs) {
        let is_allowed = match needs {
            Needs::NoKey | Needs::AnyKey => true,
            Needs::Administrator => false,
            Needs::Permission("code_repo_view") if self.permission == Some("code_repo_edit") => {
                true
            }
            Needs::Permission(permission) => self.permission == Some(permission),
        };
        let status = call.status_for(&self.api);
        let login = self.login;
        if is_allowed {
            assert!(
                matches!(status, 200..300 | 404),
                "{call:?} by {login}: {status}"
            );
        } else {
            assert_eq!(status, 403, "{call:?} by {login}");
        }
    }
}

#[test]
fn each_route_takes_its_permission_and_no_other() {
    let stage = Stage::github();
    let head = stage.open("x\n");
    stage.expect_checks(&head, ["success", "success"]);
    let callers = callers(&stage);

    let mut tested = BTreeSet::new();
    for (needs, calls) in calls(&head) {
        for call in calls {
            for key in ["", "wrong"] {
                let is_turned_away = call.status_for(&stage.node.api(key)) == 401;
                assert_eq!(
                    is_turned_away,
                    needs != Needs::NoKey,
                    "{call:?} with {key:?}"
                );
            }
            for caller in &callers {
                caller.expect_answer(&call, needs);
            }
            tested.insert(call.route.to_owned());
        }
    }

    let description = Http::new(&stage.node.url).get("/aicr/openapi.yaml").ok();
    let mut described = BTreeSet::new();
    for (path, methods) in description["paths"].as_object().unwrap() {
        let path = path.trim_start_matches("/aicr/v1/");
        for method in methods.as_object().unwrap().keys() {
            described.insert(format!("{} {path}", method.to_uppercase()));
        }
    }
    assert_eq!(described, tested);
}

#[test]
fn a_key_works_as_a_bearer_token_until_its_owner_is_disabled() {
    let (node, admin, _database) = empty_service();
    let key = user(&admin, "reader", "acme", &[VIEW]);
    let bearer = Http::new(&admin.root).with("authorization", &format!("Bearer {key}"));
    let pages = node.pages(&key);
    assert_eq!(bearer.get("prs?space_path=acme").status, 200);
    assert_eq!(pages.get("/pulls?space_path=acme").status, 200);
    let revoking_anothers = bearer.send("DELETE", "keys/1", Value::Null);
    assert_eq!(revoking_anothers.status, 404);

    let disabled = json!({"login": "reader", "is_disabled": true});
    admin.send("PUT", "users", disabled).ok();

    assert_eq!(bearer.get("prs?space_path=acme").status, 401);
    assert_eq!(pages.get("/pulls?space_path=acme").status, 303);
}

#[test]
fn the_administrator_states_their_own_forge_login_but_cannot_step_down() {
    let (_node, admin, _database) = empty_service();
    let save = |user: Value| admin.send("PUT", "users", user);

    let saved = save(json!({"login": "admin", "forge_login": " Boss "})).ok();
    assert_eq!(saved["forge_login"], "Boss");
    assert_eq!(saved.get("is_forge_login_unconfirmed"), None);
    assert_contains(&admin.get("audit").text, "forge login: `Boss`");

    assert_eq!(
        save(json!({"login": "admin", "is_admin": false})).status,
        409
    );
}

#[test]
fn a_key_ends_with_the_key_that_made_it_unless_that_is_an_administrators() {
    let (node, admin, _database) = empty_service();
    let new_key = |maker: &Http| {
        let input = json!({"name": "next", "expires_in_days": 3_650});
        maker.post("keys", input).ok()
    };
    let holder_of = |key: &Value| node.api(key["token"].as_str().unwrap());

    let leaked = node.api(&user(&admin, "reader", "acme", &[]));
    let first = &leaked.get("keys").ok()[0];
    let child = new_key(&leaked);
    let grandchild = new_key(&holder_of(&child));
    assert_eq!(grandchild["expires"], first["expires"]);
    assert_eq!(holder_of(&grandchild).get("keys").status, 200);

    let route = format!("keys/{}", first["id"]);
    admin.send("DELETE", &route, Value::Null).ok();
    assert_eq!(holder_of(&child).get("keys").status, 401);
    assert_eq!(holder_of(&grandchild).get("keys").status, 401);

    let successor = holder_of(&new_key(&admin));
    successor.send("DELETE", "keys/1", Value::Null).ok();
    assert_eq!(admin.get("keys").status, 401);
    assert_eq!(successor.get("keys").status, 200);
}
