//! Drives each `NAME.toml` through the five domain crates, and compares the outcome with `NAME.md`.

mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, path::Path};

use aicr_inherit::{Effective, Scope, resolve};
use aicr_render::{Forge, RunState, Style, checks, line_comment, status_comment, summary_comment};
use aicr_results::{Bypass, CriterionId, Judgement, Review};
use aicr_settings::{assign_ids, drafts_in_file};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    /// The scope that is read.
    scope: Scope,
    settings: Value,
    judgement: Option<Judgement>,
    #[serde(default)]
    bypasses: BTreeMap<CriterionId, Bypass>,
    /// Commands, which put the review on a record.
    #[serde(default)]
    comments: Vec<String>,
    name: Option<String>,
    forge: Option<String>,
}

pub fn run(folder: &Path, bless: bool) -> Result<()> {
    let mut cases = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        cases.insert(entry?.path().with_extension("toml"));
    }
    ensure!(!cases.is_empty(), "{} holds no case", folder.display());

    let mut stale = vec![];
    for case in &cases {
        let actual = outcome_of(case).with_context(|| format!("in {}", case.display()))?;
        let golden = case.with_extension("md");
        let expected = fs::read_to_string(&golden).unwrap_or_default();
        if actual != expected && bless {
            fs::write(&golden, actual)?;
        } else if actual != expected {
            stale.push(first_difference(&golden, &actual, &expected));
        }
    }
    ensure!(
        stale.is_empty(),
        "stale golden files; if the change is meant, run `cargo xtask golden --bless`\n{}",
        stale.join("\n")
    );
    println!("{} golden cases are up to date", cases.len());
    Ok(())
}

fn first_difference(golden: &Path, actual: &str, expected: &str) -> String {
    let pairs = actual.lines().zip(expected.lines());
    let same = pairs
        .take_while(|(actual, expected)| actual == expected)
        .count();
    let line = actual.lines().nth(same).unwrap_or("(the end)");
    format!("{}:{} is now: {line}", golden.display(), same + 1)
}

fn outcome_of(file: &Path) -> Result<String> {
    let as_json: Value = toml::from_str(&fs::read_to_string(file)?)?;
    let case: Case = serde_json::from_value(as_json)?;
    let any_glob = |_: &str| Ok(());
    let drafts = drafts_in_file(&json!({"settings": case.settings}), &any_glob);

    let mut sections = vec![case.about.trim().to_owned()];
    match drafts.and_then(assign_ids) {
        Err(refusal) => sections.push(section("Refusal", "text", &refusal.to_string())),
        Ok(settings) => {
            let effective = resolve(&settings, &case.scope);
            sections.extend(resolved(&effective)?);
            sections.extend(reviewed(&effective, case)?);
        }
    }
    Ok(sections.join("\n\n") + "\n")
}

fn resolved(effective: &Effective) -> Result<[String; 2]> {
    let mut names = vec![];
    for criterion in &effective.criteria {
        let name = aicr_check_id::check_identifier(&criterion.title, criterion.id.get());
        names.push(name.to_string());
    }
    let json = serde_json::to_string_pretty(effective)?;
    Ok([
        section("Effective setting", "json", &json),
        section("Check identifiers", "text", &names.join("\n")),
    ])
}

fn reviewed(effective: &Effective, case: Case) -> Result<Vec<String>> {
    let style = style_of(&case)?;
    let Some(judgement) = case.judgement else {
        return Ok(vec![]);
    };
    let mut review = Review::conclude(effective, judgement);
    if !case.comments.is_empty() {
        return record::sections(effective, review, &case.comments, &style);
    }
    for (id, bypass) in case.bypasses {
        review.bypass(id, bypass, "author")?;
    }

    let mut sections = vec![section("Results", "text", &results(&review, &style))];
    for (finding, fingerprint) in review.fingerprinted() {
        let result = review
            .result(finding.criterion_id)
            .context("a finding without a check")?;
        let comment = line_comment(finding, fingerprint, &result.title, &style);
        let title = format!("Line comment at {}", finding.place());
        sections.push(section(&title, "markdown", &comment.body()));
    }
    let summary = summary_comment(&review, &BTreeSet::new(), &style);
    sections.push(section("Summary comment", "markdown", &summary.body()));

    let mut statuses = vec![];
    for state in [RunState::InProgress, RunState::Complete(review.risk)] {
        statuses.extend(status_comment(state, &style).map(|comment| comment.text));
    }
    let title = "Status comment, before and after";
    sections.push(section(title, "markdown", &statuses.join("\n")));
    Ok(sections)
}

fn style_of(case: &Case) -> Result<Style> {
    let mut style = Style::new(match case.forge.as_deref() {
        None | Some("github") => Forge::GitHub,
        Some("harness_code") => Forge::HarnessCode,
        Some("gitea") => Forge::Gitea,
        Some(other) => bail!("`{other}` is not a forge"),
    });
    style.link = Some("https://review.example.com/results".parse()?);
    if let Some(name) = &case.name {
        style.name.clone_from(name);
    }
    Ok(style)
}

fn results(review: &Review, style: &Style) -> String {
    let mut lines = vec![];
    for (result, check) in review.criteria.iter().zip(checks(review, style)) {
        let shown = json!(check.status);
        lines.push(format!(
            "{}: {}, shown as {shown}",
            check.identifier, result.status
        ));
        lines.push(format!("    {}", check.summary));
    }
    lines.push(format!("risk: {}", review.risk));
    lines.join("\n")
}

fn section(title: &str, language: &str, body: &str) -> String {
    format!("## {title}\n\n````{language}\n{body}\n````")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn golden_files_are_up_to_date() -> Result<()> {
        run(&crate::root().join("fixtures/golden"), false)
    }

    #[test]
    fn a_stale_file_fails_until_it_is_blessed() -> Result<()> {
        let folder = tempfile::tempdir()?;
        fs::copy(
            crate::root().join("fixtures/golden/inheritance.toml"),
            folder.path().join("case.toml"),
        )?;
        fs::write(folder.path().join("case.md"), "old")?;
        let message = run(folder.path(), false)
            .err()
            .context("it passed")?
            .to_string();
        assert!(message.contains("case.md:1 is now"), "{message}");
        run(folder.path(), true)?;
        run(folder.path(), false)
    }
}
