//! Our GitHub requests, and our reading of its replies and webhooks, against what GitHub publishes.

use std::collections::BTreeSet;

use aicr_forge::webhook::{Event, event};
use aicr_forge::{App, Credentials, Host, Kind};
use aicr_testkit::forge::{FakeScene, Logged, TOKEN};
use serde_json::{Value, json};

use crate::{conformance, given};

fn load(variable: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(given(variable)).unwrap()).unwrap()
}

fn follow<'a>(description: &'a Value, value: &'a Value) -> &'a Value {
    value["$ref"].as_str().map_or(value, |target| {
        description.pointer(target.trim_start_matches('#')).unwrap()
    })
}

/// The operation whose path template fits best, with that template.
fn operation<'a>(description: &'a Value, method: &str, path: &str) -> (&'a str, &'a Value) {
    let fits = |template: &str| {
        template.split('/').count() == path.split('/').count()
            && template
                .split('/')
                .zip(path.split('/'))
                .all(|(t, p)| t == p || t.starts_with('{'))
    };
    let operations = description["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter_map(|(t, item)| Some((t.as_str(), item.get(method.to_lowercase())?)));
    operations
        .filter(|(template, _)| fits(template))
        .min_by_key(|(template, _)| template.matches('{').count())
        .unwrap_or_else(|| panic!("no {method} {path}"))
}

#[tokio::test]
async fn every_request_is_one_that_github_describes() {
    let mut requests: Vec<Logged> = vec![];
    for case in [
        conformance::through_its_life,
        conformance::with_findings_in_awkward_places,
    ] {
        for scene in [FakeScene::github(), FakeScene::github_app()] {
            case(&scene);
            let url = scene.forge.server.url().parse().unwrap();
            let host = Host::new(Kind::GitHub, &url, Credentials::Token(TOKEN.into())).unwrap();
            let forge = host.repository(scene.name).unwrap();
            forge
                .set_webhook("https://review.example.com", Some("secret"))
                .await
                .unwrap();
            forge
                .set_webhook("https://review.example.com", None)
                .await
                .unwrap();
            tokio::try_join!(
                forge.open_pulls(),
                forge.can_write("owner"),
                host.repositories_of("acme"),
                App::from_code(&url, "good-code")
            )
            .unwrap();
            requests.extend(scene.forge.take_requests());
        }
    }
    let (description, mut used) = (load("GITHUB_OPENAPI"), BTreeSet::new());
    for request in &requests {
        let Some(path) = request.path.strip_prefix("/api/v3") else {
            continue;
        };
        let (template, operation) = operation(&description, &request.method, path);
        used.insert(format!("{} {template}", request.method));
        let parameters: Vec<_> = operation["parameters"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|p| &follow(&description, p)["name"])
            .collect();
        assert!(
            request
                .query
                .keys()
                .all(|name| parameters.contains(&&json!(name))),
            "{request:?}"
        );
        if request.body.is_null() {
            assert_ne!(operation["requestBody"]["required"], true, "{request:?}");
            continue;
        }
        let mut schema = operation["requestBody"]["content"]["application/json"]["schema"].clone();
        assert!(
            request
                .body
                .as_object()
                .unwrap()
                .keys()
                .all(|key| schema.to_string().contains(&format!("\"{key}\":"))),
            "{request:?}"
        );
        let referred = [
            "webhook-config-url",
            "webhook-config-content-type",
            "webhook-config-secret",
            "webhook-config-insecure-ssl",
            "app-permissions",
        ];
        schema["components"]["schemas"] = referred
            .iter()
            .map(|name| (*name, description["components"]["schemas"][name].clone()))
            .collect();
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.set_default_draft(boon::Draft::V4);
        compiler.add_resource("urn:body", schema).unwrap();
        let compiled = compiler.compile("urn:body", &mut schemas).unwrap();
        schemas
            .validate(&request.body, compiled)
            .unwrap_or_else(|error| panic!("{request:?}: {error:#}"));
    }
    assert!(
        used.len() >= 25 && !used.iter().any(|route| route.contains("merge")),
        "{used:#?}"
    );

    let permissions = App::manifest("n", "h", "w", "r")["default_permissions"].clone();
    assert_eq!(permissions["contents"], "read");
}

#[tokio::test]
async fn its_example_replies_are_read() {
    let description = std::sync::Arc::new(load("GITHUB_OPENAPI"));
    let example = move |uri: axum::http::Uri| {
        let (_, operation) = operation(
            &description,
            "GET",
            uri.path().trim_start_matches("/api/v3"),
        );
        let examples = operation["responses"]["200"]["content"]["application/json"]["examples"]
            .as_object()
            .unwrap();
        std::future::ready(axum::Json(
            follow(&description, examples.values().next().unwrap())["value"].clone(),
        ))
    };
    let server = aicr_testkit::Server::start(axum::Router::new().fallback(example));
    let forge = Host::new(
        Kind::GitHub,
        &server.url().parse().unwrap(),
        Credentials::Token("t".into()),
    )
    .unwrap()
    .repository("a/b")
    .unwrap();
    let (pull, listed) = (
        forge.pull(1).await.unwrap(),
        forge.open_pulls().await.unwrap(),
    );
    assert_eq!(
        (pull.number, pull.target_branch.as_str(), listed.len()),
        (1347, "master", 1)
    );
    let counts = [
        forge.labels(&pull).await.unwrap().len(),
        forge.checks(&pull.head).await.unwrap().len(),
        forge.comments(&listed[0], true).await.unwrap().len(),
    ];
    assert_eq!(counts, [2, 2, 2]);
    assert!(forge.can_write("x").await.unwrap() && !forge.own_login().await.unwrap().is_empty());
}

#[test]
fn its_example_webhooks_are_read() {
    let mut understood = BTreeSet::new();
    for kind in load("GITHUB_WEBHOOKS").as_array().unwrap() {
        for payload in kind["examples"].as_array().unwrap() {
            let reading = match event(Kind::GitHub, payload) {
                Some(Event::Changed { .. }) => "changed",
                Some(Event::Touched { .. }) => "touched",
                Some(Event::Comment { .. }) => "comment",
                Some(Event::Rerun { .. }) => "rerun",
                Some(Event::Queued(_)) => "queued",
                Some(Event::BranchMoved { .. }) => "branch moved",
                None => continue,
            };
            understood.insert(
                format!("{} {}: {reading}", kind["name"], payload["action"]).replace('"', ""),
            );
        }
    }
    let expected = [
        "check_run rerequested: rerun",
        "check_suite rerequested: rerun",
        "merge_group checks_requested: queued",
        "pull_request closed: touched",
        "pull_request opened: changed",
        "pull_request reopened: changed",
        "pull_request synchronize: changed",
        "push null: branch moved",
    ];
    assert_eq!(Vec::from_iter(understood), expected);
}
