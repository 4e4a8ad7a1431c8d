//! JSON Schemas for the domain crates' types, which depend on no schema library.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

macro_rules! schemas {
    ($($name:ident => $schema:expr;)*) => {$(
        pub struct $name;

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                Schema::try_from($schema).unwrap_or_default()
            }
        }
    )*};
}

schemas! {
    Space => json!({"type": "string", "minLength": 1, "description": "One to three segments.", "examples": ["acme"]});
    Repo => json!({"type": "string", "minLength": 3, "description": "A space path plus a name.", "examples": ["acme/api"]});
    Sha => sha();
    Risk => risk();
    Status => status();
    Id => id();
    Bypass => object(json!({"by": text(), "reason": text(), "at": number()}), &["by", "reason", "at"]);
    Setting => setting();
    Changes => json!({"type": "object", "description": "The checks that are `deleted`, `disabled` or `renamed`."});
    Overview => closed(json!({"commit_sha": sha(), "content": text(), "risk": {"enum": ["low", "medium", "high", null]}}), &["commit_sha"]);
    Report => {
        let result = closed(json!({"id": id(), "status": status(), "summary": text()}), &["id", "status"]);
        let results = json!({"type": "array", "items": result, "minItems": 1});
        closed(json!({"commit_sha": sha(), "agent_run_id": text(), "criteria_results": results}), &["commit_sha", "criteria_results"])
    };
    Review => {
        let result = object(json!({"id": id(), "title": text(), "check_identifier": text(), "status": status(), "summary": text()}), &["id", "status"]);
        let finding = object(json!({"criterion_id": id(), "path": text(), "start_line": number(), "end_line": number(), "severity": risk(), "message": text()}), &[]);
        object(json!({"risk": risk(), "overview": text(), "criteria": list(result), "findings": list(finding)}), &["risk", "criteria", "findings"])
    };
}

/// The same for reading and writing, since what was read can be written back. `null` is as omitted.
fn setting() -> Value {
    let (optional, flag) = (
        json!({"type": ["string", "null"]}),
        json!({"type": ["boolean", "null"]}),
    );
    let (filled, read_only) = (
        json!({"type": "string", "minLength": 1}),
        json!({"description": "Read-only, and ignored in a body."}),
    );
    let texts = json!({"type": ["array", "null"], "items": filled});
    let criterion = json!({
        "id": {"anyOf": [id(), {"type": "null"}]}, "title": filled, "description": filled, "enabled": flag, "bypassable": flag,
        "paths": texts, "pattern": optional, "scope": read_only,
    });
    let server = closed(
        json!({"connector_path": filled, "tools": texts, "scope": read_only}),
        &["connector_path"],
    );
    let mut schema = closed(
        json!({
            "space_path": optional, "repo_path": optional, "connector_path": optional, "system_prompt": optional,
            "mcp_servers": {"type": ["object", "null"], "additionalProperties": server},
            "criteria": {"type": ["array", "null"], "items": closed(criterion, &["title", "description"])},
            "connector_path_scope": read_only, "system_prompt_scope": read_only, "id": read_only, "version": read_only,
            "created": read_only, "created_by": read_only, "updated": read_only, "updated_by": read_only, "changes": read_only,
        }),
        &[],
    );
    let example = json!([{"space_path": "acme", "criteria": [{"title": "No PII in logs", "description": "…", "enabled": true}]}]);
    schema
        .as_object_mut()
        .map(|fields| fields.insert("examples".into(), example));
    schema
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

fn closed(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn text() -> Value {
    json!({"type": "string"})
}

fn number() -> Value {
    json!({"type": "integer"})
}

fn id() -> Value {
    json!({"type": "integer", "minimum": 1, "maximum": (1_u64 << 53) - 1})
}

fn sha() -> Value {
    json!({"type": "string", "pattern": "^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$"})
}

fn risk() -> Value {
    json!({"type": "string", "enum": ["low", "medium", "high"]})
}

fn status() -> Value {
    json!({"type": "string", "enum": ["success", "failure", "error"]})
}
