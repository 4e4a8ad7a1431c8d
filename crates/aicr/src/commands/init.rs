//! `aicr init`.

use std::{fs, path::Path};

use aicr_catalogue::Entry;
use aicr_git::Repo;
use aicr_results::count;
use aicr_settings::{Criterion, CriterionId, Pattern, RepoPath, Settings, Severity, Text};
use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::Exit;
use crate::output::{self, Table};
use crate::settings::{self, DEFAULT_FILE, File, Place};

/// For `--add`, every entry of the catalogue.
const ALL: &str = "all";

#[derive(clap::Args)]
pub struct Args {
    /// Add these criteria from the catalogue, or `all` of them
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    add: Vec<String>,
    /// List the catalogue and write nothing
    #[arg(long, conflicts_with = "add")]
    list: bool,
    /// The repository's place in the settings [default: what `origin` names]
    #[arg(long, value_name = "PATH")]
    repo_path: Option<RepoPath>,
}

pub async fn run(args: Args) -> Result<Exit> {
    let catalogue = aicr_catalogue::entries();
    if args.list {
        output::print(&list(&catalogue).to_string())?;
        return Ok(Exit::Passed);
    }
    for name in &args.add {
        ensure!(
            name == ALL || catalogue.iter().any(|entry| entry.name == *name),
            "the catalogue has no `{name}`; `aicr init --list` shows what it has"
        );
    }

    let repo = super::current_repo().await.ok();
    let path = Place::of_checkout(repo.as_ref()).default_file();
    let is_new = !path.exists();
    let text = if is_new {
        args.start_of_new_file(repo.as_ref()).await?
    } else {
        ensure!(
            !args.add.is_empty(),
            "{DEFAULT_FILE} exists already; add to it with `aicr init --add NAME`"
        );
        settings::read_text(&path)?
    };

    let settings = parse(&text)?;
    let existing: Vec<&Criterion> = settings
        .iter()
        .flat_map(|setting| &setting.criteria)
        .collect();
    let mut added = vec![];
    let mut offered = vec![];
    for entry in catalogue {
        if existing
            .iter()
            .any(|criterion| *criterion.title == entry.title)
        {
            continue;
        }
        if args.asks_for(&entry) || (is_new && entry.starter) {
            added.push(entry);
        } else {
            offered.push(entry);
        }
    }
    if !added.is_empty() {
        append(&path, &text, &numbered_after(&existing, &added)?)?;
    }
    output::print(&describe(&path, &added, &offered))?;
    Ok(Exit::Passed)
}

impl Args {
    fn asks_for(&self, entry: &Entry) -> bool {
        self.add
            .iter()
            .any(|name| name == ALL || *name == entry.name)
    }

    async fn start_of_new_file(&self, repo: Option<&Repo>) -> Result<String> {
        let repo_path = match &self.repo_path {
            Some(repo_path) => repo_path.clone(),
            None => settings::own_repo_path(&Place::of_checkout(repo)).await?,
        };
        Ok(format!(
            "# Each enabled criterion is one check, named after its title and id.\n\
             # Try a new one on recent commits with `aicr backtest`, and start it with\n\
             # `advisory = true`, so that it comments and blocks nothing.\n\
             repo_path = {}\n\
             \n\
             # To gate merges, switch this on, and require the one check named `aicr`.\n\
             # overall_check = true\n",
            toml::Value::from(repo_path.as_str())
        ))
    }
}

fn parse(text: &str) -> Result<Settings> {
    settings::parse(&[File {
        name: DEFAULT_FILE.to_owned(),
        text: text.to_owned(),
    }])
}

fn numbered_after(existing: &[&Criterion], entries: &[Entry]) -> Result<Vec<Criterion>> {
    let mut highest_id = existing.iter().map(|criterion| criterion.id).max();
    let mut criteria = vec![];
    for entry in entries {
        let id = match highest_id {
            Some(id) => id.next().context("the next criterion's id")?,
            None => CriterionId::FIRST,
        };
        criteria.push(entry.criterion(id)?);
        highest_id = Some(id);
    }
    Ok(criteria)
}

/// Adds to the file's text, so that its comments and layout stay as they are.
fn append(path: &Path, text: &str, criteria: &[Criterion]) -> Result<()> {
    #[derive(Serialize)]
    struct Tables<'a> {
        criteria: Vec<CriterionTable<'a>>,
    }
    let criteria = criteria.iter().map(CriterionTable::from).collect();
    let tables = toml::to_string(&Tables { criteria })?;
    let text = format!("{}\n\n{tables}", text.trim_end());
    parse(&text).context(
        "criteria can be added only to a file of one setting, written with [[criteria]] tables",
    )?;
    fs::write(path, text).with_context(|| format!("could not write {}", path.display()))
}

/// A criterion with only the keys that the catalogue sets, which keeps a new file short.
#[derive(Serialize)]
struct CriterionTable<'a> {
    id: CriterionId,
    title: &'a Text,
    description: &'a Text,
    #[serde(skip_serializing_if = "<[Text]>::is_empty")]
    paths: &'a [Text],
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<&'a Pattern>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fail_at: Option<Severity>,
    enabled: bool,
    bypassable: bool,
}

impl<'a> From<&'a Criterion> for CriterionTable<'a> {
    fn from(criterion: &'a Criterion) -> Self {
        Self {
            id: criterion.id,
            title: &criterion.title,
            description: &criterion.description,
            paths: &criterion.paths,
            pattern: criterion.pattern.as_ref(),
            fail_at: criterion.fail_at,
            enabled: criterion.enabled,
            bypassable: criterion.bypassable,
        }
    }
}

fn describe(path: &Path, added: &[Entry], offered: &[Entry]) -> String {
    let mut message = format!(
        "Added {} to {}. Next: `aicr doctor`, then `aicr review`.",
        count(added.len(), "check"),
        path.display()
    );
    if !offered.is_empty() {
        message += "\n\nMore to be had with `aicr init --add NAME`:\n";
        message += &list(offered).to_string();
    }
    message
}

fn list(entries: &[Entry]) -> Table {
    let mut table = Table::default();
    for entry in entries {
        table.row([entry.name.clone(), entry.title.clone()]);
    }
    table
}
