//! Reads and searches the files of a snapshot. A path is only ever a name in a tree, so links, `..`
//! and ignored files lead nowhere.
//!
//! When the repository cannot answer, the result is an error, and never "nothing found".

use crate::{GitError, Snapshot, partial::Depth};

pub(crate) const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_QUERY_BYTES: usize = 16 << 10;
const MAX_SEARCH_BYTES: usize = 4 << 20;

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

/// What a path names, with the id of its object.
pub(crate) enum Entry {
    File(String),
    Folder(String),
}

impl Snapshot {
    pub async fn read(&self, version: Version, path: &str) -> Result<Object, GitError> {
        self.read_at(self.tree_of(version), path).await
    }

    /// Reads from any commit or tree of the repository, given by its id.
    pub async fn read_at(&self, tree: &str, path: &str) -> Result<Object, GitError> {
        match self.entry(tree, path).await? {
            Some(Entry::File(blob)) => {
                let bytes = self.blob(&blob, MAX_FILE_BYTES + 1).await?;
                if bytes.len() > MAX_FILE_BYTES {
                    return Ok(Object::TooLarge);
                }
                Ok(Object::File(bytes))
            }
            Some(Entry::Folder(tree)) => Ok(Object::Folder(self.entries(&tree).await?)),
            None => Ok(Object::Missing),
        }
    }

    /// The path of every file after the change.
    pub async fn paths(&self) -> Result<Vec<String>, GitError> {
        self.list_tree(&["-r", "--name-only", &self.head]).await
    }

    /// Lines after the change that match an extended regular expression, in files `within` a folder
    /// or glob. Stops at `most`.
    pub async fn search(
        &self,
        pattern: &str,
        within: &str,
        most: usize,
    ) -> Result<Vec<Match>, GitError> {
        self.grep("-E", pattern, within, most).await
    }

    /// The same, for the lines that hold `word` as a whole word.
    pub async fn search_word(
        &self,
        word: &str,
        within: &str,
        most: usize,
    ) -> Result<Vec<Match>, GitError> {
        self.grep("-Fw", word, within, most).await
    }

    async fn grep(
        &self,
        syntax: &str,
        pattern: &str,
        within: &str,
        most: usize,
    ) -> Result<Vec<Match>, GitError> {
        if pattern.contains('\0') || pattern.len() > MAX_QUERY_BYTES {
            return Err(bad_query("the expression is too long, or holds a NUL"));
        }
        // To git a `*` spans folders already, and `**/` would need at least one.
        let pathspec = format!(":(top){}", queried_path(within)?.replace("**/", "*"));
        self.stand_in.fetch_files(&self.head, &[&pathspec]).await?;
        let ended = self
            .stand_in
            .git([
                "grep", syntax, "-I", "-n", "-z", "-e", pattern, &self.head, "--", &pathspec,
            ])
            .run(MAX_SEARCH_BYTES)
            .await?;
        if let Some(fault) = ended.message.strip_prefix("-e option, ") {
            return Err(bad_query(fault));
        }
        // Git carries on past a file that it cannot read, and exits as if all were well.
        let is_answer = ended.is_cut || matches!(ended.code, Some(0 | 1));
        if !is_answer || ended.message.contains("unable to read") {
            return Err(ended.into_error());
        }

        let output = String::from_utf8_lossy(&ended.output);
        let mut rest = output.as_ref();
        let mut matches = vec![];
        while matches.len() < most
            && let Some((found, after)) = next_match(rest)
        {
            matches.push(found);
            rest = after;
        }
        if ended.is_cut && matches.len() < most {
            return Err(bad_query(
                "the matching lines are over 4 MiB; search fewer files",
            ));
        }
        // Otherwise a mistyped path would read as proof that something is absent.
        if matches.is_empty() && !within.is_empty() && !self.has_files_at(&pathspec).await? {
            return Err(bad_query(
                "no file has that path; a glob takes `*`, but no `{a,b}`",
            ));
        }
        Ok(matches)
    }

    async fn has_files_at(&self, pathspec: &str) -> Result<bool, GitError> {
        let nothing = self.stand_in.repo.hash.empty_tree();
        let files = self
            .stand_in
            .changed_blobs(nothing, &self.head, &[pathspec])
            .await?;
        Ok(!files.is_empty())
    }

