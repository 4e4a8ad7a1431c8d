//! Reads whole files as text, by the same rule as the diff.

use aicr_diff::{Content, Decoded, FileChange, decode};

use crate::attributes::Attributes;
use crate::objects::{Entry, MAX_FILE_BYTES};
use crate::{GitError, Snapshot, Version};

pub(crate) const TOO_LARGE: &str =
    "over the limit of 32 MiB; leave it out with `!` in the criterion's `paths`";

/// What a path holds, for a reader.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileText {
    /// U+FFFD stands for bytes that are not UTF-8. For a link, the name that it points to.
    Text(String),
    /// Its entries, with a slash after each folder.
    Folder(Vec<String>),
    Binary,
    /// Text that could not be decoded at all, and why.
    Undecodable(&'static str),
    LfsPointer,
    TooLarge,
    Missing,
}

impl Snapshot {
    /// Fails if the repository cannot answer, so `Missing` means that there is no such file.
    pub async fn read_text(&self, version: Version, path: &str) -> Result<FileText, GitError> {
        let blob = match self.entry(self.tree_of(version), path).await? {
            Some(Entry::File(blob)) => blob,
            Some(Entry::Folder(tree)) => return Ok(FileText::Folder(self.entries(&tree).await?)),
            None => return Ok(FileText::Missing),
        };
        let encoding = self.attributes_of(path).await?.encoding;
        let Some(bytes) = self.converted_blob(&blob, encoding.as_deref()).await? else {
            return Ok(FileText::TooLarge);
        };
        Ok(match decode(path, &bytes) {
            Decoded::Text(text) => FileText::Text(String::from_utf8_lossy(&text).into_owned()),
            Decoded::Binary => FileText::Binary,
            Decoded::Undecodable(cause) => FileText::Undecodable(cause),
            Decoded::LfsPointer => FileText::LfsPointer,
        })
    }

    /// The same file as if all of it were new. `None` if the head has no such file.
    pub async fn read_as_added(&self, file: &FileChange) -> Result<Option<FileChange>, GitError> {
        let Some(Entry::File(blob)) = self.entry(&self.head, &file.path).await? else {
            return Ok(None);
        };
        let attributes = self.attributes_of(&file.path).await?;
        let encoding = attributes.encoding.as_deref();
        let whole = match self.converted_blob(&blob, encoding).await? {
            None => file.with_content(Content::Unreadable(TOO_LARGE.to_owned())),
            Some(bytes) => match decode(&file.path, &bytes) {
                Decoded::Text(text) => file.as_added(text),
                other => file.with_content(other.content(&file.path)),
            },
        };
        Ok(Some(attributes.settle(whole)))
    }

    async fn attributes_of(&self, path: &str) -> Result<Attributes, GitError> {
        let attributes = self.attributes(&[path]).await?.into_values().next();
        Ok(attributes.unwrap_or_default())
    }

    /// A blob's bytes, turned into UTF-8 if they are in the declared `encoding`. `None` if they are
    /// too many.
    pub(crate) async fn converted_blob(
        &self,
        blob: &str,
        encoding: Option<&str>,
    ) -> Result<Option<Vec<u8>>, GitError> {
        let bytes = self.blob(blob, MAX_FILE_BYTES + 1).await?;
        if bytes.len() > MAX_FILE_BYTES {
            return Ok(None);
        }
        // Git stores such a file as UTF-8, unless it was committed before the attribute or by a
        // tool that ignores it.
        let is_converted = aicr_diff::is_utf_8(&bytes) && !bytes.contains(&0);
        match encoding {
            Some(encoding) if !is_converted => self.convert(bytes, encoding).await.map(Some),
            _ => Ok(Some(bytes)),
        }
    }

    /// Git does the converting, so that each encoding's name means what it does to git. Bytes that
    /// are not in that encoding stay as they are.
    async fn convert(&self, bytes: Vec<u8>, encoding: &str) -> Result<Vec<u8>, GitError> {
        let rules = tempfile::NamedTempFile::new_in(self.stand_in.path(""))?;
        std::fs::write(&rules, format!("* working-tree-encoding={encoding}\n"))?;
        let setting = format!("core.attributesFile={}", rules.path().display());
        let stored = self
            .stand_in
            .git([
                "-c",
                &setting,
                "hash-object",
                "-w",
                "--stdin",
                "--path=file",
            ])
            .input(bytes.as_slice())
            .run(usize::MAX)
            .await?;
        if stored.code != Some(0) {
            return Ok(bytes);
        }
        let blob = String::from_utf8_lossy(&stored.output);
        self.blob(blob.trim(), usize::MAX).await
    }
}
