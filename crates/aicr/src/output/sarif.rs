//! A review as SARIF 2.1.0, for code scanning tools.

use std::collections::HashMap;

use aicr_results::{CriterionResult, Finding, Review, Severity, Side, Status};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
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
    let rules: Vec<Value> = review.criteria.iter().map(rule).collect();
    // Without these, a criterion with no verdict would read as one with no findings.
    let notifications: Vec<Value> = review
        .criteria
        .iter()
        .filter(|result| result.status == Status::Error)
        .map(notification)
        .collect();
    let run = Run {
        tool: json!({
            "driver": {"name": "aicr", "version": env!("CARGO_PKG_VERSION"), "rules": rules},
        }),
        invocations: json!([{
            "executionSuccessful": review.criteria.iter().all(|result| result.complete),
            "toolExecutionNotifications": notifications,
        }]),
        results: review,
    };
    Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    }
}

fn rule(result: &CriterionResult) -> Value {
    json!({
        "id": result.check_identifier,
        "shortDescription": message(&result.title),
        "properties": {"scope": result.scope},
    })
}

fn notification(result: &CriterionResult) -> Value {
    json!({
        "level": "error",
        "message": message(&result.summary),
        "associatedRule": {"id": result.check_identifier},
    })
}

/// Written one at a time, since a result's tree is many times the size of its text.
fn results<S: Serializer>(review: &Review, serializer: S) -> Result<S::Ok, S::Error> {
    let results: HashMap<_, _> = review.criteria.iter().map(|it| (it.id, it)).collect();
    serializer.collect_seq(review.fingerprinted().map(|(finding, fingerprint)| {
        let result = results.get(&finding.criterion_id);
        let blocks = finding.stands() && result.is_some_and(|result| !result.advisory);
        json!({
            "ruleId": result.map(|result| &result.check_identifier),
            // A code scanning rule may block on any higher level.
            "level": if blocks { level(finding.severity) } else { "note" },
            "message": message(&finding.message),
            "locations": [{"physicalLocation": location(finding)}],
            "partialFingerprints": {"aicr/v1": format!("{:016x}", fingerprint.hash)},
            "fixes": fixes(finding),
        })
    }))
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// In SARIF's plain text, brackets make links.
fn message(text: &str) -> Value {
    let text = text
        .trim()
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({"text": text})
}

fn artifact(finding: &Finding) -> Value {
    json!({"uri": utf8_percent_encode(&finding.path, ESCAPED_IN_URI).to_string()})
}

fn region(finding: &Finding) -> Value {
    json!({"startLine": finding.lines.start(), "endLine": finding.lines.end()})
}

/// Removed lines have no place in the file as it is now.
fn location(finding: &Finding) -> Value {
    if finding.side == Side::New {
        json!({"artifactLocation": artifact(finding), "region": region(finding)})
    } else {
        json!({"artifactLocation": artifact(finding)})
    }
}

fn fixes(finding: &Finding) -> Vec<Value> {
    let (Side::New, Some(text)) = (finding.side, &finding.replacement) else {
        return vec![];
    };
    vec![json!({
        "artifactChanges": [{
            "artifactLocation": artifact(finding),
            "replacements": [{"deletedRegion": region(finding), "insertedContent": {"text": text}}],
        }],
    })]
}
