//! Reads several files with one run of git, for uses that can do without any of them.

use crate::objects::tree_path;
use crate::{GitError, Snapshot, Version};

const MAX_BYTES: usize = 4 << 20;

impl Snapshot {
    /// The bytes of each of `paths`, following links within the tree. `None` stands for anything
    /// but a file that is at hand, and for what lies past 4 MiB in all.
    pub async fn read_those_at_hand(
        &self,
        version: Version,
        paths: &[&str],
    ) -> Result<Vec<Option<Vec<u8>>>, GitError> {
        let tree = self.tree_of(version);
        let mut input = String::new();
        for path in paths {
            // With no path this names the tree itself, which is no file.
            let path = tree_path(path).filter(|path| !path.contains(['\n', '\r']));
            input += &format!("{tree}:{}\n", path.unwrap_or_default());
        }
        let read = self.stand_in.git([
            "cat-file",
            "--batch=%(objecttype) %(objectsize)",
            "--follow-symlinks",
        ]);
        let output = read.input(input).run(MAX_BYTES).await?.output;
        let mut rest = output.as_slice();
        Ok(paths.iter().map(|_| next_file(&mut rest)).collect())
    }

    /// Makes sure that a partial clone has those of `paths` that exist.
    pub async fn fetch(&self, version: Version, paths: &[&str]) -> Result<(), GitError> {
        self.stand_in
            .fetch_files(self.tree_of(version), paths)
            .await
    }
}

/// Takes one answer off `output`: a line that ends in `missing`, or `KIND SIZE` and that many bytes.
fn next_file(output: &mut &[u8]) -> Option<Vec<u8>> {
    let heading_bytes = output.iter().position(|byte| *byte == b'\n')? + 1;
    let heading = String::from_utf8_lossy(output.split_off(..heading_bytes)?);
    let (kind, size) = heading.trim_end().rsplit_once(' ')?;
    let size: usize = size.parse().ok()?;
    let Some(content) = output.split_off(..size + 1) else {
        *output = &[];
        return None;
    };
    let bytes = content.strip_suffix(b"\n")?;
    (kind == "blob").then(|| bytes.to_vec())
}
