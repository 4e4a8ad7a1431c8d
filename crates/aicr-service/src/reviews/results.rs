//! Reading one pull request's results.

use aicr_results::Review;
use aicr_store::{Db, ListedPull, RunId};

use super::Reviews;
use super::shapes::{HeadResults, Pull, PullRef, Run, StoredOverview};
use crate::actor::Actor;
use crate::clock::now;
use crate::error::{Error, Result};
use crate::record::{Attachment, Record};

const MAX_RUNS: i64 = 50;

/// All that the results page shows.
#[derive(Debug)]
pub struct PullDetails {
    pub pull: Pull,
    /// Newest first.
    pub runs: Vec<Run>,
    pub shown: Option<ShownRun>,
    /// Whether a worker has, or is about to have, this pull request.
    pub is_busy: bool,
    /// Whether the forge shows all that is on record.
    pub is_published: bool,
}

/// The results as they stood after one run.
#[derive(Debug)]
pub struct ShownRun {
    pub run_id: i64,
    pub review: Review,
    pub attachment: Attachment,
    /// Whether these are the results of the pull request as it is now.
    pub is_current: bool,
}

impl Reviews {
    pub async fn head_results(&self, actor: &Actor, at: &PullRef) -> Result<HeadResults> {
        let (_, record) = self.stored(actor, at).await?;
        self.results_of(&record).await
    }

    pub async fn overview(&self, actor: &Actor, at: &PullRef) -> Result<StoredOverview> {
        let (_, record) = self.stored(actor, at).await?;
        StoredOverview::of(&record.view)
            .ok_or_else(|| Error::NotFound("this pull request has no overview yet".into()))
    }

    /// With the results of `run_id`, or else the latest.
    pub async fn details(
        &self,
        actor: &Actor,
        at: &PullRef,
        run_id: Option<i64>,
    ) -> Result<PullDetails> {
        let (repo, record) = self.stored(actor, at).await?;
        let row = record.row.clone();
        let mut db = self.store.read().await?;
        if let Some(id) = run_id
            && db.run_of(row.id, RunId(id)).await?.is_none()
        {
            let message = format!("this pull request has no run {id}");
            return Err(Error::NotFound(message));
        }
        let runs = db.runs(row.id, MAX_RUNS).await?;
        Ok(PullDetails {
            runs: runs.into_iter().map(Run::from).collect(),
            shown: shown_run(&mut db, record, run_id.map(RunId)).await?,
            is_busy: db.has_job(repo.id, row.number, now()).await?,
            is_published: row.is_published(),
            pull: Pull::new(ListedPull {
                path: repo.path,
                is_active: repo.is_active,
                repo_trouble: repo.trouble,
                pull: row,
            })?,
        })
    }

    pub(super) async fn results_of(&self, record: &Record) -> Result<HeadResults> {
        let run = match record.current_run() {
            Some(id) => self.store.read().await?.run_of(record.row.id, id).await?,
            None => None,
        };
        Ok(HeadResults::new(record.row.number, &record.view, run))
    }
}

async fn shown_run(db: &mut Db, record: Record, wanted: Option<RunId>) -> Result<Option<ShownRun>> {
    let current = record.current_run();
    let run_id = match wanted.or(current) {
        Some(id) => Some(id),
        None => db.newest_run_with_results(record.row.id).await?,
    };
    let Some(run_id) = run_id else {
        return Ok(None);
    };
    let is_current = Some(run_id) == current;
    let record = if is_current {
        Some(record)
    } else {
        Record::after_run(db, record.row, run_id).await?
    };
    let Some(record) = record else {
        return Ok(None);
    };
    let attachment = record.attachment(db).await?;
    Ok(record.view.results.map(|review| ShownRun {
        run_id: run_id.0,
        review,
        attachment,
        is_current,
    }))
}
