//! `aicr init`.

use std::io::Write;
use std::{fs, path::Path};

use aicr_catalogue::{Enabled, Entry};
use aicr_results::count;
use aicr_settings::RepoPath;
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::Exit;
use crate::output::{self, table};
use crate::settings::{self, DEFAULT_FILE, File, Place};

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
        output::print(&list(catalogue.iter()))?;
        return Ok(Exit::Passed);
    }
    if let Some(name) = args
        .add
        .iter()
        .find(|name| *name != "all" && !catalogue.iter().any(|entry| entry.name == **name))
    {
        bail!("the catalogue has no `{name}`; `aicr init --list` shows what it has");
    }
    let repo = super::current_repo().await.ok();
    let path = repo
        .as_ref()
        .and_then(|repo| repo.work_tree())
        .unwrap_or(Path::new(""))
        .join(DEFAULT_FILE);
    let is_new = !path.exists();
    ensure!(
        is_new || !args.add.is_empty(),
        "{DEFAULT_FILE} exists already; add to it with `aicr init --add NAME`"
    );
    let mut text = match (is_new, args.repo_path) {
        (false, _) => settings::read_text(&path)?,
        (true, Some(repo_path)) => header(&repo_path),
        (true, None) => header(
            &settings::own_repo_path(&Place {
                repo: repo.as_ref(),
                ..Place::default()
            })
            .await?,
        ),
    };

    let parse = |text: &str| {
        settings::parse(&[File {
            name: DEFAULT_FILE.to_owned(),
            text: text.to_owned(),
        }])
    };
    let before = parse(&text)?;
    let existing = || before.iter().flat_map(|setting| &setting.criteria);
    let is_wanted = |entry: &&Entry| {
        (is_new && entry.starter)
            || args
                .add
                .iter()
                .any(|name| name == "all" || *name == entry.name)
    };
    let absent = catalogue
        .iter()
        .filter(|entry| !existing().any(|criterion| *criterion.title == entry.title));
    let (added, offered): (Vec<&Entry>, Vec<&Entry>) = absent.partition(is_wanted);
    let first_id = existing()
        .map(|criterion| criterion.id.get())
        .max()
        .unwrap_or(0)
        + 1;
    let criteria: Vec<_> = (first_id..)
        .zip(&added)
        .map(|(id, entry)| Enabled {
            id,
            entry,
            enabled: true,
        })
        .collect();
    if !criteria.is_empty() {
        text = format!(
            "{}\n\n{}",
            text.trim_end(),
            toml::to_string(&Criteria { criteria })?
        );
        parse(&text).context(
            "criteria can be added only to a file of one setting, written with [[criteria]] tables",
        )?;
        let write = || fs::File::create(&path)?.write_all(text.as_bytes());
        write().with_context(|| format!("could not write {}", path.display()))?;
    }

    let mut message = format!(
        "Added {} to {}. Next: `aicr doctor`, then `aicr review`.",
        count(added.len(), "check"),
        path.display()
    );
    if !offered.is_empty() {
        message += &format!(
            "\n\nMore to be had with `aicr init --add NAME`:\n{}",
            list(offered.into_iter())
        );
    }
    output::print(&message)?;
    Ok(Exit::Passed)
}

#[derive(Serialize)]
struct Criteria<'a> {
    criteria: Vec<Enabled<'a>>,
}

fn header(repo_path: &RepoPath) -> String {
    let comment = "# Each enabled criterion is one check, named after its title and id.\n\
                   # Try a new one on recent commits with `aicr backtest`.";
    format!(
        "{comment}\nrepo_path = {}\n",
        toml::Value::from(repo_path.as_str())
    )
}

fn list<'a>(entries: impl Iterator<Item = &'a Entry>) -> String {
    table(
        entries
            .map(|entry| vec![entry.name.clone(), entry.title.clone()])
            .collect(),
    )
}
