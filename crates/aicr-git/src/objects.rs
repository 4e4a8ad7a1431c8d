//! Reads and searches the files of a snapshot. A path is only ever a name in a tree, so links, `..`
//! and ignored files lead nowhere.

use crate::{GitError, Snapshot, change::MAX_FILE_BYTES};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Base,
    Head,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Object {
    /// Its bytes; for a link, the name that it points to.
    File(Vec<u8>),
    /// Its entries, with a slash after each folder.
    Folder(Vec<String>),
    TooLarge,
    Missing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    pub path: String,
    pub line: u32,
    pub text: String,
}

impl Snapshot {
    pub async fn read(&self, version: Version, path: &str) -> Result<Object, GitError> {
        self.read_at(
            if version == Version::Base {
                &self.base
            } else {
                &self.head
            },
            path,
        )
        .await
    }

    /// Reads from any commit or tree of the repository, given by its id.
    pub async fn read_at(&self, tree: &str, path: &str) -> Result<Object, GitError> {
        let Some(path) = tree_path(path) else {
            return Ok(Object::Missing);
        };
        let name = format!("{tree}:{path}");
        let limit = MAX_FILE_BYTES + 100;
        let mut output = self
            .git(["cat-file", "--batch=%(objecttype)"])
            .input(format!("{name}\n"))
            .at_most(limit)
            .await?;
        if output.len() == limit {
            Ok(Object::TooLarge)
        } else if output.starts_with(b"blob\n") {
            output.pop();
            output.drain(.."blob\n".len());
            Ok(Object::File(output))
        } else if output.starts_with(b"tree\n") {
            let entry = |entry: &str| {
                let (facts, name) = entry.split_once('\t')?;
                Some(format!(
                    "{name}{}",
                    if facts.contains("tree") { "/" } else { "" }
                ))
            };
            Ok(Object::Folder(
                self.git(["ls-tree", "-z", &name])
                    .text()
                    .await?
                    .split('\0')
                    .filter_map(entry)
                    .collect(),
            ))
        } else {
            Ok(Object::Missing)
        }
    }

    /// The path of every file after the change.
    pub async fn paths(&self) -> Result<Vec<String>, GitError> {
        let listing = self
            .git(["ls-tree", "-r", "-z", "--name-only", &self.head])
            .bytes()
            .await?;
        Ok(String::from_utf8_lossy(&listing)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    /// Lines after the change that match an extended regular expression, in files `within` a folder
    /// or glob. Stops at `most`.
    pub async fn search(
        &self,
        pattern: &str,
        within: &str,
        most: usize,
    ) -> Result<Vec<Match>, GitError> {
        let Some(within) = tree_path(within) else {
            return Ok(vec![]);
        };
        let options =
            "grep -E -I -n -z --no-color --no-column --no-textconv --no-recurse-submodules -e";
        let grep = self.git(options.split(' ')).args([
            pattern,
            &self.head,
            "--",
            &format!(":(top){within}"),
        ]);
        let output = grep.at_most(4 << 20).await?;
        let found = |record: &str| {
            let mut fields = record
                .strip_prefix(&self.head)?
                .strip_prefix(':')?
                .splitn(3, '\0');
            let (path, line) = (fields.next()?.to_owned(), fields.next()?.parse().ok()?);
            Some(Match {
                path,
                line,
                text: fields.next()?.to_owned(),
            })
        };
        Ok(String::from_utf8_lossy(&output)
            .lines()
            .filter_map(found)
            .take(most)
            .collect())
    }

    /// The date and subject of the last commits to touch `path` before the change.
    pub async fn history(&self, path: &str, most: usize) -> Result<Vec<String>, GitError> {
        let Some(path) = tree_path(path) else {
            return Ok(vec![]);
        };
        let log = self.git([
            "rev-list",
            "--no-commit-header",
            "--format=%as %s",
            &format!("--max-count={most}"),
        ]);
        let log = log
            .args([&self.base, "--", &format!(":(top,literal){path}")])
            .text()
            .await?;
        Ok(log.lines().map(str::to_owned).collect())
    }
}

fn tree_path(path: &str) -> Option<&str> {
    let path = if path == "." {
        ""
    } else {
        path.trim_start_matches("./")
    };
    let leaves_the_tree = path.starts_with('/') || path.split('/').any(|segment| segment == "..");
    (!leaves_the_tree && !path.contains(['\n', '\0'])).then(|| path.trim_end_matches('/'))
}
