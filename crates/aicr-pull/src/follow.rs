//! Finds out where the lines of earlier findings went.

use std::collections::BTreeSet;

use aicr_diff::{FileChange, Kind, Line, LineKind};
use aicr_forge::{Forge, PullRequest};
use aicr_git::{Mirror, Repo};
use aicr_results::{CommitSha, Edit, FileEdits, Moves, Review, Trail};

use crate::{error::PullError, fetch::fetch_with};

/// No pull request has this number, so an earlier head that is kept under it displaces none.
const NO_PULL: u64 = 0;

/// The moves from the head of `trail` to that of `pull`, whose commits `repo` has.
pub async fn follow(
    forge: &dyn Forge,
    pull: &PullRequest,
    mirror: &Mirror,
    repo: &Repo,
    trail: &Trail,
    review: &Review,
) -> Moves {
    let Some(earlier) = trail.head().filter(|earlier| **earlier != pull.head) else {
        return Moves::none();
    };
    let diff = async {
        ensure_fetched(forge, pull, mirror, repo, earlier).await?;
        let mut paths: BTreeSet<&str> = trail.paths();
        let files = repo.diff_between(earlier, &pull.head, &paths).await?;
        if files.iter().all(|file| file.kind != Kind::Deleted) {
            return Ok::<_, PullError>(files);
        }
        // A file that is gone may have been renamed to any that the pull request changes.
        paths.extend(review.coverage.reviewed.iter().map(String::as_str));
        paths.extend(review.coverage.skipped.iter().map(|it| it.path.as_str()));
        Ok(repo.diff_between(earlier, &pull.head, &paths).await?)
    };
    match diff.await {
        Ok(files) => Moves::Known(files.iter().filter_map(edits_of).collect()),
        // A forge may have dropped a commit that was pushed over.
        Err(_) => Moves::Unknown,
    }
}

async fn ensure_fetched(
    forge: &dyn Forge,
    pull: &PullRequest,
    mirror: &Mirror,
    repo: &Repo,
    commit: &CommitSha,
) -> Result<(), PullError> {
    if repo.find(commit.as_str()).await?.is_none() {
        fetch_with(forge, mirror, &pull.target_branch, Some((NO_PULL, commit))).await?;
    }
    Ok(())
}

/// The file's earlier path and its edits; `None` for a new file.
fn edits_of(file: &FileChange) -> Option<(String, FileEdits)> {
    let is_context = |line: &Line| line.kind == LineKind::Context;
    let runs = file.lines.chunk_by(|a, b| is_context(a) == is_context(b));
    let mut edits: Vec<Edit> = runs.filter_map(edit_of).collect();
    // Git shows no lines of a file that it takes for binary, so any of them may have changed.
    if edits.is_empty() && file.old_blob != file.new_blob {
        edits.push(Edit {
            old: 1..u32::MAX,
            new: 1..u32::MAX,
        });
    }
    let path = file.path.clone();
    Some((file.old_path()?.to_owned(), FileEdits { path, edits }))
}

/// `None` for a run of unchanged lines.
fn edit_of(run: &[Line]) -> Option<Edit> {
    let first = run.first().filter(|it| it.kind != LineKind::Context)?;
    let count = |kind| run.iter().filter(|line| line.kind == kind).count() as u32;
    Some(Edit {
        old: first.old..first.old + count(LineKind::Removed),
        new: first.new..first.new + count(LineKind::Added),
    })
}
