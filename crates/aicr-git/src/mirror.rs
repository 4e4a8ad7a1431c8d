//! A local copy of a remote repository. It is only a cache: it can be deleted at any time, and one
//! that is damaged is fetched anew.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use aicr_results::CommitSha;

use crate::{GitError, Repo, Source, repo::Hash};

const LOCK_FILE: &str = "aicr.lock";
/// Left by a review that could not read something, so that the next one checks the mirror.
const FAILURE_MARK: &str = "aicr.failed";
const NO_SUCH_REF: &str = "couldn't find remote ref";

pub struct Mirror {
    folder: PathBuf,
    borrowed_objects: Option<PathBuf>,
}

/// A ref or commit of the remote, and the ref that keeps it here.
struct Wanted {
    remote: String,
    local: String,
}

#[derive(PartialEq, Eq)]
enum Update {
    Done,
    /// There is no mirror yet, or it is damaged.
    MustStartAnew,
}

impl Mirror {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            borrowed_objects: None,
        }
    }

    /// A short-lived mirror that fetches only what `checkout` lacks; `None` if that has gaps
    /// itself.
    pub fn beside(checkout: &Repo, folder: impl Into<PathBuf>) -> Option<Self> {
        let mut packs = fs::read_dir(checkout.objects.join("pack")).ok()?.flatten();
        let is_partial = packs.any(|file| file.path().extension() == Some("promisor".as_ref()));
        if is_partial || checkout.shallow_file.exists() {
            return None;
        }
        Some(Self {
            folder: folder.into(),
            borrowed_objects: Some(checkout.objects.clone()),
        })
    }

    /// Fetches `branch` (a full ref, or `HEAD`) and a pull request's head, and gives the branch's
    /// tip.
    pub async fn fetch(
        &self,
        source: &Source<'_>,
        branch: &str,
        pull: Option<(u64, &CommitSha)>,
    ) -> Result<(Repo, CommitSha), GitError> {
        // A branch's name may be anything, and one may be a folder of another.
        let tip = format!(
            "refs/aicr/branch-{:016x}",
            aicr_results::stable_hash(branch)
        );
        let mut wanted = vec![Wanted {
            remote: branch.to_owned(),
            local: tip.clone(),
        }];
        if let Some((number, head)) = pull {
            wanted.push(Wanted {
                remote: head.to_string(),
                local: format!("refs/aicr/pull-{number}"),
            });
        }

        let _lock = self.lock().await?;
        let hash = match pull {
            Some((_, head)) => Hash::of(head.as_str()),
            None => source.hash(&self.folder, branch).await?,
        };
        let mut repo = Repo::bare(&self.folder, hash)?;
        repo.failure_mark = Some(repo.git_dir.join(FAILURE_MARK));
        if self.try_update(&repo, source, &wanted).await? == Update::MustStartAnew {
            self.start_anew(&repo).await?;
            update(&repo, source, &wanted).await?;
        }
        let tip = repo.resolve(&tip).await?;
        Ok((repo, tip))
    }

    /// Fetches the default branch, unless the repository is still empty.
    pub async fn fill(&self, source: &Source<'_>) -> Result<(), GitError> {
        match self.fetch(source, "HEAD", None).await {
            Err(GitError::Failed { message, .. }) if message.contains(NO_SUCH_REF) => Ok(()),
            fetched => fetched.map(drop),
        }
    }

    pub fn unused_for(&self) -> Option<Duration> {
        let lock = fs::metadata(self.folder.join(LOCK_FILE)).ok()?;
        lock.modified().ok()?.elapsed().ok()
    }

    async fn try_update(
        &self,
        repo: &Repo,
        source: &Source<'_>,
        wanted: &[Wanted],
    ) -> Result<Update, GitError> {
        let hash = repo.git(["rev-parse", "--show-object-format"]).text().await;
        if !hash.is_ok_and(|name| name == repo.hash.name()) {
            return Ok(Update::MustStartAnew);
        }
        let has_failed = fs::remove_file(self.folder.join(FAILURE_MARK)).is_ok();
        if has_failed && is_damaged(repo).await {
            return Ok(Update::MustStartAnew);
        }
        let updated = match update(repo, source, wanted).await {
            Ok(()) => probe(repo, wanted).await,
            failed => failed,
        };
        let Err(error) = updated else {
            return Ok(Update::Done);
        };
        // An outage must not cost us the mirror, which other reviews may be reading.
        if is_the_remotes(&error) || !is_damaged(repo).await {
            return Err(error);
        }
        Ok(Update::MustStartAnew)
    }

    async fn start_anew(&self, repo: &Repo) -> Result<(), GitError> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                fs::remove_dir_all(entry.path())?;
            } else if entry.file_name() != LOCK_FILE {
                fs::remove_file(entry.path())?;
            }
        }
        repo.create().await?;
        if let Some(objects) = &self.borrowed_objects {
            let alternates = repo.objects.join("info/alternates");
            fs::write(alternates, objects.as_os_str().as_encoded_bytes())?;
        }
        Ok(())
    }

    /// Held against other tasks and processes, and let go by the system if this one dies. Its time
    /// is when the mirror was last used.
    async fn lock(&self) -> io::Result<fs::File> {
        fs::create_dir_all(&self.folder)?;
        let file = fs::File::create(self.folder.join(LOCK_FILE))?;
        file.set_modified(SystemTime::now())?;
        tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
    }
}

async fn update(repo: &Repo, source: &Source<'_>, wanted: &[Wanted]) -> Result<(), GitError> {
    let mut refspecs = vec![];
    for Wanted { remote, local } in wanted {
        // We hold the mirror's lock, so this is one that a killed fetch left.
        let _ = fs::remove_file(repo.git_dir.join(format!("{local}.lock")));
        refspecs.push(format!("+{remote}:{local}"));
    }
    // A mirror is ours to maintain, and would otherwise grow with every fetch. 6700 is git's
    // default.
    let fetch = "-c gc.auto=6700 -c maintenance.auto=true -c maintenance.gc.enabled=true \
        fetch --quiet --no-tags --no-prune --no-recurse-submodules --no-write-fetch-head";
    source.run(&repo.git_dir, fetch, &refspecs).await
}

/// A fetch takes it on trust that what the refs lead to is still there. This finds the files of
/// the commits that a review reads, and reads those that the pull request changes.
async fn probe(repo: &Repo, wanted: &[Wanted]) -> Result<(), GitError> {
    let mut commits: Vec<String> = wanted.iter().map(|each| each.local.clone()).collect();
    if let [branch, head] = wanted {
        let merge_base = repo
            .git(["merge-base", &branch.local, &head.local])
            .text()
            .await?;
        if !merge_base.is_empty() {
            let diff = repo.git(["diff-tree", "-r", "--shortstat", &merge_base, &head.local]);
            diff.strict().bytes().await?;
            commits.push(merge_base);
        }
    }
    let list = repo.git(["rev-list", "--objects", "--quiet", "--no-walk"]);
    list.args(commits).strict().bytes().await.map(drop)
}

/// Whether the fault is plainly not here, which spares reading the whole mirror to find out.
fn is_the_remotes(error: &GitError) -> bool {
    let GitError::Failed { message, .. } = error else {
        return true;
    };
    let signs = [
        "unable to access 'http",
        "could not read Username",
        NO_SUCH_REF,
    ];
    signs.iter().any(|sign| message.contains(sign))
}

async fn is_damaged(repo: &Repo) -> bool {
    let check = repo.git(["fsck", "--no-dangling", "--no-progress"]);
    matches!(check.strict().bytes().await, Err(GitError::Failed { .. }))
}
