//! Talks to a forge's git server.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use aicr_results::CommitSha;
use tempfile::NamedTempFile;

use crate::{GitError, command::Git, repo::Hash};

/// Given as options, which leaves `GIT_CONFIG_COUNT` to the user.
const SETTINGS: [&str; 5] = [
    "http.followRedirects=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
    "credential.helper=",
    "protocol.version=2",
];
const NO_REPOSITORY: &str = "/dev/null";

/// A remote and how to sign in to it. The header goes to that address alone, and is never stored.
pub struct Source<'a> {
    pub url: &'a str,
    pub authorization: &'a str,
}

impl Source<'_> {
    /// The newest commit of each of `branches` that the remote has.
    pub async fn tips(
        &self,
        branches: &BTreeSet<&str>,
    ) -> Result<BTreeMap<String, CommitSha>, GitError> {
        let refs = branches.iter().map(|name| format!("refs/heads/{name}"));
        let git = self.command(&std::env::temp_dir(), "ls-remote --heads");
        let git = git.args(refs).in_our_repository(NO_REPOSITORY.as_ref());
        let listing = self.trusting(git).await?;
        let tips = listing.lines().filter_map(|line| {
            let (commit, name) = line.split_once("\trefs/heads/")?;
            Some((name.to_owned(), commit.parse().ok()?))
        });
        Ok(tips.collect())
    }

    /// How the remote names its objects, by the id of `branch`.
    pub(crate) async fn hash(&self, folder: &Path, branch: &str) -> Result<Hash, GitError> {
        let git = self.command(folder, "ls-remote").args([branch]);
        let listing = self
            .trusting(git.in_our_repository(NO_REPOSITORY.as_ref()))
            .await?;
        Ok(Hash::of(listing.split('\t').next().unwrap_or_default()))
    }

    /// Runs `command` in the bare repository `git_dir`, with the remote's address and `refspecs`.
    pub(crate) async fn run(
        &self,
        git_dir: &Path,
        command: &str,
        refspecs: &[String],
    ) -> Result<(), GitError> {
        let git = self.command(git_dir, command).args(refspecs);
        self.trusting(git.in_our_repository(git_dir))
            .await
            .map(drop)
    }

    fn command(&self, folder: &Path, command: &str) -> Git {
        // From a variable, since anyone on the machine can see a program's arguments.
        let header = format!("--config-env=http.{}.extraHeader=AICR_HEADER", self.url);
        let mut args = vec![header.as_str()];
        for setting in SETTINGS {
            args.extend(["-c", setting]);
        }
        // As with our own requests. Only there may the token go over plain HTTP.
        if self
            .url
            .parse()
            .is_ok_and(|url| aicr_http::is_loopback(&url))
        {
            args.extend(["-c", "http.proxy="]);
        }
        args.extend(command.split(' '));
        args.extend(["--", self.url]);
        Git::new(folder, args)
            .env(
                "AICR_HEADER",
                format!("Authorization: {}", self.authorization),
            )
            .env("GIT_ASKPASS", "")
            .strict()
    }

    /// Runs `git` so that it trusts the authorities that our own requests do. Git does not read
    /// `SSL_CERT_FILE` itself.
    async fn trusting(&self, git: Git) -> Result<String, GitError> {
        let Some(authorities) = aicr_http::authorities_as_pem()? else {
            return git.text().await;
        };
        let mut bundle = NamedTempFile::new()?;
        bundle.write_all(authorities.as_bytes())?;
        bundle.write_all(&self.users_authorities().await?)?;
        git.env("GIT_SSL_CAINFO", bundle.path()).text().await
    }

    /// Those that the user has given to git alone.
    async fn users_authorities(&self) -> Result<Vec<u8>, GitError> {
        let file = match std::env::var_os("GIT_SSL_CAINFO") {
            Some(file) => file,
            None => {
                let query = [
                    "config",
                    "--type=path",
                    "--get-urlmatch",
                    "http.sslCAInfo",
                    self.url,
                ];
                let git = Git::new(&std::env::temp_dir(), query);
                git.in_our_repository(NO_REPOSITORY.as_ref())
                    .text()
                    .await?
                    .into()
            }
        };
        Ok(std::fs::read(file).unwrap_or_default())
    }
}
