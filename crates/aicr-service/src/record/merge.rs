//! Puts a merge on record, once, when it is first seen.

use aicr_inherit::Effective;
use aicr_insights::{Held, Merge};
use aicr_results::Review;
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
    let results = results_at(db, record, merged).await?;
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

async fn results_at(db: &mut Db, record: &Record, merged: i64) -> Result<Option<Review>> {
    // With a lost webhook, a review may end between the merge and our hearing of it. Our clock and
    // the forge's may differ, but a review that the forge shows is surely in time, because we ask
    // whether the pull request is open before we publish.
    let mut earlier = None;
    if let Some(late) = db.unshown_review_after(record.row.id, merged).await? {
        earlier = Some(Record::before(db, record.row.clone(), late).await?);
    }
    let record = earlier.as_ref().unwrap_or(record);
    let unmoved = record.before_branch_had_head(db).await?;
    Ok(unmoved.as_ref().unwrap_or(record).view.results.clone())
}
