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
    pub(crate) hash: Hash,
    /// For a mirror, the file that a failed read leaves.
    pub(crate) failure_mark: Option<PathBuf>,
    /// Whether we made it, and may change it.
    pub(crate) is_ours: bool,
}

/// How a repository names its objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hash {
    Sha1,
    Sha256,
}

impl Hash {
    /// The hash that gave this full `id`.
    pub fn of(id: &str) -> Self {
        if id.len() == 64 {
            Self::Sha256
        } else {
            Self::Sha1
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
        }
    }

    /// Git knows this tree without storing it.
    pub fn empty_tree(self) -> &'static str {
        match self {
            Self::Sha1 => "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
            Self::Sha256 => "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
        }
    }
}

/// A commit and what it was merged onto.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub sha: CommitSha,
    pub first_parent: CommitSha,
    /// When it was committed, in Unix seconds.
    pub time: i64,
    pub subject: String,
    pub body: String,
}

/// A commit, and where its line of history leaves another's.
pub(crate) struct Fork {
    pub head: CommitSha,
    pub base: CommitSha,
    pub merge_base: CommitSha,
}

impl Repo {
    /// The repository that holds `folder`.
    pub async fn discover(folder: &Path) -> Result<Self, GitError> {
        let query = "rev-parse --path-format=absolute --git-dir --git-path objects \
            --git-path index --git-path shallow --show-object-format --is-inside-work-tree \
            --show-cdup";
        let output = match Git::new(folder, query.split(' ')).text().await {
            Err(GitError::Failed { message, .. }) => return Err(GitError::NoRepository(message)),
            output => output?,
        };
        let mut lines = output.lines();
        let mut next = || lines.next().unwrap_or_default();
        let git_dir = PathBuf::from(next());
        if !git_dir.is_absolute() {
            // Older versions echo the option that they do not know.
            crate::version().await?;
            return Err(GitError::NoRepository(output));
        }
        let objects = PathBuf::from(next());
        let index = PathBuf::from(next());
        let shallow_file = PathBuf::from(next());
        let hash = match next() {
            "sha256" => Hash::Sha256,
            _ => Hash::Sha1,
        };
        let work_tree = match next() {
            "true" => Some(folder.join(next()).canonicalize()?),
            _ => None,
        };
        Ok(Self {
            git_dir,
            objects,
            index,
            shallow_file,
            work_tree,
            hash,
            failure_mark: None,
            is_ours: false,
        })
    }

    /// A bare repository of our own in `folder`, which need not exist yet.
    pub(crate) fn bare(folder: &Path, hash: Hash) -> Result<Self, GitError> {
        let git_dir = std::path::absolute(folder)?;
        Ok(Self {
            objects: git_dir.join("objects"),
            index: git_dir.join("index"),
            shallow_file: git_dir.join("shallow"),
            git_dir,
            work_tree: None,
            hash,
            failure_mark: None,
            is_ours: true,
        })
    }

    pub(crate) async fn create(&self) -> Result<(), GitError> {
        std::fs::create_dir_all(&self.git_dir)?;
        let init = self.git([
            "init",
            "--quiet",
            "--bare",
            "--template=",
            "--object-format",
        ]);
        init.args([self.hash.name()]).bytes().await.map(drop)
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    /// Its `.git` folder. A linked work tree has one of its own.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The name of the branch that is checked out, such as `main`. `None` if `HEAD` is detached.
    pub async fn current_branch(&self) -> Result<Option<String>, GitError> {
        let head = self.git(["symbolic-ref", "--quiet", "HEAD"]).text().await?;
        Ok(head.strip_prefix("refs/heads/").map(str::to_owned))
    }

    /// Where git commands run.
    pub(crate) fn folder(&self) -> &Path {
        self.work_tree().unwrap_or(&self.git_dir)
    }

    pub(crate) fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let git = Git::new(self.folder(), args).offline();
        if self.is_ours {
            git.in_our_repository(&self.git_dir)
        } else {
            git.env("GIT_DIR", &self.git_dir)
        }
    }

    pub async fn resolve(&self, revision: &str) -> Result<CommitSha, GitError> {
        match self.find(revision).await? {
            Some(commit) => Ok(commit),
            None if self.shallow_file.exists() => Err(GitError::Shallow(format!("`{revision}`"))),
            None => Err(GitError::UnknownRevision(revision.to_owned())),
        }
    }

