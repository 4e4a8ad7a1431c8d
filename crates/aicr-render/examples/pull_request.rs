//! From stored settings and a reviewer's verdicts to what the pull request shows.

use std::collections::BTreeSet;

use aicr_inherit::{Scope, Setting, Settings, resolve};
use aicr_render::{Forge, RunState, Style, checks, line_comment, status_comment, summary_comment};
use aicr_results::{Judgement, Review};
use serde_json::{from_value, json};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings: Vec<Setting> = from_value(json!([
        {"space_path": "acme", "criteria": [{
            "id": 7, "title": "Do not leak PII", "enabled": true,
            "description": "No personal data in logs.",
        }]},
        {"repo_path": "acme/pay/api", "criteria": [{
            "id": 8, "title": "Calls time out", "enabled": true,
            "description": "Every HTTP call has a timeout.",
        }]},
    ]))?;
    let scope = Scope::Repo("acme/pay/api".parse()?);
    let effective = resolve(&Settings::new(settings)?, &scope);

    let finding = json!({
        "criterion_id": 7, "path": "refunds.py", "start_line": 12, "end_line": 12,
        "severity": "high", "message": "Logs `customer.email`.",
    });
    let judgement: Judgement = from_value(json!({
        "overview": "Adds refunds.",
        "risk": "low",
        "coverage": {"reviewed": ["refunds.py"]},
        "verdicts": {"7": {"files_read": 1, "findings": [finding]}, "8": {"files_read": 1}},
    }))?;
    let review = Review::conclude(&effective, judgement);

    let style = Style {
        link: Some("https://review.example.com/acme/pay/api/1".parse()?),
        ..Style::new(Forge::GitHub)
    };
    for check in checks(&review, &style) {
        println!("{} {:?}: {}", check.identifier, check.status, check.summary);
    }
    for (finding, fingerprint) in review.fingerprinted() {
        let result = review.result(finding.criterion_id).ok_or("no such check")?;
        let comment = line_comment(finding, fingerprint, &result.title, &style);
        println!("\n{}\n{}", finding.place(), comment.body());
    }
    let summary = summary_comment(&review, &BTreeSet::new(), &style);
    println!("\n{}", summary.body());
    let status = status_comment(RunState::Complete(review.risk), &style).ok_or("no link")?;
    println!("\n{}", status.body());
    Ok(())
}
