//! Finds the settings that hold for a run.

mod base;
mod files;
mod paths;
mod scope;
mod service;
mod unread;

use std::path::{Path, PathBuf};

use aicr_agent::Change;
use aicr_catalogue::Entry;
use aicr_git::{Object, Repo};
use aicr_inherit::{Effective, Scope, Settings, read_plain, resolve};
use aicr_results::{Checks, Refused, check_named};
use aicr_settings::RepoPath;
use anyhow::{Result, bail, ensure};

use crate::output::{self, clean};
use crate::remote::Server;
pub use base::Base;
pub use files::{File, drafts, on_disk, parse, read_text};
pub use scope::own_repo_path;
pub use service::OfService;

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
    /// Use the repository's settings from the service, and no file
    #[arg(long, conflicts_with = "files")]
    pub from_service: bool,
    #[command(flatten)]
    server: Server,
}

/// The settings that this run is for.
pub struct Loaded {
    effective: Effective,
    /// What the scope itself defines, or why it defines nothing.
    pub own: Result<Effective, String>,
    pub notices: Vec<String>,
}

/// What is known about the repository under review.
pub struct Place<'a> {
    pub repo: Option<&'a Repo>,
    /// Its `owner/name`, where that is not to be taken from `origin`.
    pub name: Option<String>,
    /// What is under review, if anything is.
    pub change: Option<&'a Change>,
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

    /// For the checkout as it is on disk. It prints the notices, which no review is there to carry.
    pub async fn load_and_note(&self, repo: Option<&Repo>) -> Result<Loaded> {
        let loaded = self.load(&Place::of_checkout(repo)).await?;
        loaded.print_notices();
        Ok(loaded)
    }

    /// Without a `scope`, it is inferred.
    pub async fn load_for(&self, scope: Option<Scope>, place: &Place<'_>) -> Result<Loaded> {
        let mut loaded = if self.from_service {
            service::load(&self.server, scope, place).await?
        } else {
            self.load_files(scope, place).await?
        };
        if self.paths.is_empty() {
            let unread = unread::notice(place, self.from_service).await;
            loaded.notices.extend(unread);
        }
        Ok(loaded)
    }

    async fn load_files(&self, scope: Option<Scope>, place: &Place<'_>) -> Result<Loaded> {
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
            notices,
            ..Loaded::new(&settings, &scope)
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
            change: None,
            base: None,
        }
    }

    pub fn default_file(&self) -> PathBuf {
        self.work_tree().unwrap_or(Path::new("")).join(DEFAULT_FILE)
    }

    /// Its `owner/name`, as the pull request or `origin` gives it.
    async fn forge_name(&self) -> Result<Option<String>> {
        match (&self.name, self.repo) {
            (Some(name), _) => Ok(Some(name.clone())),
            (None, Some(repo)) => Ok(repo.origin_path().await?),
            (None, None) => Ok(None),
        }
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

    pub async fn refuse_misnamed_settings(&self) -> Result<()> {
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
        let settings = Settings::new([aicr_catalogue::setting(&scope, &entries)?])?;
        Ok(Self::new(&settings, &scope))
    }

    fn new(settings: &Settings, scope: &Scope) -> Self {
        Self {
            effective: resolve(settings, scope),
            own: read_plain(settings, scope).map_err(|error| error.to_string()),
            notices: vec![],
        }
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

    /// Whether the change under review makes them invalid.
    pub fn would_be_broken(&self) -> bool {
        self.notices
            .iter()
            .any(|notice| notice.starts_with(base::BREAKAGE))
    }

    pub fn print_notices(&self) {
        for notice in &self.notices {
            output::note(notice);
        }
    }

    /// The scope's settings with all that it inherits.
    pub fn resolve(&self) -> Effective {
        self.effective.clone()
    }

    /// The settings with only the criteria that have these ids, titles or check names. One that is
    /// switched off runs too.
    pub fn only(&self, names: &[String]) -> Result<Effective> {
        let mut effective = self.resolve();
        for criterion in &mut effective.criteria {
            criterion.value.enabled = true;
        }
        let mut ids = vec![];
        for name in names {
            match check_named(&effective, name) {
                Ok((Checks::One(id), "")) => ids.push(id),
                Err(Refused::AmbiguousCheck) => {
                    bail!("several criteria are called `{name}`; give the id")
                }
                _ => {
                    // They may tell that the file that has it was not the one read.
                    self.print_notices();
                    let scope = &effective.scope;
                    let known = listed(&effective);
                    bail!("{scope} has no criterion `{name}`; it has:\n{known}")
                }
            }
        }
        effective
            .criteria
            .retain(|criterion| ids.contains(&criterion.id));
        Ok(effective)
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
        bail!("{} has no enabled criterion; {advice}", effective.scope)
    }
}

fn listed(effective: &Effective) -> String {
    let criteria = effective.criteria.iter();
    let lines: Vec<String> = criteria
        .map(|it| format!("{} {}", it.id, clean(&it.title)))
        .collect();
    lines.join("\n")
}

fn is_repo(scope: &Scope) -> bool {
    matches!(scope, Scope::Repo(_))
}
