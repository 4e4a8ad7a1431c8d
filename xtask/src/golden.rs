//! Drives each `NAME.toml` through the five domain crates, and compares the outcome with `NAME.md`.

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
    name: Option<String>,
    forge: Option<String>,
}

pub fn run(folder: &Path, bless: bool) -> Result<()> {
    let paths: BTreeSet<_> = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path().with_extension("toml")))
        .collect::<Result<_>>()?;
    ensure!(!paths.is_empty(), "{} holds no case", folder.display());
    let mut stale = vec![];
    for path in &paths {
        let outcome = || {
            outcome(serde_json::from_value(toml::from_str(
                &fs::read_to_string(path)?,
            )?)?)
        };
        let (actual, golden) = (
            outcome().with_context(|| format!("in {}", path.display()))?,
            path.with_extension("md"),
        );
        let expected = fs::read_to_string(&golden).unwrap_or_default();
        if actual != expected && bless {
            fs::write(&golden, actual)?;
        } else if actual != expected {
            let same = actual
                .lines()
                .zip(expected.lines())
                .take_while(|(a, b)| a == b)
                .count();
            stale.push(format!(
                "{}:{} is now: {}",
                golden.display(),
                same + 1,
                actual.lines().nth(same).unwrap_or("(the end)")
            ));
        }
    }
    ensure!(
        stale.is_empty(),
        "stale golden files; if the change is meant, run `cargo xtask golden --bless`\n{}",
        stale.join("\n")
    );
    println!("{} golden cases are up to date", paths.len());
    Ok(())
}

fn outcome(case: Case) -> Result<String> {
    let mut sections = vec![case.about.trim().to_owned()];
    match drafts_in_file(&json!({"settings": case.settings}), &|_| Ok(())).and_then(assign_ids) {
        Err(refusal) => sections.push(section("Refusal", "text", &refusal.to_string())),
        Ok(settings) => {
            let effective = resolve(&settings, &case.scope);
            sections.push(section(
                "Effective setting",
                "json",
                &serde_json::to_string_pretty(&effective)?,
            ));
            let names = effective
                .criteria
                .iter()
                .map(|c| aicr_check_id::check_identifier(&c.title, c.id.get()).to_string());
            sections.push(section(
                "Check identifiers",
                "text",
                &names.collect::<Vec<_>>().join("\n"),
            ));
            sections.extend(reviewed(&effective, case)?);
        }
    }
    Ok(sections.join("\n\n") + "\n")
}

fn reviewed(effective: &Effective, case: Case) -> Result<Vec<String>> {
    let Some(judgement) = case.judgement else {
        return Ok(vec![]);
    };
    let mut review = Review::conclude(effective, judgement);
    for (id, bypass) in case.bypasses {
        review.bypass(id, bypass, "author")?;
    }
    let mut style = Style::new(match case.forge.as_deref() {
        None | Some("github") => Forge::GitHub,
        Some("harness_code") => Forge::HarnessCode,
        Some("gitea") => Forge::Gitea,
        Some(other) => bail!("`{other}` is not a forge"),
    });
    (style.name, style.link) = (
        case.name.unwrap_or(style.name),
        Some("https://review.example.com/results".parse()?),
    );

    let results = review
        .criteria
        .iter()
        .zip(checks(&review, &style))
        .map(|(result, check)| {
            format!(
                "{}: {}, shown as {}\n    {}",
                check.identifier,
                result.status,
                json!(check.status),
                check.summary
            )
        });
    let results = results
        .chain([format!("risk: {}", review.risk)])
        .collect::<Vec<_>>()
        .join("\n");
    let mut sections = vec![section("Results", "text", &results)];
    for (finding, fingerprint) in review.fingerprinted() {
        let title = &review
            .result(finding.criterion_id)
            .context("a finding without a check")?
            .title;
        let comment = line_comment(finding, fingerprint, title, &style);
        sections.push(section(
            &format!("Line comment at {}", finding.place()),
            "markdown",
            &comment.body(),
        ));
    }
    sections.push(section(
        "Summary comment",
        "markdown",
        &summary_comment(&review, &BTreeSet::new(), &style).body(),
    ));
    let states = [RunState::InProgress, RunState::Complete(review.risk)];
    let texts: Vec<String> = states
        .into_iter()
        .filter_map(|state| Some(status_comment(state, &style)?.text))
        .collect();
    sections.push(section(
        "Status comment, before and after",
        "markdown",
        &texts.join("\n"),
    ));
    Ok(sections)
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
        assert!(
            run(folder.path(), false)
                .is_err_and(|error| error.to_string().contains("case.md:1 is now"))
        );
        run(folder.path(), true)?;
        run(folder.path(), false)
    }
}