    /// The date and subject of the last commits to touch `path` before the change.
    pub async fn history(&self, path: &str, most: usize) -> Result<Vec<String>, GitError> {
        let pathspec = format!(":(top,literal){}", queried_path(path)?);
        self.stand_in
            .fetch_trees(&[&self.base], Depth::History)
            .await?;
        let log = self
            .stand_in
            .git(["rev-list", "--no-commit-header", "--format=%as %s"])
            .args([&format!("--max-count={most}"), &self.base, "--", &pathspec])
            .strict()
            .text()
            .await?;
        Ok(log.lines().map(str::to_owned).collect())
    }

    pub(crate) fn tree_of(&self, version: Version) -> &str {
        match version {
            Version::Base => &self.base,
            Version::Head => &self.head,
        }
    }

    /// Looks `path` up, and makes sure that a partial clone has its blob.
    pub(crate) async fn entry(&self, tree: &str, path: &str) -> Result<Option<Entry>, GitError> {
        let Some(path) = tree_path(path) else {
            return Ok(None);
        };
        if path.is_empty() {
            return Ok(Some(Entry::Folder(tree.to_owned())));
        }
        // Unlike `cat-file`, this tells a path that is absent from an object that is lost.
        let listing = self.list_tree(&[tree, "--", path]).await?;
        let [record] = listing.as_slice() else {
            return Ok(None);
        };
        let fields: Vec<&str> = record.splitn(4, [' ', '\t']).collect();
        match *fields.as_slice() {
            [_mode, "blob", id, name] if name == path => {
                self.stand_in.fetch([id.to_owned()].into()).await?;
                Ok(Some(Entry::File(id.to_owned())))
            }
            [_mode, "tree", id, name] if name == path => Ok(Some(Entry::Folder(id.to_owned()))),
            _ => Ok(None),
        }
    }

    /// The names in a folder, with a slash after each folder.
    pub(crate) async fn entries(&self, tree: &str) -> Result<Vec<String>, GitError> {
        let mut names = vec![];
        for record in self.list_tree(&[tree]).await? {
            if let Some((facts, name)) = record.split_once('\t') {
                let slash = if facts.contains("tree") { "/" } else { "" };
                names.push(format!("{name}{slash}"));
            }
        }
        Ok(names)
    }

    /// The first `limit` bytes of a blob.
    pub(crate) async fn blob(&self, id: &str, limit: usize) -> Result<Vec<u8>, GitError> {
        let read = self.stand_in.git(["cat-file", "blob", id]);
        read.strict().at_most(limit).await
    }

    pub(crate) async fn list_tree(&self, args: &[&str]) -> Result<Vec<String>, GitError> {
        let list = self.stand_in.git(["--literal-pathspecs", "ls-tree", "-z"]);
        let output = list.args(args).strict().bytes().await?;
        let output = String::from_utf8_lossy(&output);
        Ok(output.split_terminator('\0').map(str::to_owned).collect())
    }
}

/// Reads `TREE:PATH`, the line's number and its text, and gives what follows them.
fn next_match(output: &str) -> Option<(Match, &str)> {
    let (name, rest) = output.split_once('\0')?;
    let (line, rest) = rest.split_once('\0')?;
    let (text, rest) = rest.split_once('\n')?;
    let found = Match {
        path: name.split_once(':')?.1.to_owned(),
        line: line.parse().ok()?,
        text: text.trim_end_matches('\r').to_owned(),
    };
    Some((found, rest))
}

fn bad_query(fault: &str) -> GitError {
    GitError::BadQuery(fault.to_owned())
}

fn queried_path(path: &str) -> Result<&str, GitError> {
    tree_path(path).ok_or_else(|| bad_query("give a path from the repository's root, with no `..`"))
}

/// `path` as a tree spells it, unless no tree could hold it.
pub(crate) fn tree_path(path: &str) -> Option<&str> {
    let path = path.trim_start_matches("./");
    if path == "." {
        return Some("");
    }
    let leaves_the_tree = path.starts_with('/') || path.split('/').any(|segment| segment == "..");
    let is_a_name = !path.contains('\0') && path.len() <= MAX_QUERY_BYTES;
    if !is_a_name || leaves_the_tree {
        return None;
    }
    Some(path.trim_end_matches('/'))
}
