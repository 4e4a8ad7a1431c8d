//! Finds the settings that hold for a run.

mod base;
mod files;
mod paths;
mod scope;

use std::path::{Path, PathBuf};

use aicr_catalogue::Entry;
use aicr_git::{Object, Repo};
use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_settings::RepoPath;
use anyhow::{Result, bail, ensure};

pub use base::Base;
pub use files::{File, drafts, on_disk, parse, read_text};
pub use scope::own_repo_path;

pub const DEFAULT_FILE: &str = "aicr.toml";

/// Names that were meant as the settings. The starter criteria must not quietly take their place.
/// `aicr.json` is not among them, since it is a likely name for a report.
const NEAR_MISSES: &[&str] = &[
    DEFAULT_FILE,
    ".aicr.toml",
    "aicr.toml.txt",
    ".aicr.json",
    ".aicr.yaml",
    ".aicr.yml",
    "aicr.yaml",
    "aicr.yml",
];

#[derive(clap::Args)]
#[group(id = "settings")]
pub struct Args {
    /// A settings file, or a folder of them [default: aicr.toml, else the starter criteria]
    #[arg(id = "files", long = "settings", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The repository's place in the settings, such as acme/payments/api
    #[arg(long, value_name = "PATH")]
    pub repo_path: Option<RepoPath>,
}

/// Settings, and the scope among them that this run is for.
pub struct Loaded {
    pub settings: Settings,
    pub scope: Scope,
    pub notices: Vec<String>,
}

/// What is known about the repository under review.
pub struct Place<'a> {
    pub repo: Option<&'a Repo>,
    /// Its `owner/name`, where that is not to be taken from `origin`.
    pub name: Option<String>,
    /// Where to read settings that the change could have edited.
    pub base: Option<Base<'a>>,
}

/// A file or folder to read settings from.
struct Source {
    path: PathBuf,
    /// Nobody named it, so it may be absent.
    is_default: bool,
}

impl Args {
    pub async fn load(&self, place: &Place<'_>) -> Result<Loaded> {
        self.load_for(self.repo_path.clone().map(Scope::Repo), place)
            .await
    }

    /// Without a `scope`, it is inferred.
    pub async fn load_for(&self, scope: Option<Scope>, place: &Place<'_>) -> Result<Loaded> {
        let mut files = vec![];
        let mut notices = vec![];
        for source in self.sources(place) {
            files.extend(source.read(place, &mut notices).await?);
        }
        if files.is_empty() {
            ensure!(
                self.paths.is_empty(),
                "there is no .toml or .json file among the settings that were named"
            );
            return Loaded::starter(scope, place, notices).await;
        }

        let settings = parse(&files)?;
        let scope = match scope {
            Some(scope) => scope,
            None => scope::infer(&settings, place).await?,
        };
        let names_repositories = settings.iter().any(|setting| is_repo(&setting.scope));
        if names_repositories && is_repo(&scope) && settings.get(&scope).is_none() {
            notices.push(format!(
                "The settings name other repositories but not `{}`, so it only inherits.",
                scope.path()
            ));
        }
        Ok(Loaded {
            settings,
            scope,
            notices,
        })
    }

    fn sources(&self, place: &Place<'_>) -> Vec<Source> {
        if self.paths.is_empty() {
            return vec![Source {
                path: place.default_file(),
                is_default: true,
            }];
        }
        let named = |path: &PathBuf| Source {
            path: path.clone(),
            is_default: false,
        };
        self.paths.iter().map(named).collect()
    }
}

impl Source {
    async fn read(&self, place: &Place<'_>, notices: &mut Vec<String>) -> Result<Vec<File>> {
        if let Some(base) = &place.base
            && let Some(files) = base.files(self, place, notices).await?
        {
            return Ok(files);
        }
        if self.is_default && self.path.symlink_metadata().is_err() {
            return Ok(vec![]);
        }
        on_disk(&self.path)
    }
}

impl<'a> Place<'a> {
    /// The current checkout, if there is one, with its settings as they are on disk.
    pub fn of_checkout(repo: Option<&'a Repo>) -> Self {
        Self {
            repo,
            name: None,
            base: None,
        }
    }

    pub fn default_file(&self) -> PathBuf {
        self.work_tree().unwrap_or(Path::new("")).join(DEFAULT_FILE)
    }

    fn work_tree(&self) -> Option<&Path> {
        self.repo.and_then(Repo::work_tree)
    }

    /// For a pull request these are its base branch's, and otherwise those on disk.
    async fn names_at_root(&self) -> Result<Vec<String>> {
        if let Some(base) = &self.base
            && let Some(tip) = base.branch_tip
            && let Some(snapshot) = &base.change.snapshot
        {
            return match snapshot.read_at(tip, "").await? {
                Object::Folder(names) => Ok(names),
                _ => Ok(vec![]),
            };
        }
        let Ok(entries) = std::fs::read_dir(self.work_tree().unwrap_or(Path::new("."))) else {
            return Ok(vec![]);
        };
        let names = entries.flatten().map(|entry| entry.file_name());
        Ok(names
            .map(|name| name.to_string_lossy().into_owned())
            .collect())
    }

    async fn refuse_misnamed_settings(&self) -> Result<()> {
        for name in self.names_at_root().await? {
            ensure!(
                !NEAR_MISSES
                    .iter()
                    .any(|near_miss| near_miss.eq_ignore_ascii_case(&name)),
                "the settings are read from `{DEFAULT_FILE}`, not `{name}`; \
                 rename it, or name it with `--settings`"
            );
        }
        Ok(())
    }
}

impl Loaded {
    pub fn from_catalogue(scope: Scope, is_wanted: fn(&Entry) -> bool) -> Result<Self> {
        let mut entries = aicr_catalogue::entries();
        entries.retain(is_wanted);
        Ok(Self {
            settings: Settings::new([aicr_catalogue::setting(&scope, &entries)?])?,
            scope,
            notices: vec![],
        })
    }

    /// What holds where there is no settings file.
    async fn starter(
        scope: Option<Scope>,
        place: &Place<'_>,
        notices: Vec<String>,
    ) -> Result<Self> {
        // There is a notice if this very change adds the file under its right name.
        if notices.is_empty() {
            place.refuse_misnamed_settings().await?;
        }
        let scope = match scope {
            Some(scope) => scope,
            None => own_repo_path(place).await?.into(),
        };
        let starter = Self::from_catalogue(scope, |entry| entry.starter)?;
        Ok(Self { notices, ..starter })
    }

    /// The scope's settings with all that it inherits.
    pub fn resolve(&self) -> Effective {
        resolve(&self.settings, &self.scope)
    }

    /// The settings to review by. There is no review without a criterion.
    pub fn effective(&self) -> Result<Effective> {
        let effective = self.resolve();
        if effective.enabled_criteria().next().is_some() {
            return Ok(effective);
        }
        let advice = if effective.criteria.is_empty() {
            "add one, or name another scope with `--repo-path`"
        } else {
            "a criterion is off unless it says `enabled = true`"
        };
        bail!("{} has no enabled criterion; {advice}", self.scope)
    }
}

fn is_repo(scope: &Scope) -> bool {
    matches!(scope, Scope::Repo(_))
}
