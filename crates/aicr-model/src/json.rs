//! Lenient access to a server's JSON, in which a missing or mistyped field counts as empty.

use serde_json::Value;

pub(crate) fn at<'a>(json: &'a Value, pointer: &str) -> &'a Value {
    json.pointer(pointer).unwrap_or(&Value::Null)
}

pub(crate) fn text_at<'a>(json: &'a Value, pointer: &str) -> &'a str {
    at(json, pointer).as_str().unwrap_or_default()
}

pub(crate) fn count_at(json: &Value, pointer: &str) -> u64 {
    at(json, pointer).as_u64().unwrap_or_default()
}

pub(crate) fn items_at<'a>(json: &'a Value, pointer: &str) -> &'a [Value] {
    at(json, pointer).as_array().map_or(&[], Vec::as_slice)
}

/// Sets a field. What is not an object becomes one.
pub(crate) fn set(json: &mut Value, key: &str, value: impl Into<Value>) {
    match json {
        Value::Object(fields) => {
            fields.insert(key.to_owned(), value.into());
        }
        _ => *json = Value::from_iter([(key, value)]),
    }
}

/// Adds to a text field, in place.
pub(crate) fn append(json: &mut Value, key: &str, more: &str) {
    match json.get_mut(key) {
        Some(Value::String(text)) => text.push_str(more),
        _ => set(json, key, more),
    }
}
