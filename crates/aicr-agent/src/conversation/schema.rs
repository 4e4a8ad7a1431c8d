//! The answers as JSON Schemas, for providers that enforce one. Every field is required, as their
//! strict modes demand, so no criterion and no finding can be passed over in silence.

use serde_json::{Map, Value, json};

use crate::plan::Plan;
use crate::task::Task;

pub(crate) fn of_judging(plan: &Plan<'_>, task: &Task) -> Value {
    let mut fields = vec![];
    if !task.criteria.is_empty() {
        fields.push(("findings", list(finding())));
        let numbers = task.criteria.iter().map(|id| plan.number_of(*id));
        fields.push(("verdicts", text_under(numbers)));
    }
    if task.whole.is_none() {
        let note = object([("path", text()), ("note", text())]);
        fields.push(("cross_checks", list(cross_check())));
        fields.push(("notes", list(note)));
    }
    if task.wants_overview() {
        fields.push(("overview", text()));
        fields.push(("risk", one_of(&["low", "medium", "high"])));
    }
    if task.wants_overview() && !plan.change.labels.is_empty() {
        fields.push(("labels", list(text())));
    }
    object(fields)
}

pub(crate) fn of_verifying(findings: usize) -> Value {
    object([("findings", text_under(1..=findings))])
}

pub(crate) fn of_question() -> Value {
    object([
        ("answer", text()),
        ("code", list(citation())),
        ("refuted", json!({"type": "boolean"})),
    ])
}

pub(crate) fn of_drafting() -> Value {
    let criterion = object([
        ("title", text()),
        ("description", text()),
        ("guide", text()),
        ("quote", text()),
        ("paths", list(text())),
        ("pattern", text()),
        ("breaks", list(text())),
        ("keeps", list(text())),
    ]);
    let left_out = object([
        ("guide", text()),
        ("line", number()),
        ("rule", text()),
        ("reason", text()),
    ]);
    object([("criteria", list(criterion)), ("left_out", list(left_out))])
}

pub(crate) fn of_rewording() -> Value {
    object([("description", text()), ("rationale", text())])
}

fn finding() -> Value {
    object(place().into_iter().chain([
        ("criterion", number()),
        ("message", text()),
        ("trigger", one_of(&["usual", "particular", "remote"])),
        ("consequence", one_of(&["grave", "wrong", "slight"])),
        ("origin", one_of(&["new", "old"])),
        ("also", list(object(place()))),
        ("evidence", list(citation())),
        ("replacement", text()),
        ("cross_file", json!({"type": "boolean"})),
    ]))
}

fn cross_check() -> Value {
    object(
        place()
            .into_iter()
            .chain([("criterion", number()), ("question", text())]),
    )
}

fn place() -> [(&'static str, Value); 3] {
    [("path", text()), ("line", number()), ("quote", text())]
}

fn citation() -> Value {
    object([("path", text()), ("start", number()), ("end", number())])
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

fn one_of(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

fn number() -> Value {
    json!({"type": "integer"})
}

fn text() -> Value {
    json!({"type": "string"})
}
