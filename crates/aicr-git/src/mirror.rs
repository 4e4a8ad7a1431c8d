//! A local copy of a remote repository. It is only a cache, and can be deleted at any time.

use std::path::PathBuf;
use std::{fs, io};

use aicr_results::CommitSha;

use crate::{GitError, Repo};

/// A remote and how to sign in to it. The header goes to that address alone, and is never stored.
pub struct Source<'a> {
    pub url: &'a str,
    pub authorization: &'a str,
}

pub struct Mirror {
    folder: PathBuf,
    borrowed_objects: Option<PathBuf>,
}

impl Mirror {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            borrowed_objects: None,
        }
    }

    /// A short-lived mirror that fetches only what `checkout` lacks; `None` if that has gaps itself.
    pub fn beside(checkout: &Repo, folder: impl Into<PathBuf>) -> Option<Self> {
        let mut packs = fs::read_dir(checkout.objects.join("pack")).ok()?.flatten();
        let is_whole = !checkout.shallow_file.exists()
            && !packs.any(|file| {
                file.path()
                    .extension()
                    .is_some_and(|kind| kind == "promisor")
            });
        is_whole.then(|| Self {
            folder: folder.into(),
            borrowed_objects: Some(checkout.objects.clone()),
        })
    }

    /// Fetches `branch` (a full ref, or `HEAD`) and a pull request's head, and gives the branch's tip.
    pub async fn fetch(
        &self,
        source: &Source<'_>,
        branch: &str,
        pull: Option<(u64, &CommitSha)>,
    ) -> Result<(Repo, CommitSha), GitError> {
        let _lock = self.lock().await?;
        let repo = Repo::init_bare(&self.folder).await?;
        if let Some(objects) = &self.borrowed_objects {
            fs::write(
                repo.objects.join("info/alternates"),
                objects.as_os_str().as_encoded_bytes(),
            )?;
        }
        // A branch's name may be anything, and one may be a folder of another.
        let local = format!(
            "refs/aicr/branch-{:016x}",
            aicr_results::stable_hash(branch)
        );
        let mut refs = vec![(branch.to_owned(), local.clone())];
        refs.extend(
            pull.map(|(number, head)| (head.to_string(), format!("refs/aicr/pull-{number}"))),
        );
        for (_, local) in &refs {
            // We hold the mirror's lock, so this is one that a killed fetch left.
            let _ = fs::remove_file(repo.git_dir.join(format!("{local}.lock")));
        }

        let header = (
            format!("http.{}.extraHeader", source.url),
            format!("Authorization: {}", source.authorization),
        );
        let settings = [
            (header.0.as_str(), header.1.as_str()),
            ("http.followRedirects", "false"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "120"),
            ("credential.helper", ""),
            ("protocol.version", "2"),
        ];
        let mut fetch = repo.git([
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--",
            source.url,
        ]);
        fetch = fetch
            .env("GIT_CONFIG_COUNT", settings.len().to_string())
            .env("GIT_ASKPASS", "");
        for (index, (key, value)) in settings.iter().enumerate() {
            fetch = fetch
                .env(&format!("GIT_CONFIG_KEY_{index}"), key)
                .env(&format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        fetch
            .args(
                refs.iter()
                    .map(|(remote, local)| format!("+{remote}:{local}")),
            )
            .strict()
            .bytes()
            .await?;
        let tip = repo.resolve(&local).await?;
        Ok((repo, tip))
    }

    /// Fetches the default branch, unless the repository is still empty.
    pub async fn fill(&self, source: &Source<'_>) -> Result<(), GitError> {
        match self.fetch(source, "HEAD", None).await {
            Err(GitError::Failed { message, .. })
                if message.contains("couldn't find remote ref") =>
            {
                Ok(())
            }
            fetched => fetched.map(drop),
        }
    }

    pub fn unused_for(&self) -> Option<std::time::Duration> {
        fs::metadata(self.folder.join("aicr.lock"))
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .ok()
    }

    /// Held against other tasks and processes, and let go by the system if this one dies. Its time is
    /// when the mirror was last used.
    async fn lock(&self) -> io::Result<fs::File> {
        fs::create_dir_all(&self.folder)?;
        let file = fs::File::create(self.folder.join("aicr.lock"))?;
        file.set_modified(std::time::SystemTime::now())?;
        tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
    }
}
