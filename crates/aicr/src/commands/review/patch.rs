//! A change that is given as a patch.

use std::io::{self, Read};
use std::path::Path;

use aicr_agent::Change;
use aicr_git::Repo;
use anyhow::{Context, Result, ensure};

const STANDARD_INPUT: &str = "-";

/// The model can look beyond the patch only if it belongs to `repo`'s `HEAD`.
pub async fn from_patch(path: &Path, repo: Option<&Repo>) -> Result<Change> {
    let name = if path == Path::new(STANDARD_INPUT) {
        "the patch on standard input".to_owned()
    } else {
        path.display().to_string()
    };
    let unreadable = || format!("could not read {name}");

    // On a thread of its own, so that Ctrl-C is heard while standard input is silent.
    let path = path.to_owned();
    let patch = tokio::task::spawn_blocking(move || read(&path)).await?;
    let patch = patch.with_context(unreadable)?;
    let files = aicr_diff::parse(&patch).with_context(unreadable)?;
    // A command that failed earlier in a pipe leaves just this.
    ensure!(
        !files.is_empty(),
        "{name} is empty, so there is nothing to review"
    );

    let Some(repo) = repo else {
        return Ok(Change::new(files, None).await?);
    };
    let patched = repo.read_patch(&patch, files).await?;
    Ok(Change::new(patched.files, patched.snapshot).await?)
}

/// Stops one byte past the limit, which is enough for the parser to refuse it.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == Path::new(STANDARD_INPUT) {
        Box::new(io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    };
    let mut patch = vec![];
    let limit = aicr_diff::MAX_PATCH_BYTES as u64 + 1;
    source.take(limit).read_to_end(&mut patch)?;
    Ok(patch)
}
