//! The answers as JSON Schemas, for providers that enforce one. Every field is required, as their
//! strict modes demand, so no criterion and no finding can be passed over in silence.

use serde_json::{Map, Value, json};

use crate::task::Task;

pub(crate) fn of_judging(task: &Task) -> Value {
    let mut fields = vec![];
    if !task.criteria.is_empty() {
        fields.push(("findings", list(finding())));
        fields.push(("verdicts", text_under(&task.criteria)));
    }
    if task.whole.is_none() {
        let note = object([("path", text()), ("note", text())]);
        fields.push(("cross_checks", list(cross_check())));
        fields.push(("notes", list(note)));
    }
    if task.wants_overview() {
        fields.push(("overview", text()));
        fields.push(("risk", level()));
        fields.push(("labels", list(text())));
    }
    object(fields)
}

pub(crate) fn of_verifying(findings: usize) -> Value {
    object([("findings", text_under(1..=findings))])
}

pub(crate) fn of_question() -> Value {
    let number = || json!({"type": "integer"});
    let place = object([("path", text()), ("start", number()), ("end", number())]);
    object([
        ("answer", text()),
        ("code", list(place)),
        ("refuted", json!({"type": "boolean"})),
    ])
}

fn finding() -> Value {
    object(place().into_iter().chain([
        ("message", text()),
        ("severity", level()),
        ("replacement", text()),
        ("cross_file", json!({"type": "boolean"})),
    ]))
}

fn cross_check() -> Value {
    object(place().into_iter().chain([("question", text())]))
}

fn place() -> [(&'static str, Value); 4] {
    [
        ("criterion", json!({"type": "integer"})),
        ("path", text()),
        ("line", json!({"type": "integer"})),
        ("quote", text()),
    ]
}

fn text_under(keys: impl IntoIterator<Item: ToString>) -> Value {
    object(keys.into_iter().map(|key| (key, text())))
}

fn object(fields: impl IntoIterator<Item = (impl ToString, Value)>) -> Value {
    let properties: Map<String, Value> = fields
        .into_iter()
        .map(|(name, schema)| (name.to_string(), schema))
        .collect();
    json!({
        "type": "object",
        "required": properties.keys().collect::<Vec<_>>(),
        "properties": properties,
        "additionalProperties": false,
    })
}

fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

fn level() -> Value {
    json!({"type": "string", "enum": ["low", "medium", "high"]})
}

fn text() -> Value {
    json!({"type": "string"})
}
