//! A local copy of a remote repository. It is only a cache: it can be deleted at any time, and one
//! that is damaged is fetched anew.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fs, io, iter};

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

struct Wanted {
    branch: Ref,
    /// That of a pull request into the branch.
    head: Option<Ref>,
}

/// A ref or commit of the remote, and the ref that keeps it here.
struct Ref {
    remote: String,
    local: String,
}

enum Update {
    Done {
        tip: CommitSha,
    },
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
        let name = aicr_results::stable_hash(branch);
        let wanted = Wanted {
            branch: Ref {
                remote: branch.to_owned(),
                local: format!("refs/aicr/branch-{name:016x}"),
            },
            head: pull.map(|(number, head)| Ref {
                remote: head.to_string(),
                local: format!("refs/aicr/pull-{number}"),
            }),
        };

        let _lock = self.lock().await?;
        let hash = match pull {
            Some((_, head)) => Hash::of(head.as_str()),
            None => source.hash(&self.folder, branch).await?,
        };
        let mut repo = Repo::bare(&self.folder, hash)?;
        repo.failure_mark = Some(repo.git_dir.join(FAILURE_MARK));
        if let Update::Done { tip } = self.try_update(&repo, source, &wanted).await? {
            return Ok((repo, tip));
        }
        self.start_anew(&repo).await?;
        update(&repo, source, &wanted).await?;
        let tip = repo.resolve(&wanted.branch.local).await?;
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
        wanted: &Wanted,
    ) -> Result<Update, GitError> {
        if !repo.objects.exists() {
            return Ok(Update::MustStartAnew);
        }
        let has_failed = fs::remove_file(self.folder.join(FAILURE_MARK)).is_ok();
        if has_failed && is_damaged(repo).await {
            return Ok(Update::MustStartAnew);
        }
        let updated = match update(repo, source, wanted).await {
            Ok(()) => probe(repo, wanted).await,
            Err(error) => Err(error),
        };
        let error = match updated {
            Ok(tip) => return Ok(Update::Done { tip }),
            Err(error) => error,
        };
        if !has_right_hash(repo).await {
            return Ok(Update::MustStartAnew);
        }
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

async fn update(repo: &Repo, source: &Source<'_>, wanted: &Wanted) -> Result<(), GitError> {
    let mut refspecs = vec![];
    for Ref { remote, local } in iter::once(&wanted.branch).chain(&wanted.head) {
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
/// It gives the branch's tip.
async fn probe(repo: &Repo, wanted: &Wanted) -> Result<CommitSha, GitError> {
    let branch = &wanted.branch.local;
    let mut list = repo.git(["rev-list", "--objects", "--quiet", "--no-walk", branch]);
    let mut tip = None;
    if let Some(head) = &wanted.head {
        list = list.args([&head.local]);
        if let Some(fork) = repo.fork(branch, &head.local).await? {
            let merge_base = fork.merge_base.as_str();
            let diff = repo.git(["diff-tree", "-r", "--shortstat", merge_base, &head.local]);
            diff.strict().bytes().await?;
            list = list.args([merge_base]);
            tip = Some(fork.base);
        }
    }
    list.strict().bytes().await?;
    match tip {
        Some(tip) => Ok(tip),
        None => repo.resolve(branch).await,
    }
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

/// The remote may have been deleted and made again, with another hash function.
async fn has_right_hash(repo: &Repo) -> bool {
    let hash = repo.git(["rev-parse", "--show-object-format"]).text().await;
    hash.is_ok_and(|name| name == repo.hash.name())
}

async fn is_damaged(repo: &Repo) -> bool {
    let check = repo.git(["fsck", "--no-dangling", "--no-progress"]);
    matches!(check.strict().bytes().await, Err(GitError::Failed { .. }))
}
