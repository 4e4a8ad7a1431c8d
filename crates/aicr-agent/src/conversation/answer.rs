//! The JSON that the model answers with, and where to find it in a reply.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::expression::constant;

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
    pub trigger: String,
    pub consequence: String,
    pub origin: String,
    #[serde(alias = "question")]
    pub message: String,
    pub replacement: Option<String>,
    pub cross_file: bool,
    /// No verdict rests on these two, so entries of a wrong shape are passed over.
    pub also: Value,
    pub evidence: Value,
}

/// The entries of a list that have the right shape.
pub(crate) fn well_formed<T: DeserializeOwned>(list: &Value) -> impl Iterator<Item = T> {
    let entries = list.as_array().into_iter().flatten();
    entries.filter_map(|entry| T::deserialize(entry).ok())
}

/// What to look for in a reply: the start of a JSON object, or one of the marks with which local
/// models begin and end thinking aloud.
static LANDMARK: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:[a-z]+:)?(?:think|thinking|thought|reasoning|analysis|scratchpad)";
    let begin = [
        &format!(r"<{name}(?: [\w =\x22'-]*)?>"),
        r"\[think\]",
        r"(?u:◁think▷)",
        r"<\|(?:begin_of_thought|start_thinking)\|>",
        r"<\|channel\|>analysis",
        r"<\|channel>thought",
        r"Here is my thought process:",
    ]
    .join("|");
    let end = [
        &format!(r"</{name}>"),
        r"\[/think\]",
        r"(?u:◁/think▷)",
        r"<\|(?:end_of_thought|end_thinking)\|>",
        r"<\|channel\|>final|assistantfinal",
        r"<channel\|>",
        r"Here is my response:",
    ]
    .join("|");
    constant(&format!(r"(?i-u)(?<begin>{begin})|(?<end>{end})|\{{"))
});

static FAILING_VERDICT: LazyLock<Regex> =
    LazyLock::new(|| constant(r#"(?i-u)"\[?([0-9]+)\]?"\s*:\s*"\s*fail"#));

/// A reply without its thinking.
#[derive(Default)]
struct Spoken<'a> {
    text: &'a str,
    objects: Vec<Value>,
    /// What is around the objects, broken JSON included.
    prose: String,
}

/// The one object with `key` that `reply` holds after its thinking, whatever prose is around it.
pub(crate) fn extract<T: DeserializeOwned>(reply: &str, key: &str) -> Result<T, String> {
    let spoken = after_thinking(reply).ok_or("the reply ends inside its thinking")?;
    let mut answers = spoken.objects;
    answers.retain(|object| object.get(key).is_some());
    answers.dedup();
    let Some(answer) = answers.pop() else {
        return Err(format!("the reply holds no valid JSON object with `{key}`"));
    };
    // The one that can be read may be a draft, or quoted from the change.
    if !answers.is_empty() || spoken.prose.contains(&format!("\"{key}\":")) {
        return Err("the reply holds more than one answer".to_owned());
    }
    serde_json::from_value(without_nulls(answer))
        .map_err(|error| format!("the JSON has the wrong shape: {error}"))
}

/// The criteria that `reply` calls broken after its thinking, even if it cannot be read as a whole.
pub(crate) fn failing_criteria(reply: &str) -> Vec<u64> {
    let spoken = after_thinking(reply).unwrap_or_default();
    let verdicts = FAILING_VERDICT.captures_iter(spoken.text);
    verdicts
        .filter_map(|verdict| verdict.get(1)?.as_str().parse().ok())
        .collect()
}

/// `None` if the thinking never ends. It may hold a draft, which is no verdict. Its opening mark
/// can be missing, because some servers put that in the prompt. A mark inside an object is only
/// quoted.
fn after_thinking(reply: &str) -> Option<Spoken<'_>> {
    let mut spoken = Spoken {
        text: reply,
        ..Spoken::default()
    };
    let mut is_thinking = false;
    let mut rest = reply;
    while let Some(landmark) = LANDMARK.captures(rest) {
        let found = landmark.get_match();
        let (before, from_landmark) = rest.split_at(found.start());
        spoken.prose.push_str(before);
        let mut length = found.len();
        if landmark.name("begin").is_some() {
            is_thinking = true;
        } else if landmark.name("end").is_some() {
            is_thinking = false;
            spoken = Spoken {
                text: from_landmark,
                ..Spoken::default()
            };
        } else {
            let mut values = serde_json::Deserializer::from_str(from_landmark).into_iter();
            if let Some(Ok(object)) = values.next() {
                spoken.objects.push(object);
                length = values.byte_offset();
            }
        }
        rest = from_landmark.split_at(length).1;
    }
    spoken.prose.push_str(rest);
    (!is_thinking).then_some(spoken)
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

/// A risk or a part of a rating, in any case.
pub(crate) fn parse_word<T: DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.trim().to_lowercase().into()).ok()
}
