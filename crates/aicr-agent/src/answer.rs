//! The JSON that the model answers with, and where to find it in a reply.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Answer {
    pub verdicts: BTreeMap<String, String>,
    pub findings: Vec<RawClaim>,
    pub cross_checks: Vec<RawClaim>,
    /// No verdict rests on these, so a wrong shape is not worth a repair.
    pub notes: Value,
    pub overview: String,
    pub risk: String,
    pub labels: Vec<String>,
}

/// A finding or a cross-check, before its place is checked.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RawClaim {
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

/// What to look for in a reply: the start of a JSON object, or one of the marks with which local
/// models begin and end thinking aloud.
#[expect(
    clippy::expect_used,
    reason = "the expression is a constant, which the tests compile"
)]
static LANDMARK: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:[a-z]+:)?(?:think|thinking|thought|reasoning|analysis|scratchpad)";
    let begin = format!(
        r"<{name}>|\[think\]|(?u:◁think▷)|<\|(?:begin_of_thought|start_thinking)\|>|{}",
        r"<\|channel\|>analysis|<\|channel>thought"
    );
    let end = format!(
        r"</{name}>|\[/think\]|(?u:◁/think▷)|<\|(?:end_of_thought|end_thinking)\|>|{}",
        r"<\|channel\|>final|<channel\|>|assistantfinal"
    );
    Regex::new(&format!(r"(?i-u)(?<begin>{begin})|(?<end>{end})|\{{")).expect("a valid expression")
});

/// The one object with `key` that `reply` holds after its thinking, whatever prose is around it.
pub(crate) fn extract<T: DeserializeOwned>(reply: &str, key: &str) -> Result<T, String> {
    let mut answers = objects_after_thinking(reply)?;
    answers.retain(|object| object.get(key).is_some());
    answers.dedup();
    match <[Value; 1]>::try_from(answers) {
        Ok([answer]) => serde_json::from_value(without_nulls(answer))
            .map_err(|error| format!("the JSON has the wrong shape: {error}")),
        // One of them may be quoted from the change.
        Err(answers) if answers.len() > 1 => Err("the reply holds more than one answer".to_owned()),
        Err(_) => Err(format!("the reply holds no valid JSON object with `{key}`")),
    }
}

/// Thinking may hold a draft, which is no verdict. Its opening mark can be missing, because some
/// servers put that in the prompt. A mark inside an object is only quoted code.
fn objects_after_thinking(reply: &str) -> Result<Vec<Value>, String> {
    let mut objects = vec![];
    let mut is_thinking = false;
    let mut position = 0;
    while let Some(landmark) = LANDMARK.captures_at(reply, position) {
        let found = landmark.get_match();
        position = found.end();
        if landmark.name("begin").is_some() {
            is_thinking = true;
        } else if landmark.name("end").is_some() {
            is_thinking = false;
            objects.clear();
        } else {
            let rest = reply.split_at(found.start()).1;
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            if let Some(Ok(object)) = values.next() {
                objects.push(object);
                position = found.start() + values.byte_offset();
            }
        }
    }
    if is_thinking {
        return Err("the reply ends inside its thinking".to_owned());
    }
    Ok(objects)
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
