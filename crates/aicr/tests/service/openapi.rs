//! Real requests and replies against the API's own description.

use std::collections::BTreeSet;

use aicr_testkit::forge::{Pull, Scene};
use aicr_testkit::{Http, eventually};
use serde_json::{Value, json};

use crate::stage::{REPO, Stage};
use crate::tuning::give_evidence;

const JSON_SCHEMA: &str = "content/application~1json/schema";

/// Makes calls, and holds each against the description.
struct Checker<'a> {
    api: &'a Http,
    description: Value,
    /// The routes whose successful JSON reply was checked.
    checked: BTreeSet<String>,
}

impl<'a> Checker<'a> {
    fn new(stage: &'a Stage) -> Self {
        Self {
            api: &stage.api,
            description: Http::new(&stage.node.url).get("/aicr/openapi.yaml").ok(),
            checked: BTreeSet::new(),
        }
    }

    #[track_caller]
    fn get(&mut self, path: &str, query: &str) -> Value {
        self.send("get", path, query, Value::Null)
    }

    /// A number or an id in `path` is 1, and a name is `default`.
    #[track_caller]
    fn send(&mut self, method: &str, path: &str, query: &str, body: Value) -> Value {
        let operation = format!("/paths/~1aicr~1v1~1{}/{method}", path.replace('/', "~1"));
        if !body.is_null() {
            self.assert_describes(&format!("{operation}/requestBody/{JSON_SCHEMA}"), &body);
        }
        let address = format!("{path}?{query}")
            .replace("{number}", "1")
            .replace("{id}", "1")
            .replace("{name}", "default");
        let reply = self.api.send(&method.to_uppercase(), &address, body);
        let status = reply.status;
        let json = reply.ok();
        self.assert_describes(
            &format!("{operation}/responses/{status}/{JSON_SCHEMA}"),
            &json,
        );
        self.checked.insert(format!("{method} /aicr/v1/{path}"));
        json
    }

    /// `value` must be valid, and have no field that the schema at `pointer` does not name.
    #[track_caller]
    fn assert_describes(&self, pointer: &str, value: &Value) {
        let schema = self.description.pointer(pointer).expect(pointer);
        let document = json!({"allOf": [schema], "components": self.description["components"]});
        let mut compiler = boon::Compiler::new();
        compiler.add_resource("urn:schema", document).unwrap();
        let mut schemas = boon::Schemas::new();
        let compiled = compiler.compile("urn:schema", &mut schemas).unwrap();
        if let Err(error) = schemas.validate(value, compiled) {
            panic!("{pointer}: {error:#}\n{value}");
        }
        self.assert_names_all(&[schema], value, pointer);
    }

    #[track_caller]
    fn assert_names_all(&self, schemas: &[&Value], value: &Value, place: &str) {
        let schemas: Vec<&Value> = schemas
            .iter()
            .flat_map(|schema| self.parts(schema))
            .collect();
        let all_at = |pointer: &str| -> Vec<&Value> {
            let found = schemas.iter().filter_map(|schema| schema.pointer(pointer));
            found.filter(|schema| schema.is_object()).collect()
        };
        for item in value.as_array().into_iter().flatten() {
            self.assert_names_all(&all_at("/items"), item, &format!("{place}[]"));
        }
        for (name, field) in value.as_object().into_iter().flatten() {
            let mut own = all_at(&format!("/properties/{name}"));
            own.extend(all_at("/additionalProperties"));
            assert!(!own.is_empty(), "{place}: `{name}` is not described");
            self.assert_names_all(&own, field, &format!("{place}.{name}"));
        }
    }

    /// The schema itself, and all that it refers to or is combined from.
    fn parts<'s>(&'s self, schema: &'s Value) -> Vec<&'s Value> {
        let mut parts = vec![schema];
        if let Some(reference) = schema["$ref"].as_str() {
            let target = self.description.pointer(reference.trim_start_matches('#'));
            parts.extend(self.parts(target.expect(reference)));
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            for part in schema[keyword].as_array().into_iter().flatten() {
                parts.extend(self.parts(part));
            }
        }
        parts
    }

    fn routes_with_a_json_reply(&self) -> BTreeSet<String> {
        let mut routes = BTreeSet::new();
        for (path, methods) in self.description["paths"].as_object().unwrap() {
            for (method, operation) in methods.as_object().unwrap() {
                let has_json = |status| {
                    let pointer = format!("/responses/{status}/{JSON_SCHEMA}");
                    operation.pointer(&pointer).is_some()
                };
                if has_json(200) || has_json(201) {
                    routes.insert(format!("{method} {path}"));
                }
            }
        }
        routes
    }
}

#[test]
fn every_reply_is_valid_and_described_to_its_last_field() {
    let stage = Stage::github();
    let mut checker = Checker::new(&stage);

    call_access_routes(&mut checker);
    call_connector_and_repository_routes(&mut checker);
    call_review_routes(&mut checker, &stage);
    call_insight_routes(&mut checker, &stage);
    call_settings_routes(&mut checker);
    let refusal = stage.api.post("settings", json!({"critera": []})).json;
    // It is the checker's own key, so this comes last.
    checker.send("post", "keys/{id}/rotate", "", Value::Null);

    assert_eq!(checker.checked, checker.routes_with_a_json_reply());
    assert_ne!(refusal["problems"], json!([]));
    let failure = format!("/paths/~1aicr~1v1~1settings/post/responses/4XX/{JSON_SCHEMA}");
    checker.assert_describes(&failure, &refusal);
}

