use std::collections::BTreeSet;

use aicr_settings::{
    Criterion, Draft, McpServer, Problem, ProblemKind, Refusal, Scope, Setting, Settings, Text,
};
use serde_json::{Value, json};

use crate::kinds;

fn refusal(body: Value) -> Refusal {
    let no_brackets = |glob: &str| {
        if glob.contains('[') {
            Err("is no glob".into())
        } else {
            Ok(())
        }
    };
    Draft::from_json_with(&body, &no_brackets).unwrap_err()
}

fn text(text: &str) -> Text {
    text.parse().unwrap()
}

#[test]
fn a_body_names_exactly_one_scope() {
    let none = refusal(json!({"space_path": " "}));
    assert_eq!(
        none.to_string(),
        "names no scope; set `space_path` or `repo_path`"
    );
    assert_eq!(kinds(&none), [ProblemKind::Missing]);

    let both = refusal(json!({"space_path": "a", "repo_path": "a/b"}));
    assert_eq!(
        both.to_string(),
        "names two scopes; set only one of `space_path` and `repo_path`"
    );
    assert_eq!(kinds(&both), [ProblemKind::TwoScopes]);

    let one = Draft::from_json(&json!({"space_path": "", "repo_path": "a/b"})).unwrap();
    assert_eq!(one.scope, Scope::Repo("a/b".parse().unwrap()));
}

#[test]
fn a_body_is_an_object() {
    assert_eq!(
        refusal(json!([])).to_string(),
        "expected an object, found a list"
    );
}

#[test]
fn a_refusal_lists_every_problem_with_its_kind_and_place() {
    let refusal = refusal(json!({
        "space_path": "a/b/c/d",
        "systemPrompt": "",
        "connector_path": 3,
        "mcp_servers": {"ops": {"tool": [], "tools": ["a", " "]}, " ": {"connector_path": "x"}},
        "criteria": [
            {"id": 1, "title": " ", "description": "d", "enabled": "yes", "Path": []},
            {"id": 1, "title": "t", "paths": "*.rs", "pattern": "(a"},
            {"id": 0, "title": "t", "description": "d", "paths": ["", "a["], "pattern": "\u{8}w"},
            "text",
        ],
    }));
    let expected = "\
UnknownKey at systemPrompt: unknown key; did you mean `system_prompt`?
BadPath at space_path: `a/b/c/d` is too deep for a space, \
    which is `account`, `account/org` or `account/org/project`
WrongType at connector_path: expected text, found a number
Blank at mcp_servers. : a server needs a name
UnknownKey at mcp_servers.ops.tool: unknown key; did you mean `tools`?
Missing at mcp_servers.ops.connector_path: is required
Blank at mcp_servers.ops.tools[1]: must not be blank
UnknownKey at criteria[0].Path: unknown key; did you mean `paths`?
Blank at criteria[0].title: must not be blank
WrongType at criteria[0].enabled: expected `true` or `false`, found text
RepeatedId at criteria[1].id: `1` is given twice
Missing at criteria[1].description: is required
WrongType at criteria[1].paths: expected a list, found text
BadPattern at criteria[1].pattern: not a regular expression: unclosed group
BadId at criteria[2].id: must be a whole number from 1 to 9007199254740991
Blank at criteria[2].paths[0]: must not be blank
BadGlob at criteria[2].paths[1]: is no glob
BadPattern at criteria[2].pattern: holds a line break or backspace, which no line has; \
    in double quotes, write `\\b` as `\\\\b`
WrongType at criteria[3]: expected an object, found text";

    // The order of an object's keys depends on the features that serde_json is built with.
    let expected: BTreeSet<String> = expected.lines().map(str::to_owned).collect();
    let actual: BTreeSet<String> = refusal
        .problems()
        .iter()
        .map(|problem| format!("{:?} at {problem}", problem.kind))
        .collect();
    assert_eq!(actual, expected);
}

#[test]
fn a_problem_in_json_has_a_place_a_message_and_a_kind() {
    let refusal = refusal(json!({"space_path": "a", "criteria": [{"title": "t"}]}));
    assert_eq!(
        json!(refusal.problems()),
        json!([{"place": "criteria[0].description", "message": "is required", "kind": "missing"}])
    );
}

#[test]
fn a_callers_own_problem_needs_no_kind() {
    assert_eq!(Problem::new("name", "is taken").kind, ProblemKind::Other);
}

#[test]
fn omitted_blank_and_read_only_fields_read_as_defaults() {
    let body = json!({
        "repo_path": "a/b",
        "version": 9,
        "system_prompt": " \n",
        "system_prompt_scope": "a",
        "changes": {},
        "mcp_servers": {"ops": {"connector_path": "c", "tools": [], "scope": "a"}},
        "criteria": [
            {"id": 4, "title": "t", "description": "d", "scope": "a", "paths": [], "pattern": " "},
        ],
    });
    let expected = json!({
        "repo_path": "a/b",
        "connector_path": "",
        "system_prompt": "",
        "mcp_servers": {"ops": {"connector_path": "c"}},
        "criteria": [
            {"id": 4, "title": "t", "description": "d", "enabled": false, "bypassable": false},
        ],
    });
    let setting: Setting = serde_json::from_value(body).unwrap();
    assert_eq!(json!(setting), expected);
}

#[test]
fn constructors_build_what_a_short_body_says() {
    let mut built = Draft::empty(Scope::Space("a".parse().unwrap()));
    built
        .criteria
        .push(Criterion::new(None, text("t"), text("d")));
    built
        .mcp_servers
        .insert(text("ops"), McpServer::new(text("c")));
    let body = json!({
        "space_path": "a",
        "mcp_servers": {"ops": {"connector_path": "c"}},
        "criteria": [{"title": "t", "description": "d", "enabled": true}],
    });
    assert_eq!(Draft::from_json(&body), Ok(built));
}

#[test]
fn a_saved_setting_needs_its_ids() {
    let body = json!({"space_path": "a", "criteria": [{"title": "t", "description": "d"}]});
    let error = serde_json::from_value::<Setting>(body).unwrap_err();
    assert_eq!(error.to_string(), "criteria[0].id: is required");
}

#[test]
fn text_is_kept_as_written() {
    let body = json!({"space_path": "a", "system_prompt": " Be brief. "});
    let setting: Setting = serde_json::from_value(body).unwrap();
    let settings = Settings::new([setting.clone()]).unwrap();
    let kept = settings.get(&setting.scope).unwrap();
    let prompt = kept.system_prompt.as_ref().unwrap();
    assert_eq!(prompt.as_str(), " Be brief. ");
    assert_eq!(prompt.to_string(), " Be brief. ");
}
