//! Our GitHub requests, and our reading of its replies and webhooks, against what GitHub publishes.

use std::collections::BTreeSet;
use std::sync::Arc;

use aicr_forge::webhook::{Event, event};
use aicr_forge::{App, Comments, Credentials, Host, Kind};
use aicr_testkit::Server;
use aicr_testkit::forge::{FakeScene, Logged, TOKEN};
use serde_json::Value;

use crate::description::{Description, ask_what_the_stories_do_not};
use crate::{conformance, given};

#[tokio::test]
async fn every_request_is_one_that_github_describes() {
    let description = Description(load("GITHUB_OPENAPI"));
    let mut used = BTreeSet::new();
    for request in requests_of_every_kind().await {
        // The rest are GraphQL's and git's.
        let Some(path) = request.path.strip_prefix("/api/v3") else {
            continue;
        };
        let operation = description.operation(&request.method, path);
        description.assert_query_fits(&request, operation.json);
        description.assert_body_fits(&request, operation.json);
        used.insert(format!("{} {}", request.method, operation.template));
    }
    assert!(used.len() >= 25, "{used:#?}");
    for route in used {
        assert!(!route.contains("merge"), "{route}");
    }
}

#[test]
fn the_app_may_not_push() {
    let manifest = App::manifest("name", "home", "webhook", "redirect");
    assert_eq!(manifest["default_permissions"]["contents"], "read");
}

#[tokio::test]
async fn its_example_replies_are_read() {
    let description = Arc::new(Description(load("GITHUB_OPENAPI")));
    let example = move |uri: axum::http::Uri| {
        let reply = description.example_reply(uri.path().trim_start_matches("/api/v3"));
        std::future::ready(axum::Json(reply))
    };
    let server = Server::start(axum::Router::new().fallback(example));
    let forge = host(&server).repository("a/b").unwrap();

    let pull = forge.pull(1).await.unwrap();
    assert_eq!(pull.number, 1347);
    assert_eq!(pull.target_branch, "master");
    let listed = forge.open_pulls().await.unwrap();
    assert_eq!(listed.len(), 1);
    assert_eq!(
        listed[0].description,
        "Please pull these awesome changes in!"
    );
    assert_eq!(forge.labels(&pull).await.unwrap().len(), 2);
    assert_eq!(forge.checks(&pull.head).await.unwrap().len(), 2);
    assert_eq!(
        forge
            .comments(&listed[0], Comments::All)
            .await
            .unwrap()
            .len(),
        2
    );
    assert_eq!(forge.can_write("x").await, Ok(true));
    assert_ne!(forge.own_login().await.unwrap(), "");
}

#[test]
fn its_example_webhooks_are_read() {
    let mut understood = BTreeSet::new();
    for kind in load("GITHUB_WEBHOOKS").as_array().unwrap() {
        let name = kind["name"].as_str().unwrap();
        for payload in kind["examples"].as_array().unwrap() {
            let reading = match event(Kind::GitHub, payload) {
                Some(Event::Changed { .. }) => "changed".to_owned(),
                Some(Event::Touched { .. }) => "touched".to_owned(),
                Some(Event::BranchMoved { branch }) => format!("{branch} moved"),
                Some(Event::Command { .. }) => "comment".to_owned(),
                Some(Event::Reviewed { .. }) => "reviewed".to_owned(),
                Some(Event::Rerun { .. }) => "rerun".to_owned(),
                Some(Event::Queued(_)) => "queued".to_owned(),
                Some(Event::PipelineRan { .. }) => "pipeline".to_owned(),
                None => continue,
            };
            understood.insert(match payload["action"].as_str() {
                Some(action) => format!("{name} {action}: {reading}"),
                None => format!("{name}: {reading}"),
            });
        }
    }
    let expected = [
        "check_run rerequested: rerun",
        "check_suite rerequested: rerun",
        "merge_group checks_requested: queued",
        "pull_request closed: changed",
        "pull_request converted_to_draft: touched",
        "pull_request opened: changed",
        "pull_request ready_for_review: changed",
        "pull_request reopened: changed",
        "pull_request synchronize: changed",
        "push: master moved",
    ];
    assert_eq!(Vec::from_iter(understood), expected);
}

/// What we send the fake GitHub, both with a token and as an App.
async fn requests_of_every_kind() -> Vec<Logged> {
    let mut requests = vec![];
    for story in [
        conformance::at_its_first_review,
        conformance::through_later_pushes,
        conformance::with_findings_in_awkward_places,
    ] {
        for scene in [FakeScene::github(), FakeScene::github_app()] {
            story(&scene);
            ask_what_the_stories_do_not(&scene, &host(&scene.forge.server)).await;
            let url = scene.forge.server.url().parse().unwrap();
            App::from_code(&url, "good-code").await.unwrap();
            requests.extend(scene.forge.take_requests());
        }
    }
    requests
}

fn host(server: &Server) -> Host {
    let url = server.url().parse().unwrap();
    Host::new(Kind::GitHub, &url, Credentials::Token(TOKEN.into())).unwrap()
}

/// The JSON in the file that `variable` names.
fn load(variable: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(given(variable)).unwrap()).unwrap()
}

/// What is particular to GitHub's.
impl Description {
    fn example_reply(&self, path: &str) -> Value {
        let reply = &self.operation("GET", path).json["responses"]["200"];
        let examples = &reply["content"]["application/json"]["examples"];
        let first = examples.as_object().unwrap().values().next().unwrap();
        self.follow(first)["value"].clone()
    }

    #[track_caller]
    fn assert_body_fits(&self, request: &Logged, operation: &Value) {
        let described = &operation["requestBody"];
        if request.body.is_null() {
            assert_ne!(described["required"], true, "{request:?}");
            return;
        }
        // The schemas allow any other key, so a misspelt one would pass them.
        let schema = &described["content"]["application/json"]["schema"];
        for key in request.body.as_object().unwrap().keys() {
            let is_named = schema.to_string().contains(&format!("\"{key}\":"));
            assert!(is_named, "{key} in {request:?}");
        }

        let mut compiler = boon::Compiler::new();
        compiler.set_default_draft(boon::Draft::V4);
        compiler
            .add_resource("urn:body", self.standalone(schema))
            .unwrap();
        let mut schemas = boon::Schemas::new();
        let compiled = compiler.compile("urn:body", &mut schemas).unwrap();
        if let Err(error) = schemas.validate(&request.body, compiled) {
            panic!("{request:?}: {error:#}");
        }
    }

    /// `schema` with the few components that our requests refer to. All would be slow to compile.
    fn standalone(&self, schema: &Value) -> Value {
        let mut schema = schema.clone();
        for name in [
            "webhook-config-url",
            "webhook-config-content-type",
            "webhook-config-secret",
            "webhook-config-insecure-ssl",
            "app-permissions",
        ] {
            schema["components"]["schemas"][name] = self.0["components"]["schemas"][name].clone();
        }
        schema
    }
}
