//! The changed files of a snapshot.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs;

use aicr_diff::{
    Content, Decoded, FileChange, Kind, MAX_PATCH_BYTES, MAX_PATCH_LINES, Mode, ParseError,
    SAMPLE_BYTES, decode,
};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::attributes::Attributes;
use crate::listing::{self, ChangedBlob};
use crate::objects::MAX_FILE_BYTES;
use crate::text::TOO_LARGE;
use crate::{GitError, Snapshot};

/// Twice git's usual context, which is usually enough to judge a line without opening its file.
const DIFF_OPTIONS: [&str; 6] = [
    "--unified=6",
    "--full-index",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--indent-heuristic",
];

impl Snapshot {
    /// Every changed file, in path order.
    pub async fn changed_files(&self) -> Result<Vec<FileChange>, GitError> {
        if self.stand_in.is_partial() {
            let changed = self.changed_blobs().await?;
            self.stand_in.fetch(listing::ids(&changed)).await?;
        }
        let threshold = format!("core.bigFileThreshold={MAX_FILE_BYTES}");
        let patch = self
            .stand_in
            .git(["-c", &threshold, "diff-tree", "-r", "-p", "-M", "-l5000"])
            .args(["--ignore-submodules=none"])
            .args(DIFF_OPTIONS)
            .args([&self.base, &self.head])
            .at_most(MAX_PATCH_BYTES + 1)
            .await?;
        let mut files = aicr_diff::parse(&patch)?;
        drop(patch);
        // Git names no blob for a file that is only renamed.
        if files.iter().any(is_unedited) {
            let unedited = files.iter_mut().filter(|file| is_unedited(file));
            set_blobs(unedited.collect(), &self.changed_blobs().await?);
        }
        self.reread(files).await
    }

    pub(crate) async fn changed_blobs(&self) -> Result<Vec<ChangedBlob>, GitError> {
        self.stand_in
            .changed_blobs(&self.base, &self.head, &[])
            .await
    }

    /// Goes back to the blobs of the files that the diff does not show as plain text.
    pub(crate) async fn reread(&self, files: Vec<FileChange>) -> Result<Vec<FileChange>, GitError> {
        let mut paths = vec![];
        for file in &files {
            if !file.is_plain_text() || is_unedited(file) {
                paths.extend(paths_of(file));
            }
        }
        let mut attributes = self.attributes(&paths).await?;
        if files.iter().any(is_unedited) {
            for path in self.likely_pointers().await? {
                attributes.entry(path).or_default().is_in_lfs = true;
            }
        }
        let mut pending = stream::iter(files)
            .map(|file| self.reread_file(file, &attributes))
            .buffered(2);
        let mut files = vec![];
        let mut line_count = 0;
        while let Some(file) = pending.try_next().await? {
            line_count += file.lines.len();
            if line_count > MAX_PATCH_LINES {
                return Err(ParseError::TooLarge.into());
            }
            files.push(match attributes.get(&file.path) {
                Some(attributes) => attributes.settle(file),
                None => file,
            });
        }
        Ok(files)
    }

    /// The paths that gain or lose an LFS object's name. One search spares opening each moved file.
    async fn likely_pointers(&self) -> Result<HashSet<String>, GitError> {
        let search = self.stand_in.git(["diff-tree", "-Soid sha256:"]);
        let search = search.args(listing::OPTIONS).args([&self.base, &self.head]);
        let found = listing::parse(&search.strict().bytes().await?);
        Ok(found.into_iter().map(|blob| blob.path).collect())
    }

    async fn reread_file(
        &self,
        mut file: FileChange,
        attributes: &HashMap<String, Attributes>,
    ) -> Result<FileChange, GitError> {
        let none = Attributes::default();
        let old_path = file.old_path().unwrap_or(&file.path).to_owned();
        let old_attributes = attributes.get(&old_path).unwrap_or(&none);
        let encoding = attributes
            .get(&file.path)
            .unwrap_or(&none)
            .encoding
            .as_deref();

        let may_be_pointer = is_unedited(&file) && old_attributes.is_in_lfs;
        if file.is_plain_text() && !may_be_pointer {
            return Ok(file);
        }
        let Some(blob) = last_blob(&file) else {
            // A patch that does not apply has only the attribute to go by.
            if may_be_pointer && file.kind != Kind::Added {
                file.content = Decoded::LfsPointer.content(&file.path);
            }
            return Ok(file);
        };
        if file.content != Content::Text && encoding.is_none() {
            let sample = self.blob(blob, SAMPLE_BYTES).await?;
            if decode(&file.path, &sample) == Decoded::Binary {
                return Ok(file.with_content(Content::Binary));
            }
        }
        let Some(bytes) = self.converted_blob(blob, encoding).await? else {
            return Ok(file.with_content(Content::Unreadable(TOO_LARGE.to_owned())));
        };

        self.with_text(file, &bytes, encoding, old_attributes).await
    }

