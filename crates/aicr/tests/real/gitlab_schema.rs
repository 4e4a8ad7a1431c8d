//! Our GitLab requests, and the replies of our fake, against the description that GitLab publishes.

use std::collections::BTreeSet;

use aicr_forge::{Credentials, Host, Kind};
use aicr_testkit::Http;
use aicr_testkit::forge::{FakeScene, Logged, TOKEN, Trigger};
use serde_json::Value;

use crate::description::{Description, ask_what_the_stories_do_not};
use crate::{conformance, given};

#[tokio::test]
async fn every_request_and_reply_is_one_that_gitlab_describes() {
    let text = std::fs::read_to_string(given("GITLAB_OPENAPI")).unwrap();
    let mut audit = Audit {
        description: &Description(serde_json::from_str(&text).unwrap()),
        routes: BTreeSet::new(),
        faults: BTreeSet::new(),
    };
    for story in [
        conformance::at_its_first_review,
        conformance::through_later_pushes,
        conformance::with_findings_in_awkward_places,
    ] {
        let scene = FakeScene::gitlab();
        scene.with_repository(|project| project.ci.trigger = Some(Trigger::MergedResults));
        story(&scene);
        ask_what_the_service_does(&scene).await;
        for request in scene.forge.take_requests() {
            // The rest are git's.
            if request.path.starts_with("/api/") {
                audit.check(&scene, &request);
            }
        }
    }
    assert!(audit.routes.len() >= 22, "{:#?}", audit.routes);
    // GitLab's generator calls a field with no stated type a string. Its manual has a number here.
    audit
        .faults
        .retain(|it| !it.contains("members/all reply.access_level"));
    assert!(audit.faults.is_empty(), "{:#?}", audit.faults);
}

async fn ask_what_the_service_does(scene: &FakeScene) {
    let url = scene.forge.server.url().parse().unwrap();
    let host = Host::new(Kind::GitLab, &url, Credentials::Token(TOKEN.into())).unwrap();
    ask_what_the_stories_do_not(scene, &host).await;
    let forge = host.repository(scene.name).unwrap();
    let mut pulls = forge.open_pulls().await.unwrap();
    forge.add_pipelines(&mut pulls).await.unwrap();
    forge.merged_since(0).await.unwrap();
    let webhook = "https://review.example.com";
    forge.set_webhook(webhook, Some("secret")).await.unwrap();
}

struct Audit<'a> {
    description: &'a Description,
    routes: BTreeSet<String>,
    faults: BTreeSet<String>,
}

impl Audit<'_> {
    fn check(&mut self, scene: &FakeScene, request: &Logged) {
        let operation = self.description.operation(&request.method, &request.path);
        let route = format!("{} {}", request.method, operation.template);
        self.description.assert_query_fits(request, operation.json);
        if !request.body.is_null() {
            let schema = schema_of(&operation.json["requestBody"]);
            self.check_value(&format!("{route} body"), &request.body, schema);
        }
        // The reply to a write is the same object that a read then gives.
        if !request.is_write() {
            let schema = schema_of(&operation.json["responses"]["200"]);
            self.check_value(&format!("{route} reply"), &reply(scene, request), schema);
        }
        self.routes.insert(route);
    }

    /// Stricter than a validator, since a key must be named. But the description marks no field of a
    /// reply as nullable, and gives most lists as one of their items.
    fn check_value(&mut self, place: &str, value: &Value, schema: &Value) {
        let schema = self.description.follow(schema);
        let kind = schema["type"].as_str();
        let fits = match value {
            Value::Null => true,
            Value::Bool(_) => kind == Some("boolean"),
            Value::Number(_) => kind == Some("integer"),
            Value::String(_) => {
                let choices = schema["enum"].as_array();
                kind == Some("string") && choices.is_none_or(|it| it.contains(value))
            }
            Value::Array(items) => {
                for item in items {
                    self.check_value(place, item, schema.get("items").unwrap_or(schema));
                }
                true
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.check_value(&format!("{place}.{key}"), field, &schema["properties"][key]);
                }
                let mut required = schema["required"].as_array().into_iter().flatten();
                kind == Some("object") && required.all(|it| fields.keys().any(|key| it == key))
            }
        };
        if schema.is_null() || !fits {
            self.faults.insert(format!("{place} is not {kind:?}"));
        }
    }
}

fn schema_of(body: &Value) -> &Value {
    let mut by_media_type = body["content"].as_object().into_iter().flatten();
    by_media_type
        .next()
        .map_or(&Value::Null, |(_, it)| &it["schema"])
}

fn reply(scene: &FakeScene, request: &Logged) -> Value {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    let query = query.extend_pairs(&request.query).finish();
    let client = Http::new(&scene.forge.server.url());
    let client = client.with("authorization", &format!("Bearer {TOKEN}"));
    client.get(&format!("{}?{query}", request.path)).ok()
}
