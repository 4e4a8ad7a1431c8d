//! Labelled examples, as files hold them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aicr_agent::Change;
use aicr_git::{Repo, Snapshot};
use aicr_inherit::{CriterionId, Effective};
use aicr_results::Lines;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::{commands::review::from_patch, settings};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// Who decided the expected verdicts, for the file's readers.
    #[serde(rename = "labelled_by")]
    _labelled_by: Option<String>,
    examples: Vec<Example>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Example {
    name: String,
    description: String,
    patch: Option<PathBuf>,
    repository: Option<PathBuf>,
    base: Option<String>,
    head: Option<String>,
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
    /// Files that both sides have, for the model to look up.
    unchanged: BTreeMap<String, String>,
    expect: Vec<Label>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Label {
    /// A title or an id.
    criterion: toml::Value,
    verdict: Verdict,
    #[serde(default)]
    lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[serde(alias = "success")]
    Pass,
    #[serde(alias = "failure")]
    Fail,
}

/// An example whose labels have been checked against the settings.
pub struct Case {
    pub name: String,
    /// With only the criteria that it has a label for, all enabled.
    pub effective: Effective,
    pub expected: BTreeMap<CriterionId, Expected>,
    folder: PathBuf,
    example: Example,
}

pub struct Expected {
    pub verdict: Verdict,
    pub places: Vec<(String, Lines)>,
}

pub fn load(path: &Path, effective: &Effective) -> Result<Vec<Case>> {
    let mut cases = vec![];
    let common = effective.clone().with_own_criteria([]);
    for settings::File { name, text } in settings::on_disk(path)?
        .into_iter()
        .filter(|file| !file.name.ends_with(".json"))
    {
        let file: File = toml::from_str(&text).with_context(|| format!("in {name}"))?;
        let path = Path::new(&name);
        for (number, example) in (1..).zip(file.examples) {
            let label = if example.name.is_empty() {
                format!("example {number}")
            } else {
                example.name.clone()
            };
            let name = format!(
                "{}: {label}",
                path.file_name().unwrap_or_default().display()
            );
            let expected =
                expectations(&example, effective).with_context(|| format!("in {name}"))?;
            let criteria = effective
                .criteria
                .iter()
                .filter(|criterion| expected.contains_key(&criterion.id));
            let mut effective = common.clone();
            effective.criteria = criteria.cloned().collect();
            effective
                .criteria
                .iter_mut()
                .for_each(|criterion| criterion.value.enabled = true);
            cases.push(Case {
                name,
                effective,
                expected,
                folder: path.parent().unwrap_or(path).to_owned(),
                example,
            });
        }
    }
    ensure!(
        !cases.is_empty(),
        "{} holds no .toml file with examples",
        path.display()
    );
    Ok(cases)
}

fn expectations(
    example: &Example,
    effective: &Effective,
) -> Result<BTreeMap<CriterionId, Expected>> {
    let has_files = !(example.before.is_empty() && example.after.is_empty());
    let sources = [
        example.patch.is_some(),
        example.base.is_some() || example.head.is_some(),
        has_files,
    ];
    ensure!(
        sources.iter().filter(|is_given| **is_given).count() == 1,
        "give exactly one of `patch`, `base` with `head`, and `before` with `after`"
    );
    ensure!(!example.expect.is_empty(), "`expect` is missing");
    let mut expected = BTreeMap::new();
    for Label {
        criterion,
        verdict,
        lines,
    } in &example.expect
    {
        let is_named = |title: &str, id: CriterionId| {
            criterion.as_str() == Some(title)
                || criterion.as_integer() == i64::try_from(id.get()).ok()
        };
        let id = match effective
            .criteria
            .iter()
            .filter(|c| is_named(&c.title, c.id))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [only] => only.id,
            [] => bail!("{} has no criterion {criterion}", effective.scope),
            _ => bail!("several criteria are called {criterion}; give the id"),
        };
        ensure!(
            lines.is_empty() || *verdict == Verdict::Fail,
            "`lines` are given for {criterion}, which should pass"
        );
        let places = lines.iter().map(|text| {
            place(text).with_context(|| format!("`{text}` is not `path:12` or `path:12-14`"))
        });
        let label = Expected {
            verdict: *verdict,
            places: places.collect::<Result<_>>()?,
        };
        ensure!(
            expected.insert(id, label).is_none(),
            "{criterion} is expected twice"
        );
    }
    Ok(expected)
}

fn place(text: &str) -> Option<(String, Lines)> {
    let (path, lines) = text.rsplit_once(':')?;
    let (start, end) = lines.split_once('-').unwrap_or((lines, lines));
    Some((
        path.trim().to_owned(),
        Lines::new(start.trim().parse().ok()?, end.trim().parse().ok()?).ok()?,
    ))
}

impl Case {
    pub async fn change(&self, current: Option<&Repo>) -> Result<Change> {
        let Example {
            patch,
            repository,
            base,
            head,
            before,
            after,
            unchanged,
            description,
            ..
        } = &self.example;
        let named = match repository {
            Some(path) => Some(Repo::discover(&self.folder.join(path)).await?),
            None => None,
        };
        let mut change = if let Some(patch) = patch {
            // Not the current repository, where the model could find the labels.
            from_patch(&self.folder.join(patch), named.as_ref()).await?
        } else if base.is_some() || head.is_some() {
            let (base, head) = base
                .as_ref()
                .zip(head.as_ref())
                .context("give both `base` and `head`")?;
            let repo = named
                .as_ref()
                .or(current)
                .context("revisions need a `repository`")?;
            Change::of_snapshot(
                Snapshot::of_commits(repo, &repo.resolve(base).await?, &repo.resolve(head).await?)
                    .await?,
            )
            .await?
        } else {
            let [before, after] = [before, after]
                .map(|files| unchanged.clone().into_iter().chain(files.clone()).collect());
            Change::of_snapshot(Snapshot::of_files(&before, &after).await?).await?
        };
        change.description.clone_from(description);
        Ok(change)
    }
}
