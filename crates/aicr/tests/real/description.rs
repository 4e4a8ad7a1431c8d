//! A forge's published OpenAPI description.

use aicr_forge::{Comments, Host, Write};
use aicr_testkit::forge::{FakeScene, Logged};
use serde_json::{Value, json};

pub struct Description(pub Value);

pub struct Operation<'a> {
    /// Such as `/repos/{owner}/{repo}`.
    pub template: &'a str,
    pub json: &'a Value,
}

impl Description {
    /// What `value` refers to, or itself if it is no reference.
    pub fn follow<'a>(&'a self, value: &'a Value) -> &'a Value {
        match value["$ref"].as_str() {
            Some(target) => self.0.pointer(target.trim_start_matches('#')).unwrap(),
            None => value,
        }
    }

    /// Of those whose template fits, the one with the fewest parameters.
    pub fn operation(&self, method: &str, path: &str) -> Operation<'_> {
        let mut fitting = vec![];
        for (template, methods) in self.0["paths"].as_object().unwrap() {
            if let Some(json) = methods.get(method.to_lowercase())
                && fits(template, path)
            {
                fitting.push(Operation { template, json });
            }
        }
        fitting
            .into_iter()
            .min_by_key(|operation| operation.template.matches('{').count())
            .unwrap_or_else(|| panic!("the forge has no {method} {path}"))
    }

    #[track_caller]
    pub fn assert_query_fits(&self, request: &Logged, operation: &Value) {
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let known: Vec<&Value> = parameters.map(|it| &self.follow(it)["name"]).collect();
        for name in request.query.keys() {
            assert!(known.contains(&&json!(name)), "{name} in {request:?}");
        }
    }
}

fn fits(template: &str, path: &str) -> bool {
    let mut pairs = template.split('/').zip(path.split('/'));
    template.split('/').count() == path.split('/').count()
        && pairs.all(|(expected, given)| expected == given || expected.starts_with('{'))
}

/// The requests that the stories of the conformance suite do not make.
pub async fn ask_what_the_stories_do_not(scene: &FakeScene, host: &Host) {
    let forge = host.repository(scene.name).unwrap();
    let webhook = "https://review.example.com";
    forge.set_webhook(webhook, Some("secret")).await.unwrap();
    forge.set_webhook(webhook, None).await.unwrap();
    let pull = forge.open_pulls().await.unwrap().remove(0);
    let comments = forge.comments(&pull, Comments::All).await.unwrap();
    let thread = comments.into_iter().find_map(|comment| comment.thread);
    let reply = Write::Reply(thread.unwrap(), "An answer.".into());
    forge.write(&pull, &reply).await.unwrap();
    forge.can_write("owner").await.unwrap();
    host.repositories_of("acme").await.unwrap();
}
