//! Deletes old data and unused mirrors, once an hour.

use std::{fs, path::Path, time::Duration};

use aicr_git::Mirror;
use aicr_store::Horizon;

use super::context::Worker;
use crate::clock::{DAY, now, today};
use crate::error::Result;

const JUDGEMENT_DAYS: i64 = 30;
const SPENDING_DAYS: i64 = 30;
const MIRROR_LIFE: Duration = Duration::from_secs(14 * 24 * 3_600);

impl Worker {
    /// Never ends.
    pub(super) async fn keep_expiring(&self) {
        loop {
            if let Err(error) = self.expire().await {
                tracing::warn!(%error, "old data could not be deleted");
            }
            let mirrors = self.config.mirrors.clone();
            tokio::task::spawn_blocking(move || delete_unused_mirrors(&mirrors));
            tokio::time::sleep(Duration::from_secs(3_600)).await;
        }
    }

    async fn expire(&self) -> Result<()> {
        let history = now() - DAY * i64::from(self.config.retention_days);
        let horizon = Horizon {
            history,
            judgements: history.max(now() - JUDGEMENT_DAYS * DAY),
            day: today() - SPENDING_DAYS,
        };
        // In batches, so that other writers get their turn.
        let mut may_be_more = true;
        while may_be_more {
            let mut db = self.store.write().await?;
            may_be_more = db.expire(horizon).await?;
            db.commit().await?;
        }
        Ok(())
    }
}

fn delete_unused_mirrors(mirrors: &Path) {
    let Ok(entries) = fs::read_dir(mirrors) else {
        return;
    };
    for folder in entries.flatten().map(|entry| entry.path()) {
        let unused_for = Mirror::new(&folder).unused_for();
        if unused_for.is_some_and(|age| age > MIRROR_LIFE) {
            // It is only a cache, and the next hour brings another try.
            let _ = fs::remove_dir_all(folder);
        }
    }
}
