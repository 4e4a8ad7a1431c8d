//! Who wrote the lines that a change touches.

use std::collections::{HashMap, HashSet};
use std::{fs, ops::RangeInclusive};

use aicr_results::CommitSha;

use crate::{GitError, Object, Snapshot, Version};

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

const IGNORED: &str = "ignored-revs";

impl Snapshot {
    /// Readies [`Snapshot::blame`], and gives the addresses of those who made the change.
    pub async fn prepare_blame(&self) -> Result<HashSet<String>, GitError> {
        let listed = match self.read(Version::Base, ".git-blame-ignore-revs").await? {
            Object::File(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            _ => String::new(),
        };
        // One malformed line would make every blame fail.
        let commits = listed
            .lines()
            .filter_map(|line| line.split('#').next()?.trim().parse::<CommitSha>().ok());
        fs::write(
            self.scratch(IGNORED),
            commits
                .map(|commit| format!("{commit}\n"))
                .collect::<String>(),
        )?;

        let mailmap = self.mailmap();
        let tip = self.head_commit.as_ref().map_or("HEAD", CommitSha::as_str);
        let format = "--format=%aE%n%(trailers:key=Co-authored-by,valueonly)";
        let log = [
            "-c",
            &mailmap,
            "rev-list",
            "--no-commit-header",
            format,
            tip,
            &format!("^{}", self.base),
            "--",
        ];
        let mut authors = self.git(log).text().await?;
        if self.head_commit.is_none() {
            let me = format!(
                "<{}>",
                self.repo.git(["config", "user.email"]).text().await?
            );
            authors = format!(
                "{authors}\n{}",
                self.git(["-c", &mailmap, "check-mailmap", &me])
                    .text()
                    .await?
            );
        }
        Ok(authors
            .lines()
            .filter_map(|line| line.rsplit('<').next())
            .map(address)
            .collect())
    }

    /// The authors of lines of a file in the base, seen through white space, moves and ignored commits.
    pub async fn blame(
        &self,
        path: &str,
        ranges: &[RangeInclusive<u32>],
    ) -> Result<Vec<Authorship>, GitError> {
        let options = [
            "blame",
            "--porcelain",
            "-w",
            "-M",
            "-C20",
            "--no-textconv",
            "--no-ignore-revs-file",
        ];
        let blame = self.git(["-c", &self.mailmap()].into_iter().chain(options));
        let blame = blame.args(["--ignore-revs-file".into(), self.scratch(IGNORED)]);
        let blame = blame.args(
            ranges
                .iter()
                .map(|range| format!("-L{},{}", range.start(), range.end())),
        );
        let output = blame.args([&self.base, "--", path]).text().await?;

        // The oldest commits of a shallow clone stand in for all the history that is missing.
        let shallow = fs::read_to_string(&self.repo.shallow_file).unwrap_or_default();
        let (mut commits, mut lines) = (HashMap::<&str, Authorship>::new(), vec![]);
        for (key, value) in output.lines().filter_map(|line| line.split_once(' ')) {
            if key.parse::<CommitSha>().is_ok() {
                lines.push((
                    key,
                    value
                        .split(' ')
                        .nth(1)
                        .and_then(|line| line.parse().ok())
                        .unwrap_or(0),
                ));
            } else if let Some((commit, _)) = lines.last() {
                let facts = commits.entry(commit).or_default();
                match key {
                    "author" => value.clone_into(&mut facts.author.name),
                    "author-mail" => facts.author.email = address(value),
                    "author-time" => facts.time = value.parse().unwrap_or(0),
                    _ => {}
                }
            }
        }
        let known = lines
            .into_iter()
            .filter(|(commit, _)| !shallow.contains(commit));
        let authorship = |(id, line): (&str, u32)| {
            Some(Authorship {
                line,
                commit: id.into(),
                ..commits.get(id)?.clone()
            })
        };
        Ok(known.filter_map(authorship).collect())
    }

    fn mailmap(&self) -> String {
        format!("mailmap.blob={}:.mailmap", self.base)
    }
}

fn address(text: &str) -> String {
    text.trim().trim_matches(['<', '>']).to_lowercase()
}
