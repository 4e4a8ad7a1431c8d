//! The JSON Schemas that cannot be derived, because a type checks or reads its value by hand.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use crate::body::{READ_ONLY_ITEM_KEYS, READ_ONLY_SETTING_KEYS};
use crate::{Criterion, CriterionId, Draft, McpServer, Pattern, RepoPath, SpacePath, Text};

/// A type that is one JSON string or number.
macro_rules! scalar {
    ($name:ident, $schema:tt) => {
        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

scalar!(Text, {"type": "string", "minLength": 1});
scalar!(Pattern, {"type": "string"});
scalar!(CriterionId, {"type": "integer", "minimum": 1, "maximum": CriterionId::MAX});
scalar!(SpacePath, {
    "type": "string",
    "minLength": 1,
    "description": "One to three segments.",
    "examples": ["acme"],
});
scalar!(RepoPath, {
    "type": "string",
    "minLength": 3,
    "description": "A space path plus a name.",
    "examples": ["acme/api"],
});

/// Has the schema of what [`Draft::from_json`] reads. That is more than a [`Draft`] writes: most
/// keys may be `null` or left out, and the read-only keys of a reply are ignored.
pub struct BodySchema;

impl JsonSchema for BodySchema {
    fn schema_name() -> Cow<'static, str> {
        "SettingBody".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let criterion = lenient(
            properties_of::<Criterion>(generator),
            &["title", "description"],
            READ_ONLY_ITEM_KEYS,
        );
        let server = lenient(
            properties_of::<McpServer>(generator),
            &["connector_path"],
            READ_ONLY_ITEM_KEYS,
        );
        // In a generator of its own, since its lists hold the strict forms of the two above.
        let mut setting = properties_of::<Draft>(&mut SchemaGenerator::default());
        setting.extend([
            ("space_path".into(), json!({"type": "string"})),
            ("repo_path".into(), json!({"type": "string"})),
            (
                "criteria".into(),
                json!({"type": "array", "items": criterion}),
            ),
            (
                "mcp_servers".into(),
                json!({"type": "object", "additionalProperties": server}),
            ),
        ]);
        let mut schema = lenient(setting, &[], READ_ONLY_SETTING_KEYS);
        let example = json!({
            "space_path": "acme",
            "criteria": [{"title": "No PII in logs", "description": "…", "enabled": true}],
        });
        schema.insert("examples".into(), json!([example]));
        schema
    }
}

fn properties_of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Map<String, Value> {
    match T::json_schema(generator).remove("properties") {
        Some(Value::Object(properties)) => properties,
        _ => Map::new(),
    }
}

/// An object that has no other keys than these.
fn lenient(mut properties: Map<String, Value>, required: &[&str], read_only: &[&str]) -> Schema {
    for (name, schema) in &mut properties {
        if !required.contains(&name.as_str()) {
            *schema = json!({"anyOf": [schema.take(), {"type": "null"}]});
        }
    }
    for name in read_only {
        let ignored = json!({"description": "Read-only, and ignored in a body."});
        properties.insert(name.to_string(), ignored);
    }
    json_schema!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}
