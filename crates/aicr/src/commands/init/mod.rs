//! `aicr init`.

mod file;
mod guides;

use std::path::{Path, PathBuf};

use aicr_catalogue::Entry;
use aicr_git::Repo;
use aicr_results::count;
use aicr_settings::{CriterionId, RepoPath};
use anyhow::{Result, ensure};

use self::file::SettingsFile;
use crate::Exit;
use crate::output::{self, Table};
use crate::settings::{self, DEFAULT_FILE, Place};

/// For `--add`, every entry of the catalogue.
const ALL: &str = "all";

#[derive(clap::Args)]
pub struct Args {
    /// Add these criteria from the catalogue, or `all` of them
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    add: Vec<String>,
    /// Have the model draft advisory criteria from these guides, such as AGENTS.md
    #[arg(long, value_name = "FILE", num_args = 1..)]
    from: Vec<PathBuf>,
    /// List the catalogue and write nothing
    #[arg(long, conflicts_with_all = ["add", "from"])]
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
    let mut file = args.open(&path, repo.as_ref()).await?;
    let mut offered = vec![];
    for entry in catalogue {
        if args.asks_for(&entry) || (is_new && entry.starter) {
            file.add(entry.criterion(CriterionId::FIRST)?.with_id(()), None)?;
        } else if !file.has(&entry.title) {
            offered.push(entry);
        }
    }
    let from_catalogue = file.added;
    let drafting = match args.from.as_slice() {
        [] => None,
        paths => Some(guides::add_drafts(&mut file, paths, repo.as_ref()).await?),
    };
    file.save()?;

    let checks = count(file.added, "check");
    let mut added = format!("Added {checks} to {}.", path.display());
    let Some(report) = drafting else {
        output::print(&describe(&added, &offered, &path))?;
        return Ok(Exit::Passed);
    };
    if from_catalogue > 0 {
        added += &format!(" The catalogue gave {from_catalogue} of them.");
    }
    if file.added > 0 {
        added += " Read them, then try them with `aicr backtest`.";
    }
    output::print(&format!("{report}\n\n{added}"))?;
    Ok(Exit::Passed)
}

impl Args {
    fn asks_for(&self, entry: &Entry) -> bool {
        self.add
            .iter()
            .any(|name| name == ALL || *name == entry.name)
    }

    async fn open(&self, path: &Path, repo: Option<&Repo>) -> Result<SettingsFile> {
        if path.exists() {
            ensure!(
                !self.add.is_empty() || !self.from.is_empty(),
                "{DEFAULT_FILE} exists already; add to it with `aicr init --add NAME` or \
                 `aicr init --from GUIDE`"
            );
            ensure!(
                self.repo_path.is_none(),
                "`--repo-path` is for a new file, and {DEFAULT_FILE} exists already"
            );
            return SettingsFile::read(path);
        }
        let place = Place::of_checkout(repo);
        place.refuse_misnamed_settings().await?;
        let repo_path = match &self.repo_path {
            Some(repo_path) => repo_path.clone(),
            None => settings::own_repo_path(&place).await?,
        };
        SettingsFile::new(path, &repo_path)
    }
}

fn describe(added: &str, offered: &[Entry], file: &Path) -> String {
    let mut message = format!("{added} Next: `aicr doctor`, then `aicr review`.");
    let guides = guides::beside(file);
    if !guides.is_empty() {
        message +=
            "\n\nTo have the model draft criteria from the rules that you have written down:\n";
        message += &format!("  aicr init --from {}", guides.join(" "));
    }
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
