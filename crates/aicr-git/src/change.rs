//! The changed files of a snapshot, and what the base says about them.

use std::{collections::HashMap, fs};

use aicr_diff::{
    Content, FileChange, MAX_PATCH_BYTES, MAX_PATCH_LINES, ParseError, looks_like_text,
};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{GitError, Snapshot, command::Git};

/// Twice git's usual context, which is usually enough to judge a line without opening its file.
const DIFF_OPTIONS: [&str; 6] = [
    "--unified=6",
    "--full-index",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--indent-heuristic",
];
pub(crate) const MAX_FILE_BYTES: usize = 32 << 20;
const SAMPLE_BYTES: usize = 8_000;

impl Snapshot {
    /// Every changed file, in path order.
    pub async fn changed_files(&self) -> Result<Vec<FileChange>, GitError> {
        let threshold = format!("core.bigFileThreshold={MAX_FILE_BYTES}");
        let options = [
            "-c",
            &threshold,
            "diff-tree",
            "-r",
            "-p",
            "-M",
            "-l5000",
            "--ignore-submodules=none",
        ];
        let diff = self
            .git(options)
            .args(DIFF_OPTIONS)
            .args([&self.base, &self.head]);
        let files = aicr_diff::parse(&diff.at_most(MAX_PATCH_BYTES + 1).await?)?;
        let files = stream::iter(files.into_iter().enumerate())
            .map(|(index, file)| self.reread_if_text(index, file));
        let (mut files, mut all, mut lines) = (files.buffered(2), vec![], 0);
        while let Some(file) = files.try_next().await? {
            lines += file.lines.len();
            if lines > MAX_PATCH_LINES {
                return Err(ParseError::TooLarge.into());
            }
            all.push(file);
        }
        Ok(all)
    }

    async fn reread_if_text(&self, index: usize, file: FileChange) -> Result<FileChange, GitError> {
        // Git takes UTF-16 for text if its start has no NUL, and its byte order mark then reads as this.
        let has_mark = file
            .lines
            .first()
            .is_some_and(|line| line.text.starts_with("\u{fffd}\u{fffd}"));
        if file.content == Content::Text && !has_mark {
            return Ok(file);
        }
        let sample = self
            .blob(
                file.new_blob.as_ref().or(file.old_blob.as_ref()),
                SAMPLE_BYTES,
            )
            .await?;
        if !looks_like_text(&file.path, &sample) {
            return Ok(file);
        }
        let names = ["old", "new"].map(|version| format!("{version}{index}"));
        for (blob, name) in [file.old_blob.clone(), file.new_blob.clone()]
            .into_iter()
            .zip(&names)
        {
            let bytes = self.blob(blob.as_ref(), MAX_FILE_BYTES + 1).await?;
            if bytes.len() > MAX_FILE_BYTES {
                let cause =
                    "over the limit of 32 MiB; leave it out with `!` in the criterion's `paths`";
                return Ok(FileChange {
                    content: Content::Unreadable(cause.into()),
                    ..file
                });
            }
            fs::write(
                self.scratch(name),
                encoding_rs::UTF_8.decode(&bytes).0.as_bytes(),
            )?;
        }
        // Outside any repository and with no configuration, since this command obeys all of it.
        let diff = Git::new(&self.scratch(""), ["diff", "--no-index", "--text"])
            .env("GIT_DIR", "/dev/null");
        let diff = diff
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let patch = diff.args(DIFF_OPTIONS).args(&names).bytes().await?;
        let FileChange {
            content,
            lines,
            hunks,
            ..
        } = aicr_diff::parse(&patch)?.pop().unwrap_or_default();
        let content = if file.kind == aicr_diff::Kind::Deleted {
            Content::Text
        } else {
            content
        };
        Ok(FileChange {
            content,
            lines,
            hunks,
            ..file
        })
    }

    async fn blob(&self, id: Option<&String>, limit: usize) -> Result<Vec<u8>, GitError> {
        let Some(id) = id else { return Ok(vec![]) };
        self.git(["cat-file", "blob", id]).at_most(limit).await
    }

    /// Those of `paths` that the base's attributes mark as not written by hand, each with the attribute.
    pub async fn marked_by_base(
        &self,
        paths: &[&str],
    ) -> Result<HashMap<String, String>, GitError> {
        let index = self.scratch("base");
        self.git(["read-tree", "--no-sparse-checkout", &self.base])
            .env("GIT_INDEX_FILE", &index)
            .bytes()
            .await?;
        let query = [
            "check-attr",
            "--cached",
            "--stdin",
            "-z",
            "diff",
            "linguist-vendored",
            "linguist-generated",
        ];
        let input: String = paths.iter().flat_map(|path| [path, "\0"]).collect();
        let output = self
            .git(query)
            .env("GIT_INDEX_FILE", &index)
            .input(input)
            .bytes()
            .await?;
        let output = String::from_utf8_lossy(&output);
        let fields: Vec<&str> = output.split('\0').collect();
        let marks = fields
            .as_chunks()
            .0
            .iter()
            .filter_map(|[path, attribute, value]| match (*attribute, *value) {
                ("diff", "unset") => Some(((*path).to_owned(), "-diff".to_owned())),
                ("linguist-vendored" | "linguist-generated", "set" | "true") => {
                    Some(((*path).into(), (*attribute).into()))
                }
                _ => None,
            });
        Ok(marks.collect())
    }
}
