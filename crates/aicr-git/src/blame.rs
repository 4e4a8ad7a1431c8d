//! Who wrote the lines that a change touches.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::{fs, ops::RangeInclusive};

use aicr_results::CommitSha;

use crate::{GitError, Object, Snapshot, Version, config, listing, partial::Depth};

/// A name and address after the base's `.mailmap`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Person {
    pub name: String,
    pub email: String,
}

/// Who wrote one line of the base.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Authorship {
    pub line: u32,
    pub author: Person,
    pub commit: String,
    /// Unix seconds.
    pub time: i64,
}

const IGNORE_FILE: &str = ".git-blame-ignore-revs";

impl Snapshot {
    /// Readies [`Snapshot::blame`], and gives the addresses of those who made the change.
    pub async fn prepare_blame(&self) -> Result<HashSet<String>, GitError> {
        let stand_in = &self.stand_in;
        stand_in
            .fetch_files(&self.base, &[".mailmap", IGNORE_FILE])
            .await?;
        self.write_ignored_commits().await?;

        let tip = match &self.head_commit {
            Some(commit) => commit.clone(),
            None => stand_in.repo.resolve("HEAD").await?,
        };
        let mailmap = self.mailmap();
        let format = "--format=%aE%n%(trailers:key=Co-authored-by,valueonly)";
        let log = stand_in.git(["-c", &mailmap, "rev-list", "--no-commit-header", format]);
        let range = [tip.as_str(), "--not", &self.base, "--"];
        let mut authors = log.args(range).text().await?;
        if self.head_commit.is_none() {
            let email = config::value(&stand_in.settings, "user.email").unwrap_or_default();
            let user = stand_in.git(["-c", &mailmap, "check-mailmap", &format!("<{email}>")]);
            authors = format!("{authors}\n{}", user.text().await?);
        }
        let addresses = authors.lines().filter_map(|line| line.rsplit('<').next());
        Ok(addresses.map(address).collect())
    }

    /// One malformed line would make every blame fail, so only the commits are copied.
    async fn write_ignored_commits(&self) -> Result<(), GitError> {
        let mut commits = String::new();
        if let Object::File(bytes) = self.read(Version::Base, IGNORE_FILE).await? {
            for line in String::from_utf8_lossy(&bytes).lines() {
                let id = line.split('#').next().unwrap_or_default().trim();
                if id.parse::<CommitSha>().is_ok() {
                    commits.extend([id, "\n"]);
                }
            }
        }
        Ok(fs::write(self.stand_in.path(IGNORE_FILE), commits)?)
    }

    /// The authors of lines of a changed file in the base, seen through white space, moves and
    /// ignored commits.
    pub async fn blame(
        &self,
        path: &str,
        ranges: &[RangeInclusive<u32>],
    ) -> Result<Vec<Authorship>, GitError> {
        let mut blame = self
            .stand_in
            .git(["-c", &self.mailmap(), "blame", "--porcelain", "-w", "-M"])
            .args(["--ignore-revs-file".into(), self.stand_in.path(IGNORE_FILE)]);
        if self.stand_in.is_partial() {
            self.blamed_blobs
                .get_or_try_init(|| self.fetch_past_versions())
                .await?;
        } else {
            // Following lines from file to file reads all that each commit changed.
            blame = blame.args(["-C20"]);
        }
        for range in ranges {
            blame = blame.args([format!("-L{},{}", range.start(), range.end())]);
        }
        let output = blame.args([&self.base, "--", path]).bytes().await?;

        // The oldest commits of a shallow clone stand in for all the history that is missing.
        let shallow = fs::read_to_string(&self.stand_in.repo.shallow_file).unwrap_or_default();
        let mut lines = parse_blame(&String::from_utf8_lossy(&output));
        lines.retain(|line| !shallow.contains(&line.commit));
        Ok(lines)
    }

    /// Fetches every past version of the changed files, and of those that they may have been
    /// renamed from.
    async fn fetch_past_versions(&self) -> Result<(), GitError> {
        let stand_in = &self.stand_in;
        stand_in.fetch_trees(&[&self.base], Depth::History).await?;
        let mut blobs = self.changed_blobs().await?;
        let mut followed = HashSet::new();
        let mut wanted = BTreeSet::new();
        loop {
            let mut query = format!("{}\n--\n", self.base);
            blobs.retain(|blob| blob.old.is_some() && followed.insert(blob.path.clone()));
            if blobs.is_empty() {
                return stand_in.fetch(wanted).await;
            }
            for blob in &blobs {
                query.extend([&blob.path, "\n"]);
            }
            let log = || {
                let options = "--literal-pathspecs log --stdin --full-history -m";
                stand_in.git(options.split(' ')).input(query.as_str())
            };
            let versions = log()
                .args(listing::OPTIONS)
                .args(["--format="])
                .bytes()
                .await?;
            wanted.extend(listing::ids(&listing::parse(&versions)));

            // A renamed file's old name is among those deleted by the commit that added it.
            let options = [
                "--no-renames",
                "--diff-filter=A",
                "--no-patch",
                "--format=%H",
            ];
            let adding_commits = log().args(options).bytes().await?;
            let deleted = stand_in
                .git([
                    "diff-tree",
                    "--stdin",
                    "-m",
                    "--no-commit-id",
                    "--diff-filter=D",
                ])
                .args(listing::OPTIONS)
                .input(adding_commits);
            blobs = listing::parse(&deleted.bytes().await?);
        }
    }

    fn mailmap(&self) -> String {
        format!("mailmap.blob={}:.mailmap", self.base)
    }
}

/// Each line starts with its commit, and the first line of each commit also tells its author.
fn parse_blame(output: &str) -> Vec<Authorship> {
    let mut commits: HashMap<&str, Authorship> = HashMap::new();
    let mut lines = vec![];
    let mut commit = "";
    let mut number = 0;
    for line in output.lines() {
        if line.starts_with('\t') {
            lines.push(Authorship {
                line: number,
                commit: commit.to_owned(),
                ..commits.get(commit).cloned().unwrap_or_default()
            });
            continue;
        }
        let (key, value) = line.split_once(' ').unwrap_or((line, ""));
        if key.parse::<CommitSha>().is_ok() {
            commit = key;
            let new_number = value.split(' ').nth(1);
            number = new_number.and_then(|text| text.parse().ok()).unwrap_or(0);
            continue;
        }
        let facts = commits.entry(commit).or_default();
        match key {
            "author" => value.clone_into(&mut facts.author.name),
            "author-mail" => facts.author.email = address(value),
            "author-time" => facts.time = value.parse().unwrap_or(0),
            _ => {}
        }
    }
    lines
}

fn address(text: &str) -> String {
    text.trim().trim_matches(['<', '>']).to_lowercase()
}
