//! What is reviewed, and how its files are shown to the model and to people.

pub(crate) mod document;
pub(crate) mod documents;
pub(crate) mod excerpt;
pub(crate) mod intent;
pub(crate) mod sketch;

use std::collections::HashMap;

use aicr_diff::FileChange;
use aicr_git::{Commit, GitError, Repo, Snapshot};
use aicr_insights::Example;

use crate::change::intent::Intent;

const LOCK_FILES: &[&str] = &[
    "Cargo.lock",
    "Gemfile.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "composer.lock",
    "flake.lock",
    "go.sum",
    "gradle.lockfile",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "uv.lock",
    "yarn.lock",
];
const MINIFIED: &[&str] = &[".min.js", ".min.mjs", ".min.css", ".js.map", ".css.map"];

#[derive(Debug, Default)]
pub struct Change {
    pub files: Vec<FileChange>,
    /// Without it the model has the diff alone.
    pub snapshot: Option<Snapshot>,
    pub title: String,
    pub description: String,
    /// The name of the branch that holds it, if that is known.
    pub branch: Option<String>,
    /// The labels that the repository has.
    pub labels: Vec<String>,
    /// Shown beside the results.
    pub notices: Vec<String>,
    /// The attribute by which the base marks a path as not written by hand.
    marked: HashMap<String, String>,
    pub(crate) intent: Intent,
}

impl Change {
    pub async fn of_snapshot(snapshot: Snapshot) -> Result<Self, GitError> {
        Self::new(snapshot.changed_files().await?, Some(snapshot)).await
    }

    /// What a commit brought to its branch, described by its message.
    pub async fn of_commit(repo: &Repo, commit: &Commit) -> Result<Self, GitError> {
        let snapshot = Snapshot::of_commit(repo, commit).await?;
        let change = Self::of_snapshot(snapshot).await?;
        Ok(Self {
            title: commit.subject.clone(),
            description: commit.body.clone(),
            ..change
        })
    }

    /// That of an example which gives its files `before` and `after`.
    pub async fn of_example(example: &Example) -> Result<Self, GitError> {
        let mut before = example.unchanged.clone();
        before.extend(example.before.clone());
        let mut after = example.unchanged.clone();
        after.extend(example.after.clone());
        Self::of_snapshot(Snapshot::of_files(&before, &after).await?).await
    }

    pub async fn new(files: Vec<FileChange>, snapshot: Option<Snapshot>) -> Result<Self, GitError> {
        let mut paths = vec![];
        let mut notices = vec![];
        for file in &files {
            paths.extend(file.old_path());
            paths.push(&file.path);
            if name_of(&file.path) == ".gitattributes" {
                notices.push(format!(
                    "This change edits `{}`; the base's attributes decided what was read.",
                    file.path
                ));
            }
        }
        paths.dedup();

        let mut marked = HashMap::new();
        let mut intent = Intent::default();
        if let Some(snapshot) = &snapshot {
            marked = snapshot.marked_by_base(&paths).await?;
            intent = Intent::read(snapshot).await?;
            for folder in snapshot.nested_repositories() {
                notices.push(format!(
                    "`{folder}` is a git repository of its own, so its files were not reviewed."
                ));
            }
        }
        Ok(Self {
            files,
            snapshot,
            marked,
            intent,
            notices,
            ..Self::default()
        })
    }

    /// Why policy keeps `path` from the model, if it does.
    pub(crate) fn left_out(&self, path: &str) -> Option<String> {
        if let Some(attribute) = self.marked.get(path) {
            Some(format!("marked `{attribute}` in the base"))
        } else if LOCK_FILES.contains(&name_of(path)) {
            Some("lock file".to_owned())
        } else if MINIFIED.iter().any(|ending| path.ends_with(ending)) {
            Some("minified".to_owned())
        } else {
            None
        }
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
