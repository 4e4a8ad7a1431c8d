//! A repository and its commits.

use std::path::{Path, PathBuf};

use aicr_results::CommitSha;

use crate::{GitError, command::Git};

#[derive(Debug, Clone)]
pub struct Repo {
    pub(crate) git_dir: PathBuf,
    pub(crate) objects: PathBuf,
    pub(crate) index: PathBuf,
    pub(crate) shallow_file: PathBuf,
    pub(crate) work_tree: Option<PathBuf>,
}

/// A commit and what it was merged onto.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub sha: CommitSha,
    pub first_parent: CommitSha,
    pub subject: String,
    pub body: String,
}

impl Repo {
    /// The repository that holds `folder`.
    pub async fn discover(folder: &Path) -> Result<Self, GitError> {
        let query = "rev-parse --path-format=absolute --git-dir --git-path objects --git-path index --git-path shallow \
                     --is-inside-work-tree --show-cdup";
        let output = match Git::new(folder, query.split_whitespace()).text().await {
            Err(GitError::Failed { message, .. }) => return Err(GitError::NoRepository(message)),
            output => output?,
        };
        let mut lines = output.lines();
        let mut next = || lines.next().unwrap_or_default();
        let [git_dir, objects, index, shallow_file] =
            [next(), next(), next(), next()].map(PathBuf::from);
        if !git_dir.is_absolute() {
            // Older versions echo the option that they do not know.
            return Err(crate::version()
                .await
                .err()
                .unwrap_or(GitError::NoRepository(output)));
        }
        let work_tree = (next() == "true")
            .then(|| folder.join(next()).canonicalize())
            .transpose()?;
        Ok(Self {
            git_dir,
            objects,
            index,
            shallow_file,
            work_tree,
        })
    }

    /// The bare repository in `folder`, which is made if need be.
    pub async fn init_bare(folder: &Path) -> Result<Self, GitError> {
        let git_dir = std::path::absolute(folder)?;
        let [objects, index, shallow_file] =
            ["objects", "index", "shallow"].map(|name| git_dir.join(name));
        let repo = Self {
            git_dir,
            objects,
            index,
            shallow_file,
            work_tree: None,
        };
        if !repo.objects.exists() {
            std::fs::create_dir_all(folder)?;
            repo.git(["init", "--quiet", "--bare", "--template="])
                .bytes()
                .await?;
        }
        Ok(repo)
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    pub(crate) fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        Git::new(self.work_tree.as_ref().unwrap_or(&self.git_dir), args)
            .env("GIT_DIR", &self.git_dir)
    }

    pub async fn resolve(&self, revision: &str) -> Result<CommitSha, GitError> {
        self.find(revision)
            .await?
            .ok_or_else(|| match self.shallow_file.exists() {
                true => GitError::Shallow(format!("`{revision}`")),
                false => GitError::UnknownRevision(revision.to_owned()),
            })
    }

    /// The commit that `revision` names, if any.
    pub async fn find(&self, revision: &str) -> Result<Option<CommitSha>, GitError> {
        let commit = format!("{revision}^{{commit}}");
        Ok(self
            .git([
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &commit,
            ])
            .text()
            .await?
            .parse()
            .ok())
    }

    pub async fn default_branch(&self) -> Result<CommitSha, GitError> {
        let names = ["main", "master", "trunk"];
        let remote = ["HEAD"]
            .iter()
            .chain(&names)
            .map(|name| format!("refs/remotes/origin/{name}"));
        for branch in remote.chain(names.iter().map(|name| format!("refs/heads/{name}"))) {
            if let Some(commit) = self.find(&branch).await? {
                return Ok(commit);
            }
        }
        Err(GitError::NoDefaultBranch)
    }

    pub async fn merge_base(
        &self,
        base: &CommitSha,
        head: &CommitSha,
    ) -> Result<CommitSha, GitError> {
        let found = self
            .git(["merge-base", base.as_str(), head.as_str()])
            .text()
            .await?;
        found.parse().map_err(|_| match self.shallow_file.exists() {
            true => GitError::Shallow("the merge base".to_owned()),
            false => GitError::Unrelated,
        })
    }

    /// The last `most` commits of `tip`'s first-parent line that have a parent here, newest first.
    pub async fn recent_commits(
        &self,
        tip: &CommitSha,
        most: usize,
    ) -> Result<Vec<Commit>, GitError> {
        let options = [
            "rev-list",
            "--first-parent",
            "--no-commit-header",
            "--format=%H%n%P%n%s%n%b%x00",
        ];
        let log = self
            .git(options)
            .args([&format!("--max-count={most}"), tip.as_str(), "--"])
            .text()
            .await?;
        let commit = |record: &str| {
            let mut fields = record.trim_start().splitn(4, '\n');
            let (sha, parents) = (fields.next()?.parse().ok()?, fields.next()?);
            let (subject, body) = (fields.next()?.to_owned(), fields.next()?.trim().to_owned());
            Some(Commit {
                sha,
                first_parent: parents.split(' ').next()?.parse().ok()?,
                subject,
                body,
            })
        };
        Ok(log.split('\0').filter_map(commit).collect())
    }

    /// The `owner/name` that the remote `origin` ends in.
    pub async fn origin_path(&self) -> Result<Option<String>, GitError> {
        let url = self
            .git(["config", "--get", "remote.origin.url"])
            .text()
            .await?;
        let path = match url.split_once("://") {
            Some((scheme, rest)) => rest.split_once('/').filter(|_| scheme != "file"),
            None => url.split_once(':'),
        };
        Ok(path.map(|(_, path)| {
            path.trim_matches('/')
                .trim_end_matches(".git")
                .trim_start_matches("git/")
                .to_owned()
        }))
    }
}
