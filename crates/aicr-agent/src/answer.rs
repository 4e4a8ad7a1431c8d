//! The JSON that the model answers with.

use std::collections::BTreeMap;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Answer {
    pub verdicts: BTreeMap<String, String>,
    pub findings: Vec<Remark>,
    pub cross_checks: Vec<Remark>,
    pub notes: BTreeMap<String, String>,
    pub overview: String,
    pub risk: String,
    pub labels: Vec<String>,
}

/// A finding or a cross-check, before its place is checked.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Remark {
    /// Models write it as a number or as text.
    pub criterion: Value,
    pub path: String,
    pub line: Option<i64>,
    pub quote: String,
    pub severity: String,
    #[serde(alias = "question")]
    pub message: String,
    pub replacement: Option<String>,
    pub cross_file: bool,
}

/// The one object with `key` in `reply`, whatever prose or fence is around it.
pub(crate) fn extract<T: DeserializeOwned>(reply: &str, key: &str) -> Result<T, String> {
    // Some local models think aloud in the reply itself.
    let thought = reply
        .trim_start()
        .strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"));
    let (mut rest, mut found) = (thought.map_or(reply, |(_, answer)| answer), vec![]);
    while let Some(start) = rest.find('{') {
        rest = rest.split_at(start).1;
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let value = values.next().and_then(Result::ok);
        rest = rest
            .split_at(if value.is_some() {
                values.byte_offset()
            } else {
                1
            })
            .1;
        found.extend(value.filter(|value| value.get(key).is_some()));
    }
    found.dedup();
    match <[Value; 1]>::try_from(found) {
        Ok([answer]) => serde_json::from_value(without_nulls(answer))
            .map_err(|error| format!("the JSON has the wrong shape: {error}")),
        // One of them may be quoted from the change.
        Err(found) if found.len() > 1 => Err("the reply holds more than one answer".to_owned()),
        Err(_) => Err(format!("the reply holds no valid JSON object with `{key}`")),
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, v)| !v.is_null())
            .map(|(k, v)| (k, without_nulls(v)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
