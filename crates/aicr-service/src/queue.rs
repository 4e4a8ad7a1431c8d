//! Tells the worker that there is something to do.

use std::sync::Arc;
use std::time::Duration;

use aicr_results::Request;
use aicr_store::{Db, PullRow, Store, Task};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::clock::now;
use crate::error::Result;

/// How long a caller waits for its write to reach the forge.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Queue {
    store: Store,
    pub wake: Arc<Notify>,
}

/// Asks for work on a pull request, in the transaction that gives the reason.
pub(crate) async fn request(db: &mut Db, pull: &PullRow, request: Request) -> Result<()> {
    let task = Task::Pull(pull.number);
    Ok(db.request_job(pull.repo_id, &task, request, now()).await?)
}

impl Queue {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            wake: Arc::default(),
        }
    }

    /// Other nodes find the work within half a second.
    pub async fn commit_and_wake(&self, db: Db) -> Result<()> {
        db.commit().await?;
        self.wake.notify_one();
        Ok(())
    }

    /// Only the worker that holds a pull request publishes on it. The caller waits a moment for
    /// that, but its write is safe once it is committed.
    pub async fn commit_and_publish(&self, mut db: Db, pull: &PullRow) -> Result<()> {
        request(&mut db, pull, Request::Look).await?;
        self.commit_and_wake(db).await?;
        let _ = timeout(PATIENCE, self.until_published(pull)).await;
        Ok(())
    }

    async fn until_published(&self, pull: &PullRow) -> Result<()> {
        loop {
            sleep(Duration::from_millis(5)).await;
            let mut db = self.store.read().await?;
            let now = db.pull(pull.repo_id, pull.number).await?;
            if now.is_none_or(|now| now.published_revision >= pull.revision) {
                return Ok(());
            }
        }
    }
}