    /// The file with the lines that follow from its `bytes`, which were converted from `encoding`.
    async fn with_text(
        &self,
        mut file: FileChange,
        bytes: &[u8],
        encoding: Option<&str>,
        old_attributes: &Attributes,
    ) -> Result<FileChange, GitError> {
        let is_deleted = file.kind == Kind::Deleted;
        let text = match decode(&file.path, bytes) {
            Decoded::Text(text) => text,
            // Removing text that cannot be decoded hides nothing.
            Decoded::Undecodable(_) if is_deleted => Cow::Borrowed(bytes),
            other => return Ok(file.with_content(other.content(&file.path))),
        };
        if is_deleted {
            return self.with_diff(&file, &text, b"").await;
        }
        let is_as_git_read_it = encoding.is_none() && matches!(text, Cow::Borrowed(_));
        if file.content != Content::Text || !is_as_git_read_it {
            let old_text = self.old_text(&file, old_attributes).await?;
            file = self.with_diff(&file, &old_text, &text).await?;
        }
        file.note_encoding(&text);
        Ok(file)
    }

    /// Nothing, unless it was text. All of the new text then counts as added.
    async fn old_text(
        &self,
        file: &FileChange,
        attributes: &Attributes,
    ) -> Result<Vec<u8>, GitError> {
        let Some(path) = file.old_path() else {
            return Ok(vec![]);
        };
        let Some(blob) = &file.old_blob else {
            return Ok(vec![]);
        };
        if file.old_mode == Some(Mode::Submodule) {
            return Ok(vec![]);
        }
        let bytes = self
            .converted_blob(blob, attributes.encoding.as_deref())
            .await?;
        match decode(path, &bytes.unwrap_or_default()) {
            Decoded::Text(text) => Ok(text.into_owned()),
            _ => Ok(vec![]),
        }
    }

    /// The same file, with the lines that differ between two texts.
    async fn with_diff(
        &self,
        file: &FileChange,
        old: &[u8],
        new: &[u8],
    ) -> Result<FileChange, GitError> {
        let folder = tempfile::tempdir_in(self.stand_in.path(""))?;
        let old_file = folder.path().join("old");
        let new_file = folder.path().join("new");
        fs::write(&old_file, old)?;
        fs::write(&new_file, new)?;
        let diff = self.stand_in.git(["diff", "--no-index", "--text"]);
        let patch = diff
            .args(DIFF_OPTIONS)
            .args([old_file, new_file])
            .bytes()
            .await?;
        let diffed = aicr_diff::parse(&patch)?.pop().unwrap_or_default();
        Ok(FileChange {
            lines: diffed.lines,
            hunks: diffed.hunks,
            legacy: diffed.legacy,
            ..file.with_content(diffed.content)
        })
    }
}

/// The file's blob after the change, or before it if the change deletes it.
fn last_blob(file: &FileChange) -> Option<&str> {
    let (mode, blob) = match file.kind {
        Kind::Deleted => (file.old_mode, &file.old_blob),
        _ => (file.new_mode, &file.new_blob),
    };
    blob.as_deref().filter(|_| mode != Some(Mode::Submodule))
}

fn is_unedited(file: &FileChange) -> bool {
    file.content == Content::Text && file.lines.is_empty()
}

/// Its names before and after the change.
pub(crate) fn paths_of(file: &FileChange) -> Vec<String> {
    let mut paths = vec![file.path.clone()];
    paths.extend(file.old_path().map(str::to_owned));
    paths.dedup();
    paths
}

/// Gives each file the blobs that its paths have in `changed`.
pub(crate) fn set_blobs(files: Vec<&mut FileChange>, changed: &[ChangedBlob]) {
    let by_path: HashMap<&str, &ChangedBlob> = changed
        .iter()
        .map(|blob| (blob.path.as_str(), blob))
        .collect();
    for file in files {
        let old = file.old_path().and_then(|path| by_path.get(path));
        file.old_blob = old.and_then(|blob| blob.old.clone());
        let new = by_path.get(file.path.as_str());
        file.new_blob = new.and_then(|blob| blob.new.clone());
    }
}
