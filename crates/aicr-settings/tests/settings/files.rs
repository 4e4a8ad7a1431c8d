use aicr_settings::{ProblemKind, Refusal, Settings, assign_ids, drafts_in_file, parse_json};
use serde_json::{Value, json};

use crate::kinds;

fn load(file: Value) -> Result<Settings, Refusal> {
    assign_ids(drafts_in_file(&file, &|_| Ok(()))?)
}

fn derived_ids(scope_key: &str, path: &str, titles: &[&str]) -> Vec<u64> {
    let criteria: Vec<Value> = titles
        .iter()
        .map(|title| json!({"title": title, "description": "d"}))
        .collect();
    let settings = load(json!({scope_key: path, "criteria": criteria})).unwrap();
    settings
        .iter()
        .flat_map(|setting| &setting.criteria)
        .map(|criterion| criterion.id.get())
        .collect()
}

#[test]
fn a_derived_id_depends_on_scope_and_title_alone() {
    let id = derived_ids("space_path", "a/b", &["One"])[0];
    assert_eq!(
        id, 567_922_531,
        "branch rules hold derived ids, so they never change"
    );
    assert_eq!(
        derived_ids("space_path", "A/B", &["Zero", "One", "One"])[1..],
        [id, id + 1]
    );
    assert_ne!(derived_ids("repo_path", "a/b", &["One"]), [id]);
}

#[test]
fn scopes_and_ids_are_unique_across_a_list() {
    let criterion = json!({"id": 1, "title": "t", "description": "d"});
    let setting = |path| json!({"space_path": path, "criteria": [criterion]});
    let file = json!({"settings": [setting("a"), setting("A"), setting("b")]});
    let refusal = load(file).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "space `A`: has two settings; merge them\n\
         space `b`, criteria[0].id: `1` is already used in space `a`"
    );
    assert_eq!(
        kinds(&refusal),
        [ProblemKind::RepeatedScope, ProblemKind::RepeatedId]
    );
}

#[test]
fn problems_in_a_list_name_their_setting() {
    let file = json!({"criteria": [], "settings": [{"space_path": "a"}, {}]});
    let refusal = load(file).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "criteria: stands beside `settings`; move it into one of them\n\
         settings[1]: names no scope; set `space_path` or `repo_path`"
    );
    assert_eq!(
        kinds(&refusal),
        [ProblemKind::UnknownKey, ProblemKind::Missing]
    );
}

#[test]
fn a_key_given_twice_is_refused_at_any_depth() {
    let once = r#"{"a": [1, -1, 0.5, true, null, "x", {"a": 1}]}"#;
    assert_eq!(
        parse_json(once).unwrap(),
        serde_json::from_str::<Value>(once).unwrap()
    );

    let twice = r#"{"a": [{"b": 1, "b": 2}]}"#;
    let error = parse_json(twice).unwrap_err().to_string();
    assert!(error.starts_with("the key `b` is given twice"), "{error}");
}