    /// The commit that `revision` names, if any.
    pub async fn find(&self, revision: &str) -> Result<Option<CommitSha>, GitError> {
        let commit = format!("{revision}^{{commit}}");
        let query = self.git([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ]);
        let ended = query.run(usize::MAX).await?;
        match ended.code {
            // With 1, a partial clone also complains that it was not allowed to fetch.
            Some(0 | 1) => Ok(String::from_utf8_lossy(&ended.output).trim().parse().ok()),
            _ => Err(ended.into_error()),
        }
    }

    pub async fn default_branch(&self) -> Result<CommitSha, GitError> {
        let candidates = [
            "refs/remotes/origin/HEAD",
            "refs/remotes/origin/main",
            "refs/remotes/origin/master",
            "refs/remotes/origin/trunk",
            "refs/heads/main",
            "refs/heads/master",
            "refs/heads/trunk",
        ];
        for branch in candidates {
            if let Some(commit) = self.find(branch).await? {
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
        match found.parse() {
            Ok(commit) => Ok(commit),
            Err(_) if self.shallow_file.exists() => {
                Err(GitError::Shallow("the merge base".to_owned()))
            }
            Err(_) => Err(GitError::Unrelated),
        }
    }

    /// Resolves both revisions and finds their merge base, in one run of git. `None` unless all of
    /// that succeeds.
    pub(crate) async fn fork(&self, base: &str, head: &str) -> Result<Option<Fork>, GitError> {
        let range = format!("{base}^{{commit}}...{head}^{{commit}}");
        let query = self.git(["rev-parse", "--revs-only", "--end-of-options", &range, "--"]);
        let output = query.run(usize::MAX).await?.output;
        let output = String::from_utf8_lossy(&output);
        let commits: Vec<CommitSha> = output
            .lines()
            .filter_map(|line| line.trim_start_matches('^').parse().ok())
            .collect();
        Ok(match <[CommitSha; 3]>::try_from(commits) {
            Ok([head, base, merge_base]) => Some(Fork {
                head,
                base,
                merge_base,
            }),
            Err(_) => None,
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
            "--format=%H%n%P%n%ct%n%s%n%b%x00",
        ];
        let log = self
            .git(options)
            .args([&format!("--max-count={most}"), tip.as_str(), "--"])
            .text()
            .await?;
        Ok(log.split('\0').filter_map(parse_commit).collect())
    }

    /// The same, as far back as `time`, in Unix seconds.
    pub async fn commits_since(&self, tip: &CommitSha, time: i64) -> Result<Vec<Commit>, GitError> {
        // Git's own limit stops at the first old date, which may be one commit's wrong clock.
        const LOOK_AHEAD: usize = 100;
        let mut commits: Vec<Commit> = vec![];
        loop {
            let next = commits.last().map_or(tip, |commit| &commit.first_parent);
            let ahead = self.recent_commits(next, LOOK_AHEAD).await?;
            match ahead.iter().rposition(|commit| commit.time >= time) {
                Some(last) => commits.extend(ahead.into_iter().take(last + 1)),
                None => return Ok(commits),
            }
        }
    }

    /// When it was committed, in Unix seconds.
    pub async fn time_of(&self, commit: &CommitSha) -> Result<i64, GitError> {
        let show = self.git([
            "rev-list",
            "--no-walk",
            "--no-commit-header",
            "--format=%ct",
        ]);
        let time = show.args([commit.as_str(), "--"]).text().await?;
        time.parse()
            .map_err(|_| GitError::UnknownRevision(commit.to_string()))
    }

    /// Whether it lacks the start of its history.
    pub fn is_shallow(&self) -> bool {
        self.shallow_file.exists()
    }

    /// The paths of the files in the index.
    pub async fn tracked_files(&self) -> Result<Vec<String>, GitError> {
        let paths = self.git(["ls-files", "-z"]).bytes().await?;
        let paths = String::from_utf8_lossy(&paths);
        Ok(paths.split_terminator('\0').map(str::to_owned).collect())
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

/// Reads the id, the parents, the time and the subject, each on a line, and then the body.
fn parse_commit(record: &str) -> Option<Commit> {
    let mut fields = record.trim_start().splitn(5, '\n');
    Some(Commit {
        sha: fields.next()?.parse().ok()?,
        first_parent: fields.next()?.split(' ').next()?.parse().ok()?,
        time: fields.next()?.parse().ok()?,
        subject: fields.next()?.to_owned(),
        body: fields.next()?.trim().to_owned(),
    })
}
