//! A temporary repository that borrows the objects of a real one.
//!
//! Git runs here whenever it can. It then sees none of the user's references, index or
//! configuration, so it can neither change them nor be changed by them, and all that it writes or
//! fetches is thrown away afterwards.

use std::path::PathBuf;
use std::{fmt, fs};

use tempfile::TempDir;

use crate::config::{self, Setting};
use crate::{GitError, Repo, command::Git};

pub(crate) struct StandIn {
    pub repo: Repo,
    /// The configuration of the real repository.
    pub settings: Vec<Setting>,
    /// Held while objects are fetched, so that none is fetched twice.
    pub fetching: tokio::sync::Mutex<()>,
    folder: TempDir,
}

impl StandIn {
    pub async fn new(repo: &Repo) -> Result<Self, GitError> {
        // In a repository of our own, nothing that matters here is ever set.
        let settings = if repo.is_ours {
            vec![]
        } else {
            config::read(repo.git(config::LIST)).await?
        };
        Self::in_folder(repo, settings, temporary_folder()?)
    }

    /// One that stands in for an empty repository.
    pub async fn empty() -> Result<Self, GitError> {
        let folder = temporary_folder()?;
        let repo = Repo::bare(&folder.path().join("empty.git"), crate::repo::Hash::Sha1)?;
        repo.create().await?;
        Self::in_folder(&repo, vec![], folder)
    }

    fn in_folder(repo: &Repo, settings: Vec<Setting>, folder: TempDir) -> Result<Self, GitError> {
        let stand_in = Self {
            repo: repo.clone(),
            settings,
            fetching: tokio::sync::Mutex::default(),
            folder,
        };
        for folder in ["work-tree", "git/refs", "git/objects/info"] {
            fs::create_dir_all(stand_in.path(folder))?;
        }
        let config = format!(
            "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {}\n",
            repo.hash.name()
        );
        fs::write(stand_in.path("git/config"), config)?;
        fs::write(stand_in.path("git/HEAD"), "ref: refs/heads/none\n")?;
        fs::write(
            stand_in.path("git/objects/info/alternates"),
            repo.objects.as_os_str().as_encoded_bytes(),
        )?;
        if repo.shallow_file.exists() {
            fs::copy(&repo.shallow_file, stand_in.path("git/shallow"))?;
        }
        Ok(stand_in)
    }

    /// A place in the temporary folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Git with no configuration and an empty work tree, where it finds no attributes.
    pub fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let work_tree = self.path("work-tree");
        Git::new(&work_tree, args)
            .in_our_repository(&self.path("git"))
            .without_inherited_settings()
            .offline()
            .env("GIT_WORK_TREE", &work_tree)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .marking_failure(self.repo.failure_mark.clone())
    }

    /// The same, with an index of this name.
    pub fn git_on<'a>(&self, index: &str, args: impl IntoIterator<Item = &'a str>) -> Git {
        self.git(args).env("GIT_INDEX_FILE", self.path(index))
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StandIn").field(&self.repo).finish()
    }
}

fn temporary_folder() -> std::io::Result<TempDir> {
    let parent = std::path::absolute(std::env::temp_dir())?;
    tempfile::Builder::new().prefix("aicr-").tempdir_in(parent)
}
