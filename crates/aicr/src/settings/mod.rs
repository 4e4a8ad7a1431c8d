//! Finds the settings that hold for a run.

mod base;
mod files;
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

pub struct Loaded {
    pub settings: Settings,
    pub scope: Scope,
    pub notices: Vec<String>,
}

/// What is known about the repository under review.
#[derive(Default)]
pub struct Place<'a> {
    pub repo: Option<&'a Repo>,
    /// Its `owner/name`, where that is not to be taken from `origin`.
    pub name: Option<String>,
    /// Where to read settings that the change could have edited.
    pub base: Option<Base<'a>>,
}

impl Args {
    pub async fn load(&self, place: &Place<'_>) -> Result<Loaded> {
        self.load_for(self.repo_path.clone().map(Scope::Repo), place)
            .await
    }

    pub async fn load_for(&self, wanted: Option<Scope>, place: &Place<'_>) -> Result<Loaded> {
        let root = place.repo.and_then(Repo::work_tree);
        let (mut found, mut notices) = (vec![], vec![]);
        let default = [root.unwrap_or(Path::new("")).join(DEFAULT_FILE)];
        let is_default = self.paths.is_empty();
        for path in if is_default {
            default.as_slice()
        } else {
            &self.paths
        } {
            let from_base = match &place.base {
                Some(base) => base.files(path, place, is_default, &mut notices).await?,
                None => None,
            };
            match from_base {
                Some(files) => found.extend(files),
                None if is_default && path.symlink_metadata().is_err() => {}
                None => found.extend(files::on_disk(path)?),
            }
        }
        if found.is_empty() {
            ensure!(
                is_default,
                "there is no .toml or .json file among the settings that were named"
            );
            // There is a notice if this very change adds the file under its right name.
            if notices.is_empty()
                && let Some(name) = place
                    .names_at_root()
                    .await?
                    .iter()
                    .find(|name| is_near_miss(name))
            {
                bail!(
                    "the settings are read from `{DEFAULT_FILE}`, not `{name}`; rename it, or name it with `--settings`"
                );
            }
            let scope = match wanted {
                Some(scope) => scope,
                None => own_repo_path(place).await?.into(),
            };
            return Ok(Loaded {
                notices,
                ..Loaded::from_catalogue(scope, |entry| entry.starter)?
            });
        }
        let settings = parse(&found)?;
        let scope = match wanted {
            Some(scope) => scope,
            None => scope::infer(&settings, place).await?,
        };
        let has_repositories = settings
            .iter()
            .any(|setting| matches!(setting.scope, Scope::Repo(_)));
        if has_repositories && matches!(scope, Scope::Repo(_)) && settings.get(&scope).is_none() {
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
}

impl Place<'_> {
    async fn names_at_root(&self) -> Result<Vec<String>> {
        if let Some((snapshot, tip)) = self
            .base
            .as_ref()
            .and_then(|base| base.change.snapshot.as_ref().zip(base.branch_tip))
        {
            return Ok(
                if let Object::Folder(names) = snapshot.read_at(tip, "").await? {
                    names
                } else {
                    vec![]
                },
            );
        }
        let entries = std::fs::read_dir(
            self.repo
                .and_then(Repo::work_tree)
                .unwrap_or(Path::new(".")),
        );
        Ok(entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect())
    }
}

/// A file that was meant as the settings. The starter criteria must not quietly take its place.
/// `aicr.json` is not among them, since it is a likely name for a report.
fn is_near_miss(name: &str) -> bool {
    [
        DEFAULT_FILE,
        ".aicr.toml",
        "aicr.toml.txt",
        ".aicr.json",
        ".aicr.yaml",
        ".aicr.yml",
        "aicr.yaml",
        "aicr.yml",
    ]
    .iter()
    .any(|known| known.eq_ignore_ascii_case(name))
}

impl Loaded {
    pub fn from_catalogue(scope: Scope, is_wanted: fn(&&Entry) -> bool) -> Result<Self> {
        let setting =
            aicr_catalogue::setting(&scope, aicr_catalogue::entries().iter().filter(is_wanted))?;
        Ok(Self {
            settings: Settings::new([setting])?,
            scope,
            notices: vec![],
        })
    }

    /// The settings to review by. There is no review without a criterion.
    pub fn effective(&self) -> Result<Effective> {
        let effective = resolve(&self.settings, &self.scope);
        let advice = match effective.criteria.is_empty() {
            true => "add one, or name another scope with `--repo-path`",
            false => "a criterion is off unless it says `enabled = true`",
        };
        ensure!(
            effective.enabled_criteria().next().is_some(),
            "{} has no enabled criterion; {advice}",
            self.scope
        );
        Ok(effective)
    }
}
