//! Labelled examples, as files hold them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use aicr_agent::Change;
use aicr_git::{Repo, Snapshot};
use aicr_inherit::{CriterionId, Effective};
use aicr_results::{Finding, Lines, Side};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::{commands::review::from_patch, settings};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExampleFile {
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
    /// What the example's paths are relative to.
    folder: PathBuf,
    example: Example,
}

pub struct Expected {
    pub verdict: Verdict,
    pub locations: Vec<Location>,
}

/// Lines on which a finding is expected.
pub struct Location {
    path: String,
    lines: Lines,
}

impl Location {
    /// Reads `path:12` or `path:12-14`.
    fn parse(text: &str) -> Option<Self> {
        let (path, lines) = text.rsplit_once(':')?;
        let (start, end) = lines.split_once('-').unwrap_or((lines, lines));
        let start = start.trim().parse().ok()?;
        let end = end.trim().parse().ok()?;
        Some(Self {
            path: path.trim().to_owned(),
            lines: Lines::new(start, end).ok()?,
        })
    }

    pub fn overlaps(&self, finding: &Finding) -> bool {
        finding.path == self.path
            && finding.side != Side::File
            && finding.lines.start() <= self.lines.end()
            && self.lines.start() <= finding.lines.end()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.lines)
    }
}

/// The examples in the file at `path`, or in the files under it.
pub fn load(path: &Path, effective: &Effective) -> Result<Vec<Case>> {
    let mut cases = vec![];
    for file in settings::on_disk(path)? {
        if !file.name.ends_with(".json") {
            cases.extend(cases_in(&file, effective)?);
        }
    }
    ensure!(
        !cases.is_empty(),
        "{} holds no .toml file with examples",
        path.display()
    );
    Ok(cases)
}

fn cases_in(file: &settings::File, effective: &Effective) -> Result<Vec<Case>> {
    let ExampleFile { examples, .. } =
        toml::from_str(&file.text).with_context(|| format!("in {}", file.name))?;
    let path = Path::new(&file.name);
    let file_name = path.file_name().unwrap_or_default().display();
    let without_criteria = effective.clone().with_own_criteria([]);

    let mut cases = vec![];
    for (number, example) in (1..).zip(examples) {
        let name = if example.name.is_empty() {
            format!("{file_name}: example {number}")
        } else {
            format!("{file_name}: {}", example.name)
        };
        let expected = expectations(&example, effective).with_context(|| format!("in {name}"))?;
        let mut labelled = without_criteria.clone();
        for criterion in &effective.criteria {
            if expected.contains_key(&criterion.id) {
                let mut criterion = criterion.clone();
                criterion.value.enabled = true;
                labelled.criteria.push(criterion);
            }
        }
        cases.push(Case {
            name,
            effective: labelled,
            expected,
            folder: path.parent().unwrap_or(path).to_owned(),
            example,
        });
    }
    Ok(cases)
}

fn expectations(
    example: &Example,
    effective: &Effective,
) -> Result<BTreeMap<CriterionId, Expected>> {
    let has_files = !example.before.is_empty() || !example.after.is_empty();
    let sources = [example.patch.is_some(), example.has_revisions(), has_files];
    ensure!(
        sources.iter().filter(|is_given| **is_given).count() == 1,
        "give exactly one of `patch`, `base` with `head`, and `before` with `after`"
    );
    ensure!(!example.expect.is_empty(), "`expect` is missing");

    let mut expected = BTreeMap::new();
    for label in &example.expect {
        let id = label.criterion_id(effective)?;
        if expected.insert(id, label.expected()?).is_some() {
            bail!("{} is expected twice", label.criterion);
        }
    }
    Ok(expected)
}

impl Label {
    fn criterion_id(&self, effective: &Effective) -> Result<CriterionId> {
        let name = &self.criterion;
        let mut named = effective.criteria.iter().filter(|criterion| match name {
            toml::Value::String(title) => title == criterion.title.as_str(),
            toml::Value::Integer(id) => u64::try_from(*id) == Ok(criterion.id.get()),
            _ => false,
        });
        match (named.next(), named.next()) {
            (Some(only), None) => Ok(only.id),
            (Some(_), Some(_)) => bail!("several criteria are called {name}; give the id"),
            (None, _) => bail!("{} has no criterion {name}", effective.scope),
        }
    }

    fn expected(&self) -> Result<Expected> {
        ensure!(
            self.lines.is_empty() || self.verdict == Verdict::Fail,
            "`lines` are given for {}, which should pass",
            self.criterion
        );
        let mut locations = vec![];
        for text in &self.lines {
            let location = Location::parse(text)
                .with_context(|| format!("`{text}` is not `path:12` or `path:12-14`"))?;
            locations.push(location);
        }
        Ok(Expected {
            verdict: self.verdict,
            locations,
        })
    }
}

impl Case {
    pub async fn change(&self, current_repo: Option<&Repo>) -> Result<Change> {
        let example = &self.example;
        let named_repo = match &example.repository {
            Some(path) => Some(Repo::discover(&self.folder.join(path)).await?),
            None => None,
        };
        let mut change = if let Some(patch) = &example.patch {
            // Not the current repository, where the model could find the labels.
            from_patch(&self.folder.join(patch), named_repo.as_ref()).await?
        } else if example.has_revisions() {
            let repo = named_repo.as_ref().or(current_repo);
            Change::of_snapshot(example.snapshot_of_revisions(repo).await?).await?
        } else {
            Change::of_snapshot(example.snapshot_of_files().await?).await?
        };
        change.description.clone_from(&example.description);
        Ok(change)
    }
}

impl Example {
    fn has_revisions(&self) -> bool {
        self.base.is_some() || self.head.is_some()
    }

    async fn snapshot_of_revisions(&self, repo: Option<&Repo>) -> Result<Snapshot> {
        let (Some(base), Some(head)) = (&self.base, &self.head) else {
            bail!("give both `base` and `head`");
        };
        let repo = repo.context("revisions need a `repository`")?;
        Ok(Snapshot::of_revisions(repo, base, head).await?)
    }

    async fn snapshot_of_files(&self) -> Result<Snapshot> {
        let mut before = self.unchanged.clone();
        before.extend(self.before.clone());
        let mut after = self.unchanged.clone();
        after.extend(self.after.clone());
        Ok(Snapshot::of_files(&before, &after).await?)
    }
}
