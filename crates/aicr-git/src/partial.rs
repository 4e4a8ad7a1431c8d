//! Fetches what a partial clone lacks. Left to itself, git would fetch one object at a time, and
//! into the user's repository. In a whole repository, nothing here does anything.

use std::collections::BTreeSet;

use crate::config::{self, Setting};
use crate::stand_in::StandIn;
use crate::{GitError, command::Git, listing};

/// How far back trees are needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Tips,
    History,
}

impl StandIn {
    pub fn is_partial(&self) -> bool {
        !self.promisors().is_empty()
    }

    /// The remotes that have promised the missing objects.
    fn promisors(&self) -> BTreeSet<&str> {
        let mut remotes = BTreeSet::new();
        for Setting { key, value, .. } in &self.settings {
            let of_remote = key.strip_prefix("remote.");
            match of_remote.and_then(|rest| rest.rsplit_once('.')) {
                Some((remote, "promisor")) if value != "false" => remotes.insert(remote),
                Some((remote, "partialclonefilter")) => remotes.insert(remote),
                None if key == "extensions.partialclone" => remotes.insert(value.as_str()),
                _ => continue,
            };
        }
        remotes
    }

    /// Most partial clones do.
    pub fn has_all_trees(&self) -> bool {
        let lacks_only_blobs = |remote: &&str| {
            config::value(
                &self.settings,
                &format!("remote.{remote}.partialclonefilter"),
            )
            .is_some_and(|filter| filter.starts_with("blob:"))
        };
        self.promisors().iter().all(lacks_only_blobs)
    }

    /// Makes sure of the trees of these commits.
    pub async fn fetch_trees(&self, commits: &[&str], depth: Depth) -> Result<(), GitError> {
        if self.has_all_trees() {
            return Ok(());
        }
        let options = "rev-list --objects --no-object-names --missing=print --filter=blob:none";
        let listing = self
            .git(options.split(' '))
            .args((depth == Depth::Tips).then_some("--no-walk"))
            .args(commits)
            .text()
            .await?;
        let missing = listing.lines().filter_map(|line| line.strip_prefix('?'));
        self.fetch(missing.map(str::to_owned).collect()).await
    }

    /// Makes sure of the files in `tree` that `pathspecs` name.
    pub async fn fetch_files(&self, tree: &str, pathspecs: &[&str]) -> Result<(), GitError> {
        if !self.is_partial() {
            return Ok(());
        }
        let nothing = self.repo.hash.empty_tree();
        let files = self.changed_blobs(nothing, tree, pathspecs).await?;
        self.fetch(listing::ids(&files)).await
    }

    /// Makes sure of these objects, with one request to the remote.
    pub async fn fetch(&self, ids: BTreeSet<String>) -> Result<(), GitError> {
        if ids.is_empty() || !self.is_partial() {
            return Ok(());
        }
        let _alone = self.fetching.lock().await;
        let mut outcome = Ok(());
        for remote in self.promisors() {
            let missing = self.missing(&ids).await?;
            if missing.is_empty() {
                return Ok(());
            }
            outcome = self.fetch_from(remote, &missing).await;
        }
        outcome
    }

    /// Those of `ids` that name no object here.
    pub async fn missing(&self, ids: &BTreeSet<String>) -> Result<BTreeSet<String>, GitError> {
        let answers = self
            .git(["cat-file", "--batch-check=found", "--buffer"])
            .input(listing::one_per_line(ids))
            .text()
            .await?;
        let absent = answers.lines().filter_map(|line| line.split_once(' '));
        Ok(absent.map(|(id, _reason)| id.to_owned()).collect())
    }

    async fn fetch_from(&self, remote: &str, ids: &BTreeSet<String>) -> Result<(), GitError> {
        let options = "-c fetch.negotiationAlgorithm=noop -c fetch.bundleURI= fetch --quiet \
            --no-tags --no-prune --no-prune-tags --no-write-fetch-head --no-recurse-submodules \
            --filter=blob:none --stdin --";
        let fetch = self.git_as_user(options).await?;
        let fetch = fetch.args([remote]).input(listing::one_per_line(ids));
        fetch.strict().bytes().await.map(drop)
    }

    /// Git in the stand-in, but with the user's remotes, credentials and proxies.
    async fn git_as_user(&self, args: &str) -> Result<Git, GitError> {
        // A remote's address may be a path relative to the real repository.
        let command = |args: Vec<&str>| {
            Git::new(self.repo.folder(), args)
                .in_our_repository(&self.path("git"))
                .without_inherited_settings()
        };
        let mut git = command(args.split(' ').collect());
        let already_seen = config::read(command(config::LIST.to_vec())).await?;
        let mut count = 0;
        for setting in &self.settings {
            // What an included file sets is in the list already.
            if setting.key.starts_with("include") || already_seen.contains(setting) {
                continue;
            }
            git = git
                .env(&format!("GIT_CONFIG_KEY_{count}"), &setting.key)
                .env(&format!("GIT_CONFIG_VALUE_{count}"), &setting.value);
            count += 1;
        }
        Ok(git.env("GIT_CONFIG_COUNT", count.to_string()))
    }
}
