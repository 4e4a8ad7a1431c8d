//! The two trees of a change. Uncommitted work becomes a tree in a stand-in, and the repository is
//! never written to.

use std::collections::BTreeMap;

use aicr_results::CommitSha;
use tokio::sync::OnceCell;

use crate::{Commit, GitError, Repo, listing::ChangedBlob, partial::Depth, stand_in::StandIn};

/// Each file's text by its path.
type Files = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Snapshot {
    pub(crate) stand_in: StandIn,
    /// A commit, or a tree.
    pub(crate) base: String,
    /// A commit, or a tree.
    pub(crate) head: String,
    pub(crate) head_commit: Option<CommitSha>,
    /// The last commit of the change, even if uncommitted work follows it.
    pub(crate) tip: Option<String>,
    /// Set once the base has been read into an index, to the attribute files that may be missing.
    pub(crate) base_index: OnceCell<Vec<ChangedBlob>>,
    /// Set once a partial clone has what blame needs.
    pub(crate) blamed_blobs: OnceCell<()>,
    nested_repositories: Vec<String>,
}

impl Snapshot {
    /// What `head` changes since its merge base with `base`.
    pub async fn of_commits(
        repo: &Repo,
        base: &CommitSha,
        head: &CommitSha,
    ) -> Result<Self, GitError> {
        let merge_base = repo.merge_base(base, head).await?;
        Self::from_merge_base(repo, &merge_base, head).await
    }

    /// The same, for revisions as a user types them.
    pub async fn of_revisions(repo: &Repo, base: &str, head: &str) -> Result<Self, GitError> {
        match repo.fork(base, head).await? {
            Some(fork) => Self::from_merge_base(repo, &fork.merge_base, &fork.head).await,
            // Asking step by step tells what is wrong.
            None => {
                Self::of_commits(repo, &repo.resolve(base).await?, &repo.resolve(head).await?).await
            }
        }
    }

    /// What one commit changes since its first parent.
    pub async fn of_commit(repo: &Repo, commit: &Commit) -> Result<Self, GitError> {
        Self::from_merge_base(repo, &commit.first_parent, &commit.sha).await
    }

    async fn from_merge_base(
        repo: &Repo,
        base: &CommitSha,
        head: &CommitSha,
    ) -> Result<Self, GitError> {
        let stand_in = StandIn::new(repo).await?;
        stand_in
            .fetch_trees(&[base.as_str(), head.as_str()], Depth::Tips)
            .await?;
        let mut snapshot = Self::new(stand_in, base.to_string(), head.to_string());
        snapshot.head_commit = Some(head.clone());
        snapshot.tip = Some(head.to_string());
        Ok(snapshot)
    }

    /// The work tree, new files included, against `HEAD`'s merge base with `base` or the default
    /// branch.
    pub async fn of_work_tree(repo: &Repo, base: Option<CommitSha>) -> Result<Self, GitError> {
        let base = match base {
            None if repo.find("HEAD").await?.is_some() => Some(repo.default_branch().await?),
            base => base,
        };
        let mut snapshot = Self::before_uncommitted(repo, base).await?;
        let stand_in = &snapshot.stand_in;
        stand_in.fetch_rules().await?;
        snapshot.nested_repositories = stand_in.stage_everything().await?;
        snapshot.head = stand_in.staged_tree().await?;
        Ok(snapshot)
    }

    /// The index against `HEAD`, or against its merge base with `base`.
    pub async fn of_index(repo: &Repo, base: Option<CommitSha>) -> Result<Self, GitError> {
        let mut snapshot = Self::before_uncommitted(repo, base).await?;
        snapshot.head = snapshot.stand_in.staged_tree().await?;
        Ok(snapshot)
    }

    /// A change between two sets of files, in a repository of its own.
    pub async fn of_files(before: &Files, after: &Files) -> Result<Self, GitError> {
        let stand_in = StandIn::empty().await?;
        let base = write_tree(&stand_in, "before", before).await?;
        let head = write_tree(&stand_in, "after", after).await?;
        Ok(Self::new(stand_in, base, head))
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

    /// New folders in the work tree that are repositories of their own, and so no part of this one.
    pub fn nested_repositories(&self) -> &[String] {
        &self.nested_repositories
    }

    pub(crate) fn new(stand_in: StandIn, base: String, head: String) -> Self {
        Self {
            stand_in,
            base,
            head,
            head_commit: None,
            tip: None,
            base_index: OnceCell::new(),
            blamed_blobs: OnceCell::new(),
            nested_repositories: vec![],
        }
    }

    /// An empty change at the base of uncommitted work, with a copy of the index.
    async fn before_uncommitted(repo: &Repo, base: Option<CommitSha>) -> Result<Self, GitError> {
        if repo.work_tree().is_none() {
            return Err(GitError::Bare);
        }
        let tip = repo.find("HEAD").await?;
        let base = match (&tip, base) {
            (Some(head), Some(base)) => repo.merge_base(&base, head).await?.to_string(),
            (Some(head), None) => head.to_string(),
            (None, _) => repo.hash.empty_tree().to_owned(),
        };
        let stand_in = StandIn::new(repo).await?;
        stand_in.fetch_trees(&[&base], Depth::Tips).await?;
        stand_in.copy_index()?;
        let mut snapshot = Self::new(stand_in, base.clone(), base);
        snapshot.tip = tip.map(|tip| tip.to_string());
        Ok(snapshot)
    }
}

async fn write_tree(stand_in: &StandIn, index: &str, files: &Files) -> Result<String, GitError> {
    for (path, text) in files {
        let store = stand_in.git(["hash-object", "-w", "--stdin"]);
        let blob = store.input(text.as_str()).text().await?;
        let add = [
            "update-index",
            "--add",
            "--cacheinfo",
            "100644",
            &blob,
            path,
        ];
        stand_in.git_on(index, add).bytes().await?;
    }
    stand_in.git_on(index, ["write-tree"]).text().await
}
