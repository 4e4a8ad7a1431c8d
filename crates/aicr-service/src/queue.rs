//! Asking the worker for something.

use aicr_store::{Db, Job, PullRow, RepoId, Store};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;

use crate::clock::now;
use crate::error::Result;

/// What is asked of a pull request, from least to most. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Request {
    /// Bring it up to date, and review it only if it has moved.
    Look,
    /// Publish its results again.
    Publish,
    /// Review it, unless it has results under the same settings.
    Review,
    /// Also retry what has no verdict.
    Retry,
    /// Judge everything anew.
    Afresh,
}

impl Request {
    pub async fn enqueue(self, db: &mut Db, repo_id: RepoId, number: i64) -> Result<()> {
        Ok(db
            .request_job(repo_id, number, "", self as i64, now())
            .await?)
    }

    pub fn of(job: &Job) -> Self {
        [Self::Publish, Self::Review, Self::Retry, Self::Afresh]
            .into_iter()
            .find(|request| *request as i64 == job.taken)
            .unwrap_or(Self::Look)
    }
}

/// Commits requests, and tells this node's worker of them.
#[derive(Clone)]
pub(crate) struct Queue {
    store: Store,
    pub wake: Arc<Notify>,
}

impl Queue {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            wake: Arc::default(),
        }
    }

    /// Only the worker that holds a pull request publishes on it. The caller waits a moment for that,
    /// but the write is safe once it is committed.
    pub(crate) async fn publish_soon(&self, mut db: Db, row: &PullRow) -> Result<()> {
        Request::Publish
            .enqueue(&mut db, row.repo_id, row.number)
            .await?;
        self.commit_and_wake(db).await?;
        for _ in 0..100 {
            tokio::time::sleep(Duration::from_millis(20)).await;
            let Ok(mut db) = self.store.read().await else {
                break;
            };
            if !db
                .has_job(row.repo_id, row.number, now())
                .await
                .unwrap_or(false)
            {
                break;
            }
        }
        Ok(())
    }

    pub(crate) async fn commit_and_wake(&self, db: Db) -> Result<()> {
        db.commit().await?;
        self.wake.notify_one();
        Ok(())
    }
}
