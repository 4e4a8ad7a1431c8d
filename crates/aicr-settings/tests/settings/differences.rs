use aicr_settings::{Difference, Draft};
use serde_json::{Value, json};

fn stored() -> Value {
    json!({
        "space_path": "acme",
        "system_prompt": "Hi.",
        "mcp_servers": {"ops": {"connector_path": "a"}},
        "criteria": [
            {"id": 1, "title": "One", "description": "d", "pattern": "x", "advisory": true},
            {"id": 2, "title": "Two", "description": "d"},
            {"id": 3, "title": "Three", "description": "d"},
        ],
    })
}

fn differences(edit: impl FnOnce(&mut Value)) -> Vec<String> {
    let mut edited = stored();
    edit(&mut edited);
    let [before, after] = [stored(), edited].map(|body| Draft::from_json(&body).unwrap());
    let differences = Difference::between(&before, &after);
    differences.iter().map(ToString::to_string).collect()
}

fn criteria(body: &mut Value) -> &mut Vec<Value> {
    body["criteria"].as_array_mut().unwrap()
}

#[test]
fn each_edited_field_is_named_with_both_values() {
    let found = differences(|body| {
        body["system_prompt"] = json!("");
        body["skip_drafts"] = json!(false);
        body["mcp_servers"]["ops"]["tools"] = json!(["find"]);
        body["criteria"][0]["pattern"] = json!("x ");
        body["criteria"][0]["advisory"] = json!(false);
        body["criteria"][1]["title"] = json!("Second");
    });
    let expected = [
        r#"changes `mcp_servers.ops` from {"connector_path":"a"} to {"connector_path":"a","tools":["find"]}"#,
        "sets `skip_drafts` to false",
        r#"unsets `system_prompt`, which was "Hi.""#,
        r#"unsets `advisory` of "One", which was true"#,
        r#"changes `pattern` of "One" from "x" to "x ""#,
        r#"changes `title` of "Second" from "Two" to "Second""#,
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_new_criterion_is_shown_whole() {
    let new = json!({"title": "New", "description": "d", "enabled": true});
    let expected = [
        r#"adds "New""#,
        r#"sets `bypassable` of "New" to false"#,
        r#"sets `description` of "New" to "d""#,
        r#"sets `enabled` of "New" to true"#,
    ];
    assert_eq!(differences(|body| criteria(body).insert(0, new)), expected);
}

#[test]
fn another_order_is_a_difference_and_a_deletion_is_not() {
    let reordered = differences(|body| criteria(body).swap(0, 2));
    assert_eq!(reordered, ["puts the criteria in another order"]);
    assert_eq!(differences(|body| drop(criteria(body).remove(1))), [""; 0]);
}
