//! An error that a server sent, with an error status, inside a 200, or in the middle of a stream.

use std::collections::BTreeSet;
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::json::{at, count_at, text_at};

const OUT_OF_QUOTA: &[&str] = &["insufficient_quota", "credit balance", "usage limits"];

const TOO_LONG: &[&str] = &[
    "is too long",
    "context length",
    "context_length",
    "context size",
    "context window",
    "context limit",
    "`inputs` tokens",
];

/// How servers say that the model wrote a tool call which they cannot pass on.
const BAD_TOOL_CALL: &[&str] = &[
    "tool_use_failed",
    "failed to call a function",
    "invalid tool call",
    "tool call validation",
    "parsing tool call",
    "parse tool call",
    "model called a tool",
    "unknown tool",
    "malformed_function_call",
];

/// Fields in which a server quotes our request or the model's reply.
const QUOTING_FIELDS: &[&str] = &["input", "failed_generation"];

/// The statuses that errors of these types have when they come with one.
const STATUS_OF_TYPE: &[(u16, &[&str])] = &[
    (
        401,
        &[
            "authentication_error",
            "invalid_api_key",
            "permission_error",
        ],
    ),
    (404, &["not_found_error", "model_not_found"]),
    (429, &["rate_limit", "rate limit", "throttling"]),
    (
        503,
        &[
            "overloaded",
            "server_error",
            "api_error",
            "timeout",
            "unavailable",
        ],
    ),
    (
        503,
        &["internalserverexception", "modelstreamerrorexception"],
    ),
    (400, &["invalid_request", "validationexception"]),
];

#[derive(Debug, Clone)]
pub(crate) struct Complaint {
    /// `None` for an error in a 200 that does not say of what kind it is.
    pub status: Option<u16>,
    /// For the user. It may quote the key.
    pub message: String,
    /// Set when the server objects to what the prompt or the reply says.
    pub refusal_category: Option<String>,
    pub should_retry: Option<bool>,
    pub retry_after: Option<Duration>,
    /// All its texts, in lower case.
    wording: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Key,
    Quota,
    NotFound,
    TooLong,
    Unavailable,
    Rejected,
}

impl Complaint {
    pub fn from_response(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body)
            .unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
        Self {
            status: Some(status),
            should_retry: aicr_http::header(headers, "x-should-retry").map(|said| said == "true"),
            retry_after: aicr_http::retry_after(headers),
            ..Self::read(&json)
        }
    }

    /// The error in a body or an event that came with a status of success, if it holds one.
    pub fn within(json: &Value) -> Option<Self> {
        if text_at(json, "/type") == "error" || text_at(json, "/object") == "error" {
            return Some(Self::read(json));
        }
        for pointer in ["/error", "/choices/0/error", "/response/error"] {
            let error = at(json, pointer);
            if !texts(error).concat().is_empty() || count_at(error, "/code") > 0 {
                return Some(Self::read(error));
            }
        }
        None
    }

    pub fn read(json: &Value) -> Self {
        let error = match json.get("error") {
            Some(error) if error.is_object() => error,
            _ => json,
        };
        let all_texts = texts(json).join(" ");
        let wording = all_texts.to_lowercase();
        let message = at(error, "/message")
            .as_str()
            .or(at(error, "/error").as_str());
        Self {
            status: implied_status(error, &wording),
            message: message.map_or(all_texts, str::to_owned),
            refusal_category: refusal_category(error, &wording),
            should_retry: None,
            retry_after: None,
            wording,
        }
    }

    /// Keeps a name such as `phi4-reasoning` from being read as what the server objects to.
    pub fn overlook_name(&mut self, model: &str) {
        // A short name could be a part of any word.
        if model.len() >= 8 {
            self.wording = self.wording.replace(&model.to_lowercase(), "model");
        }
    }

    pub fn cause(&self) -> Cause {
        if self.status == Some(402) || self.says(OUT_OF_QUOTA) {
            return Cause::Quota;
        }
        match self.status {
            Some(401 | 403) => Cause::Key,
            Some(301..=308 | 404 | 405 | 501) => Cause::NotFound,
            Some(413) => Cause::TooLong,
            Some(429) if self.says(&["request too large"]) => Cause::TooLong,
            _ if self.says(TOO_LONG) => Cause::TooLong,
            // 424 is Bedrock's status for a model that failed while it ran.
            Some(408 | 409 | 424 | 429 | 500..) | None => Cause::Unavailable,
            Some(_) => Cause::Rejected,
        }
    }

    /// Then the request is sound, and the model may do better next time.
    pub fn is_about_a_bad_tool_call(&self) -> bool {
        self.says(BAD_TOOL_CALL)
    }

    /// Whether it holds one of these phrases, which are in lower case, at the start of a word.
    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases
            .iter()
            .any(|phrase| has_phrase(&self.wording, phrase))
    }

    /// The numbers that stand alone in it, and so not those in a model's name.
    pub fn numbers(&self) -> Vec<usize> {
        let mut numbers = vec![];
        for word in self.wording.split([' ', '=', '\n']) {
            let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
            numbers.extend(word.replace(',', "").parse::<usize>());
        }
        numbers
    }
}

fn has_phrase(wording: &str, phrase: &str) -> bool {
    wording.match_indices(phrase).any(|(start, _)| {
        let before = wording.get(..start).unwrap_or_default();
        !before.ends_with(char::is_alphabetic)
    })
}

/// Every text in it that is the server's own.
fn texts(json: &Value) -> Vec<&str> {
    match json {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => {
            let own = fields
                .iter()
                .filter(|(key, _)| !QUOTING_FIELDS.contains(&key.as_str()));
            own.flat_map(|(_, value)| texts(value)).collect()
        }
        _ => vec![],
    }
}

fn implied_status(error: &Value, wording: &str) -> Option<u16> {
    let code = at(error, "/code").to_string();
    if let Ok(status @ 400..600) = code.trim_matches('"').parse() {
        return Some(status);
    }
    for (status, types) in STATUS_OF_TYPE {
        if types.iter().any(|name| wording.contains(name)) {
            return Some(*status);
        }
    }
    None
}

fn refusal_category(error: &Value, wording: &str) -> Option<String> {
    let code = text_at(error, "/code");
    if code == "invalid_prompt" || code.ends_with("_policy") || code.ends_with("policy_violation") {
        return Some(code.to_owned());
    }
    // DashScope spells it in two ways, and gateways pass it on inside their own message.
    if wording.replace('_', "").contains("datainspectionfailed") {
        return Some("data_inspection_failed".to_owned());
    }
    let filter_phrases = [
        "content filtering policy",
        "content management policy",
        "contentpolicyviolation",
        "input was flagged",
    ];
    let is_filtered =
        code == "content_filter" || filter_phrases.iter().any(|phrase| wording.contains(phrase));
    is_filtered.then(|| filter_category(error))
}

/// The filters that Azure says were tripped, wherever in `json` it lists them.
pub(crate) fn filter_category(json: &Value) -> String {
    let mut tripped = BTreeSet::new();
    let mut unvisited = vec![json];
    while let Some(json) = unvisited.pop() {
        unvisited.extend(json.as_array().into_iter().flatten());
        for (name, value) in json.as_object().into_iter().flatten() {
            if at(value, "/filtered") == true {
                tripped.insert(name.as_str());
            }
            unvisited.push(value);
        }
    }
    if tripped.is_empty() {
        return "content_filter".to_owned();
    }
    Vec::from_iter(tripped).join(", ")
}