fn call_access_routes(checker: &mut Checker<'_>) {
    let user = json!({"login": "admin", "forge_login": "owner"});
    checker.send("put", "users", "", user);
    let grant = json!({"login": "admin", "space_path": "acme", "permissions": ["code_repo_view"]});
    checker.send("put", "grants", "", grant);
    checker.send("post", "keys", "", json!({"name": "another"}));
    for path in ["users", "keys", "audit"] {
        checker.get(path, "");
    }
}

fn call_connector_and_repository_routes(checker: &mut Checker<'_>) {
    checker.send(
        "post",
        "connectors/{name}/test",
        "space_path=acme",
        Value::Null,
    );
    let forge = json!({
        "type": "github",
        "url": "http://127.0.0.1:1",
        "repositories": [{"pattern": "*", "space_path": "acme/lab"}],
    });
    for connector in [
        json!({"spec": forge, "secrets": {"token": "t"}}),
        json!({"spec": {"type": "mcp", "command": ["server"]}}),
    ] {
        checker.send("put", "connectors/{name}", "space_path=acme/lab", connector);
    }
    checker.get("connectors", "space_path=acme/lab");

    let onboarding = json!({
        "type": "github",
        "connector_ref": "forge",
        "repositories": [{"repo_path": "acme/pay/api"}, {"repo_path": "acme/unknown"}],
    });
    checker.send("post", "onboard", "space_path=acme", onboarding);
    let paths = json!({"repositories": ["acme/pay/api"]});
    checker.send("post", "onboard/status", "space_path=acme", paths);
    checker.get("repos", "space_path=acme");
}

fn call_review_routes(checker: &mut Checker<'_>, stage: &Stage) {
    let draft = json!({"title": "Draft", "description": "No BAD.", "pattern": "BAD"});
    stage.scene.local().git("checkout -q main");
    stage.scene.local().commit(&[("old.txt", "BAD\n")]);
    checker.send("post", "backtests", REPO, draft);
    let read_backtest = || checker.get("backtests/{id}", REPO);
    let backtest = eventually(read_backtest, |backtest| backtest["is_finished"] == true);
    assert_ne!(backtest["commits"], json!([]), "{backtest}");

    stage.scene.local().git("checkout -q -B topic");
    let head = stage.open("BAD\nWRONG\n");
    stage.expect_checks(&head, ["failure", "failure"]);
    let finding = stage.get("review")["findings"][0]["id"].clone();
    let dismissal = json!({"finding": finding, "reason": "It is a test."});
    checker.send("post", "pullreqs/{number}/dismiss", REPO, dismissal);
    checker.send(
        "post",
        "pullreqs/{number}/undismiss",
        REPO,
        json!({"finding": finding}),
    );
    let bypass = json!({"criterion_id": 1, "reason": "It is a test."});
    checker.send("post", "pullreqs/{number}/bypass", REPO, bypass);
    for part in ["review", "overview", "runs"] {
        checker.get(&format!("pullreqs/{{number}}/{part}"), REPO);
    }
    let overview = json!({"commit_sha": head, "content": "From outside.", "risk": "high"});
    checker.send("post", "pullreqs/{number}/overview", REPO, overview);
    let report = json!({"commit_sha": head, "criteria_results": [{"id": 2, "status": "error"}]});
    checker.send("post", "pullreqs/{number}/review", REPO, report);
    checker.get("prs", "space_path=acme");
    checker.send("post", "rerun", "space_path=acme", Value::Null);
}

fn call_insight_routes(checker: &mut Checker<'_>, stage: &Stage) {
    let space = "space_path=acme";
    give_evidence(stage, "app.py");
    stage.scene.edit(11, Pull::merge);
    stage.scene.forge.announce(stage.scene.name, 11, "closed");
    stage.node.wait_until_idle();
    checker.get("merges", space);
    checker.get("insights", space);
    for list in ["findings", "pulls", "examples"] {
        checker.get(
            &format!("insights/{list}"),
            "space_path=acme&criterion_id=2",
        );
    }
    checker.send("post", "tunings", space, json!({"criterion_id": 2}));
    eventually(
        || checker.get("tunings/{id}", space),
        |tuning| tuning["is_finished"] == true,
    );
    checker.get("repos/find", "repo_identifier=acme/api");
}

fn call_settings_routes(checker: &mut Checker<'_>) {
    let space = "space_path=acme/lab";
    checker.get("settings", &format!("{space}&recursive=true"));
    let setting = json!({
        "space_path": "acme/lab",
        "connector_path": null,
        "system_prompt": "Hi.",
        "mcp_servers": {"ops": {"connector_path": "default", "tools": ["search"]}},
        "criteria": [
            {"title": "One", "description": "d", "enabled": true, "paths": ["*.py"]},
            {"title": "Two", "description": "d", "enabled": true, "pattern": "x"},
        ],
    });
    let mut saved = checker.send("post", "settings", "", setting);
    saved["criteria"][0]["title"] = json!("Renamed");
    saved["criteria"][1]["enabled"] = json!(false);
    checker.send("post", "settings/preview", "", saved.clone());
    checker.send("put", "settings", space, saved);
    checker.send("put", "settings", space, json!({}));
    checker.send("post", "settings/restore", space, json!({"version": 1}));
    checker.get("settings", &format!("{REPO}&recursive=true"));
    checker.get("settings/versions", space);
    checker.get("settings/export", "space_path=acme");
}
