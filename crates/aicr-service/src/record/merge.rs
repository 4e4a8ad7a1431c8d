//! Puts a merge on record, once, when it is first seen.

use aicr_inherit::Effective;
use aicr_insights::{Held, Merge};
use aicr_store::{Db, RepoRow};

use super::stored::Record;
use crate::error::Result;

/// `record` must be locked, and be that of the merged pull request.
pub(crate) async fn record_merge(
    db: &mut Db,
    repo: &RepoRow,
    record: &Record,
    effective: &Effective,
) -> Result<()> {
    let pull = record.pull()?;
    let merged = pull.merged_at.unwrap_or(record.row.updated);
    // With a lost webhook, a review may end between the merge and our hearing of it. One that was
    // shown ended before, whatever the two clocks say, since the forge is asked before publishing.
    let results = match db.unshown_review_after(record.row.id, merged).await? {
        Some(late) => {
            Record::before(db, record.row.clone(), late)
                .await?
                .view
                .results
        }
        None => record.view.results.clone(),
    };
    let merge = Merge {
        repo_path: repo.path.clone(),
        number: pull.number,
        title: pull.title,
        author: pull.author,
        url: pull.url,
        target_branch: pull.target_branch,
        source_sha: pull.head,
        merged,
        criteria: Held::at_merge(effective, results.as_ref()),
    };
    Ok(db.add_merge(repo, &merge).await?)
}
