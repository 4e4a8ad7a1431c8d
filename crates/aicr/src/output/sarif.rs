//! A review as SARIF 2.1.0, for code scanning tools.

use std::collections::HashMap;

use aicr_results::{Finding, Review, Severity, Side, Status};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

#[derive(Serialize)]
pub struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    runs: [Run<'a>; 1],
    version: &'static str,
}

#[derive(Serialize)]
struct Run<'a> {
    invocations: Value,
    #[serde(serialize_with = "results")]
    results: &'a Review,
    tool: Value,
}

pub fn log(review: &Review) -> Log<'_> {
    let rules = review.criteria.iter().map(|result| {
        json!({"id": result.check_identifier, "shortDescription": message(&result.title), "properties": {"scope": result.scope}})
    });
    // Without these, a criterion with no verdict would read as one with no findings.
    let errors = review
        .criteria
        .iter()
        .filter(|result| result.status == Status::Error);
    let errors = errors.map(|r| json!({"level": "error", "message": message(&r.summary), "associatedRule": {"id": r.check_identifier}}));
    let run = Run {
        tool: json!({"driver": {"name": "aicr", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()}}),
        invocations: json!([{
            "executionSuccessful": review.criteria.iter().all(|result| result.complete),
            "toolExecutionNotifications": errors.collect::<Value>(),
        }]),
        results: review,
    };
    Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    }
}

/// Written one at a time, since a result's tree is many times the size of its text.
fn results<S: Serializer>(review: &Review, serializer: S) -> Result<S::Ok, S::Error> {
    let names: HashMap<_, _> = review
        .criteria
        .iter()
        .map(|result| (result.id, &result.check_identifier))
        .collect();
    serializer.collect_seq(review.fingerprinted().map(|(finding, fingerprint)| {
        json!({
            "ruleId": names.get(&finding.criterion_id),
            "level": match finding.severity { Severity::High => "error", Severity::Medium => "warning", Severity::Low => "note" },
            "message": message(&finding.message),
            "locations": [{"physicalLocation": location(finding)}],
            "partialFingerprints": {"aicr/v1": format!("{:016x}", fingerprint.hash)},
            "fixes": fixes(finding),
        })
    }))
}

/// In SARIF's plain text, brackets make links.
fn message(text: &str) -> Value {
    json!({"text": text.trim().replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn artifact(finding: &Finding) -> Value {
    json!({"uri": utf8_percent_encode(&finding.path, ESCAPED).to_string()})
}

fn region(finding: &Finding) -> Value {
    json!({"startLine": finding.lines.start(), "endLine": finding.lines.end()})
}

/// Removed lines have no place in the file as it is now.
fn location(finding: &Finding) -> Map<String, Value> {
    let region = (finding.side == Side::New).then(|| ("region".to_owned(), region(finding)));
    [("artifactLocation".to_owned(), artifact(finding))]
        .into_iter()
        .chain(region)
        .collect()
}

fn fixes(finding: &Finding) -> Value {
    let fix = |text| {
        let replacement =
            json!({"deletedRegion": region(finding), "insertedContent": {"text": text}});
        json!({"artifactChanges": [{"artifactLocation": artifact(finding), "replacements": [replacement]}]})
    };
    finding
        .replacement
        .iter()
        .filter(|_| finding.side == Side::New)
        .map(fix)
        .collect()
}
