//! The two trees of a change. Uncommitted work becomes a tree in a scratch folder, and the
//! repository is never written to.

use std::{fs, path::PathBuf};

use aicr_results::CommitSha;
use tempfile::TempDir;

use crate::{GitError, Repo, command::Git};

type Files = std::collections::BTreeMap<String, String>;

#[derive(Debug)]
pub struct Snapshot {
    pub(crate) repo: Repo,
    scratch: TempDir,
    /// A commit, or the empty tree.
    pub(crate) base: String,
    /// A commit, or a tree.
    pub(crate) head: String,
    pub(crate) head_commit: Option<CommitSha>,
}

impl Snapshot {
    /// What `head` changes since its merge base with `base`.
    pub async fn of_commits(
        repo: &Repo,
        base: &CommitSha,
        head: &CommitSha,
    ) -> Result<Self, GitError> {
        let base = repo.merge_base(base, head).await?.to_string();
        Ok(Self {
            base,
            head: head.to_string(),
            head_commit: Some(head.clone()),
            ..Self::empty(repo)?
        })
    }

    /// The work tree, new files included, against `HEAD`'s merge base with `base` or the default branch.
    pub async fn of_work_tree(repo: &Repo, base: Option<CommitSha>) -> Result<Self, GitError> {
        let base = match base {
            None if repo.find("HEAD").await?.is_some() => Some(repo.default_branch().await?),
            base => base,
        };
        let snapshot = Self::uncommitted(repo, base).await?;
        snapshot.staging(["add", "--all"]).bytes().await?;
        snapshot.with_staged_head().await
    }

    /// The index against `HEAD`, or against its merge base with `base`.
    pub async fn of_index(repo: &Repo, base: Option<CommitSha>) -> Result<Self, GitError> {
        Self::uncommitted(repo, base)
            .await?
            .with_staged_head()
            .await
    }

    /// The trees before and after `patch`, if `HEAD` is one of them.
    pub async fn of_patch(repo: &Repo, patch: &[u8]) -> Result<Option<Self>, GitError> {
        let Some(commit) = repo.find("HEAD").await? else {
            return Ok(None);
        };
        let snapshot = Self {
            base: commit.to_string(),
            ..Self::empty(repo)?
        };
        snapshot.borrow_objects()?;
        snapshot
            .staging(["read-tree", commit.as_str()])
            .bytes()
            .await?;
        let apply = || {
            snapshot
                .staging(["apply", "--cached", "--whitespace=nowarn"])
                .input(patch)
        };
        if apply().bytes().await.is_ok() {
            return snapshot.with_staged_head().await.map(Some);
        }
        if apply().args(["--reverse"]).bytes().await.is_err() {
            return Ok(None);
        }
        let reversed = snapshot.with_staged_head().await?;
        Ok(Some(Self {
            base: reversed.head.clone(),
            head: commit.to_string(),
            ..reversed
        }))
    }

    /// A change between two sets of files, each a path and its text, in a repository of its own.
    pub async fn of_files(before: &Files, after: &Files) -> Result<Self, GitError> {
        let scratch = Self::scratch_folder()?;
        let mut snapshot = Self::in_folder(
            &Repo::init_bare(&scratch.path().join("repo")).await?,
            scratch,
        );
        snapshot.borrow_objects()?;
        for files in [before, after] {
            for (path, text) in files {
                let blob = snapshot
                    .staging(["hash-object", "-w", "--stdin"])
                    .input(text.as_str())
                    .text()
                    .await?;
                snapshot
                    .staging([
                        "update-index",
                        "--add",
                        "--cacheinfo",
                        "100644",
                        &blob,
                        path,
                    ])
                    .bytes()
                    .await?;
            }
            snapshot = Self {
                base: snapshot.head.clone(),
                ..snapshot
            }
            .with_staged_head()
            .await?;
            snapshot.staging(["read-tree", "--empty"]).bytes().await?;
        }
        Ok(snapshot)
    }

    /// `None` for a change that is not a commit.
    pub fn head_commit(&self) -> Option<&CommitSha> {
        self.head_commit.as_ref()
    }

    /// The id of the commit or tree after the change.
    pub fn head_id(&self) -> &str {
        &self.head
    }

    /// The id of the commit or tree before the change.
    pub fn base_id(&self) -> &str {
        &self.base
    }

    fn empty(repo: &Repo) -> Result<Self, GitError> {
        Ok(Self::in_folder(repo, Self::scratch_folder()?))
    }

    fn scratch_folder() -> std::io::Result<TempDir> {
        let scratch = tempfile::Builder::new().prefix("aicr-").tempdir()?;
        fs::create_dir(scratch.path().join("empty")).map(|()| scratch)
    }

    fn in_folder(repo: &Repo, scratch: TempDir) -> Self {
        Self {
            repo: repo.clone(),
            scratch,
            base: String::new(),
            head: String::new(),
            head_commit: None,
        }
    }

    async fn uncommitted(repo: &Repo, base: Option<CommitSha>) -> Result<Self, GitError> {
        repo.work_tree().ok_or(GitError::Bare)?;
        let base = match (repo.find("HEAD").await?, base) {
            (Some(head), Some(base)) => repo.merge_base(&base, &head).await?.to_string(),
            (Some(head), None) => head.to_string(),
            (None, _) => {
                repo.git(["hash-object", "-t", "tree", "--stdin"])
                    .text()
                    .await?
            }
        };
        let snapshot = Self {
            base,
            ..Self::empty(repo)?
        };
        snapshot.borrow_objects()?;
        if repo.index.exists() {
            // Git rechecks files as new as the index, so a copy with a later time would hide an edit.
            let modified = fs::metadata(&repo.index)?.modified()?;
            fs::copy(&repo.index, snapshot.scratch("staged"))?;
            fs::File::options()
                .write(true)
                .open(snapshot.scratch("staged"))?
                .set_modified(modified)?;
        }
        Ok(snapshot)
    }

    fn borrow_objects(&self) -> std::io::Result<()> {
        fs::create_dir_all(self.scratch("objects/info"))?;
        fs::write(
            self.scratch("objects/info/alternates"),
            self.repo.objects.as_os_str().as_encoded_bytes(),
        )
    }

    fn staging<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let git = self
            .repo
            .git(args)
            .env("GIT_INDEX_FILE", self.scratch("staged"));
        git.env("GIT_OBJECT_DIRECTORY", self.scratch("objects"))
    }

    async fn with_staged_head(self) -> Result<Self, GitError> {
        Ok(Self {
            head: self.staging(["write-tree"]).text().await?,
            ..self
        })
    }

    pub(crate) fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Git with an empty work tree and index, where it finds no attributes and no mailmap.
    pub(crate) fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let (empty, objects) = (self.scratch("empty"), self.scratch("objects"));
        let git = Git::new(&empty, args)
            .env("GIT_DIR", &self.repo.git_dir)
            .env("GIT_WORK_TREE", &empty);
        let git = git.env("GIT_INDEX_FILE", self.scratch("no-index"));
        if objects.exists() {
            git.env("GIT_OBJECT_DIRECTORY", objects)
        } else {
            git
        }
    }
}
