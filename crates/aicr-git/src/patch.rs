//! Reads a patch with the help of the repository that it was made for.

use std::collections::{BTreeSet, HashSet};

use aicr_diff::FileChange;

use crate::stand_in::StandIn;
use crate::{GitError, Repo, Snapshot, change, listing, partial::Depth};

const INDEX: &str = "patched";

pub struct Patched {
    /// The patch's files. Those that it does not show as plain text are read from the repository,
    /// if that has them.
    pub files: Vec<FileChange>,
    /// The trees before and after the patch, if `HEAD` is one of them.
    pub snapshot: Option<Snapshot>,
}

impl Repo {
    /// `files` are what [`aicr_diff::parse`] found in `patch`.
    pub async fn read_patch(
        &self,
        patch: &[u8],
        mut files: Vec<FileChange>,
    ) -> Result<Patched, GitError> {
        let Some(commit) = self.find("HEAD").await? else {
            return Ok(Patched {
                files,
                snapshot: None,
            });
        };
        let commit = commit.to_string();
        let stand_in = StandIn::new(self).await?;
        stand_in.fetch_trees(&[&commit], Depth::Tips).await?;
        let paths: HashSet<String> = files.iter().flat_map(change::paths_of).collect();
        fetch_patched_files(&stand_in, &commit, &paths).await?;

        let mut snapshot = Snapshot::new(stand_in, commit.clone(), commit.clone());
        if let Some(tree) = apply(&snapshot.stand_in, &commit, patch, None).await? {
            snapshot.head = tree;
        } else if let Some(tree) = apply(&snapshot.stand_in, &commit, patch, Some("-R")).await? {
            snapshot.base = tree;
        }
        let changed = snapshot.changed_blobs().await?;
        // Git may strip other prefixes than we do, and then it has patched other files.
        let applies =
            snapshot.base != snapshot.head && changed.iter().all(|blob| paths.contains(&blob.path));
        if applies {
            change::set_blobs(files.iter_mut().collect(), &changed);
        } else {
            snapshot.base.clone_from(&commit);
            snapshot.head = commit;
            keep_withheld_blobs(&snapshot.stand_in, &mut files).await?;
        }
        Ok(Patched {
            files: snapshot.reread(files).await?,
            snapshot: applies.then_some(snapshot),
        })
    }
}

async fn fetch_patched_files(
    stand_in: &StandIn,
    commit: &str,
    paths: &HashSet<String>,
) -> Result<(), GitError> {
    if !stand_in.is_partial() {
        return Ok(());
    }
    let nothing = stand_in.repo.hash.empty_tree();
    let mut files = stand_in.changed_blobs(nothing, commit, &[]).await?;
    files.retain(|file| paths.contains(&file.path));
    stand_in.fetch(listing::ids(&files)).await
}

/// The tree that `patch` makes of `commit`, if it applies.
async fn apply(
    stand_in: &StandIn,
    commit: &str,
    patch: &[u8],
    direction: Option<&str>,
) -> Result<Option<String>, GitError> {
    stand_in
        .git_on(INDEX, ["read-tree", commit])
        .bytes()
        .await?;
    let apply = stand_in.git_on(INDEX, ["apply", "--cached", "--whitespace=nowarn"]);
    let applied = apply.args(direction).input(patch).run(usize::MAX).await?;
    if applied.code != Some(0) {
        return Ok(None);
    }
    let write = stand_in.git_on(INDEX, ["write-tree", "--missing-ok"]);
    Ok(Some(write.text().await?))
}

/// Forgets the blobs that a patch names, except where they are all that it gives of a file and the
/// repository has them. Anywhere else, a false name would hide the patch's own bytes.
async fn keep_withheld_blobs(stand_in: &StandIn, files: &mut [FileChange]) -> Result<(), GitError> {
    let blobs_of = |file: &FileChange| -> BTreeSet<String> {
        file.old_blob
            .iter()
            .chain(&file.new_blob)
            .cloned()
            .collect()
    };
    let is_id = |id: &String| id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let withheld = files.iter().filter(|file| file.is_withheld);
    let named: BTreeSet<String> = withheld.flat_map(blobs_of).filter(is_id).collect();
    let missing = stand_in.missing(&named).await?;
    for file in files {
        let blobs = blobs_of(file);
        if !(file.is_withheld && blobs.is_subset(&named) && blobs.is_disjoint(&missing)) {
            file.old_blob = None;
            file.new_blob = None;
        }
    }
    Ok(())
}
