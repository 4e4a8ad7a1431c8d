//! Steps and checks that the tests of several subjects share.

use aicr_testkit::Http;
use serde_json::{Value, json};

/// `path` is a space and then the connector's name, such as `acme/default`.
#[track_caller]
pub fn save_connector(api: &Http, path: &str, spec: Value, secrets: Value) {
    let (space, name) = path.rsplit_once('/').unwrap();
    let route = format!("connectors/{name}?space_path={space}");
    api.send("PUT", &route, json!({"spec": spec, "secrets": secrets}))
        .ok();
}

/// One field of each item in a JSON list.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Vec<Value> {
    let items = list.as_array().unwrap();
    items.iter().map(|item| item[field].clone()).collect()
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in: {text}");
}
