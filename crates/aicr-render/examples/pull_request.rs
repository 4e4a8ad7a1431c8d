//! From stored settings and a reviewer's verdicts to what the pull request shows.

use std::collections::BTreeSet;

use aicr_inherit::{Scope, Setting, Settings, resolve};
use aicr_render::{Forge, RunState, Style, checks, line_comment, status_comment, summary_comment};
use aicr_results::{Judgement, Review};
use serde_json::{from_value, json};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings: Vec<Setting> = from_value(json!([
        {"space_path": "acme", "criteria": [
            {"id": 7, "title": "Do not leak PII", "description": "No personal data in logs.", "enabled": true}]},
        {"repo_path": "acme/pay/api", "criteria": [
            {"id": 8, "title": "Calls time out", "description": "Every HTTP call has a timeout.", "enabled": true}]},
    ]))?;
    let effective = resolve(
        &Settings::new(settings)?,
        &Scope::Repo("acme/pay/api".parse()?),
    );

    let judgement: Judgement = from_value(json!({
        "overview": "Adds refunds.", "risk": "low", "coverage": {"reviewed": ["refunds.py"]},
        "verdicts": {
            "7": {"files_read": 1, "findings": [{"criterion_id": 7, "path": "refunds.py", "start_line": 12,
                  "end_line": 12, "severity": "high", "message": "Logs `customer.email`."}]},
            "8": {"files_read": 1}},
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
        let title = &review
            .result(finding.criterion_id)
            .ok_or("no such check")?
            .title;
        println!(
            "\n{}\n{}",
            finding.place(),
            line_comment(finding, fingerprint, title, &style).body()
        );
    }
    println!(
        "\n{}",
        summary_comment(&review, &BTreeSet::new(), &style).body()
    );
    println!(
        "\n{}",
        status_comment(RunState::Complete(review.risk), &style)
            .ok_or("no link")?
            .body()
    );
    Ok(())
}
