use aicr_settings::{Draft, Problem, Setting, Settings};
use serde_json::{Value, json};

fn refusal(body: Value) -> String {
    let no_brackets = |glob: &str| {
        if glob.contains('[') {
            Err("is no glob".into())
        } else {
            Ok(())
        }
    };
    Draft::from_json_with(&body, &no_brackets)
        .unwrap_err()
        .to_string()
}

#[test]
fn a_body_names_exactly_one_scope() {
    assert_eq!(
        refusal(json!({"space_path": " "})),
        "names no scope; set `space_path` or `repo_path`"
    );
    assert!(
        refusal(json!({"space_path": "a", "repo_path": "a/b"})).starts_with("names two scopes")
    );
    assert_eq!(refusal(json!([])), "expected an object, found a list");
    assert_eq!(
        Draft::from_json(&json!({"space_path": "", "repo_path": "a/b"}))
            .unwrap()
            .scope
            .path(),
        "a/b"
    );
}

#[test]
fn a_refusal_lists_every_problem_with_its_place() {
    let body = json!({
        "space_path": "a/b/c/d",
        "systemPrompt": "",
        "connector_path": 3,
        "mcp_servers": {"ops": {"tool": [], "tools": ["a", " "]}, " ": {"connector_path": "x"}},
        "criteria": [
            {"id": 1, "title": " ", "description": "d", "enabled": "yes", "Path": []},
            {"id": 1, "title": "t", "paths": "*.rs", "pattern": "(a"},
            {"id": 0, "title": "t", "description": "d", "paths": ["", "a["], "pattern": "\u{8}word"},
            "text",
        ],
    });
    let expected = "\
systemPrompt: unknown key; did you mean `system_prompt`?
space_path: `a/b/c/d` is too deep for a space, which is `account`, `account/org` or `account/org/project`
connector_path: expected text, found a number
mcp_servers. : a server needs a name
mcp_servers.ops.tool: unknown key; did you mean `tools`?
mcp_servers.ops.connector_path: is required
mcp_servers.ops.tools[1]: must not be blank
criteria[0].Path: unknown key; did you mean `paths`?
criteria[0].title: must not be blank
criteria[0].enabled: expected `true` or `false`, found text
criteria[1].id: `1` is given twice
criteria[1].description: is required
criteria[1].paths: expected a list, found text
criteria[1].pattern: not a regular expression: unclosed group
criteria[2].id: must be a whole number from 1 to 9007199254740991
criteria[2].paths[0]: must not be blank
criteria[2].paths[1]: is no glob
criteria[2].pattern: holds a line break or backspace, which no line has; in double quotes, write `\\b` as `\\\\b`
criteria[3]: expected an object, found text";
    let actual = refusal(body);
    let sorted = |text: &str| {
        text.lines()
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(sorted(&actual), sorted(expected));
}

#[test]
fn omitted_blank_and_read_only_fields_read_as_defaults() {
    let setting: Setting = serde_json::from_value(json!({
        "repo_path": "a/b", "version": 9, "system_prompt": " \n", "system_prompt_scope": "a", "changes": {},
        "mcp_servers": {"ops": {"connector_path": "c", "tools": [], "scope": "a"}},
        "criteria": [{"id": 4, "title": "t", "description": "d", "scope": "a", "paths": [], "pattern": " "}],
    }))
    .unwrap();
    let expected = json!({
        "repo_path": "a/b", "connector_path": "", "system_prompt": "",
        "mcp_servers": {"ops": {"connector_path": "c"}},
        "criteria": [{"id": 4, "title": "t", "description": "d", "enabled": false, "bypassable": false}],
    });
    assert_eq!(json!(setting), expected);
}

#[test]
fn a_saved_setting_needs_its_ids() {
    let body = json!({"space_path": "a", "criteria": [{"title": "t", "description": "d"}]});
    assert_eq!(
        serde_json::from_value::<Setting>(body)
            .unwrap_err()
            .to_string(),
        "criteria[0].id: is required"
    );
}

#[test]
fn a_pattern_spans_lines_only_in_verbose_mode() {
    use aicr_settings::{InvalidPattern, Pattern};
    assert_eq!(
        "TODO\n".parse::<Pattern>(),
        Err(InvalidPattern::NeverMatches)
    );
    let verbose: Pattern = "\n(?x) a \n| b".parse().unwrap();
    assert_eq!(verbose.matches("b a").collect::<Vec<_>>(), [0..1, 2..3]);
    assert_ne!(verbose, "a|b".parse().unwrap());
}

#[test]
fn a_caller_gets_each_problem_and_each_text_as_written() {
    let refusal =
        Draft::from_json(&json!({"space_path": "a", "criteria": [{"title": "t"}]})).unwrap_err();
    assert_eq!(
        refusal.problems(),
        [Problem::new("criteria[0].description", "is required")]
    );

    let setting: Setting =
        serde_json::from_value(json!({"space_path": "a", "system_prompt": " Be brief. "})).unwrap();
    let settings = Settings::new([setting.clone()]).unwrap();
    let prompt = settings
        .get(&setting.scope)
        .unwrap()
        .system_prompt
        .as_ref()
        .unwrap();
    assert_eq!([prompt.as_str(), &prompt.to_string()], [" Be brief. "; 2]);
}
