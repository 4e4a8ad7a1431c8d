//! Reads labelled examples from files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aicr_agent::Change;
use aicr_git::{Repo, Snapshot};
use aicr_inherit::{CriterionId, Effective};
use aicr_insights::{Example, ExampleFile, Label, Location, Named, Verdict};
use anyhow::{Context, Result, bail, ensure};

use crate::{commands::review::from_patch, settings};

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
    let sources = [example.patch.is_some(), has_revisions(example), has_files];
    ensure!(
        sources.iter().filter(|is_given| **is_given).count() == 1,
        "give exactly one of `patch`, `base` with `head`, and `before` with `after`"
    );
    ensure!(!example.expect.is_empty(), "`expect` is missing");

    let mut expected = BTreeMap::new();
    for label in &example.expect {
        let id = criterion_of(label, effective)?;
        if expected.insert(id, expected_by(label)?).is_some() {
            bail!("{} is expected twice", label.criterion);
        }
    }
    Ok(expected)
}

fn criterion_of(label: &Label, effective: &Effective) -> Result<CriterionId> {
    let name = &label.criterion;
    let mut named = effective.criteria.iter().filter(|criterion| match name {
        Named::Title(title) => title == criterion.title.as_str(),
        Named::Id(id) => *id == criterion.id.get(),
    });
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(only.id),
        (Some(_), Some(_)) => bail!("several criteria are called {name}; give the id"),
        (None, _) => bail!(
            "{} has no criterion {name}; for one of a service, pass `--from-service`",
            effective.scope
        ),
    }
}

fn expected_by(label: &Label) -> Result<Expected> {
    ensure!(
        label.lines.is_empty() || label.verdict == Verdict::Fail,
        "`lines` are given for {}, which should pass",
        label.criterion
    );
    let mut locations = vec![];
    for text in &label.lines {
        let location = Location::parse(text)
            .with_context(|| format!("`{text}` is not `path:12` or `path:12-14`"))?;
        locations.push(location);
    }
    Ok(Expected {
        verdict: label.verdict,
        locations,
    })
}

impl Case {
    pub fn note(&self) -> &str {
        &self.example.note
    }

    pub async fn change(&self, current_repo: Option<&Repo>) -> Result<Change> {
        let example = &self.example;
        let named_repo = match &example.repository {
            Some(path) => Some(Repo::discover(&self.folder.join(path)).await?),
            None => None,
        };
        let mut change = if let Some(patch) = &example.patch {
            // Not the current repository, where the model could find the labels.
            from_patch(&self.folder.join(patch), named_repo.as_ref()).await?
        } else if has_revisions(example) {
            let repo = named_repo.as_ref().or(current_repo);
            Change::of_snapshot(snapshot_of_revisions(example, repo).await?).await?
        } else {
            Change::of_example(example).await?
        };
        change.description.clone_from(&example.description);
        Ok(change)
    }
}

fn has_revisions(example: &Example) -> bool {
    example.base.is_some() || example.head.is_some()
}

async fn snapshot_of_revisions(example: &Example, repo: Option<&Repo>) -> Result<Snapshot> {
    let (Some(base), Some(head)) = (&example.base, &example.head) else {
        bail!("give both `base` and `head`");
    };
    let repo = repo.context("revisions need a `repository`")?;
    Ok(Snapshot::of_revisions(repo, base, head).await?)
}
