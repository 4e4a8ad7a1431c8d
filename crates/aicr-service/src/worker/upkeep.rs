//! What is done by the clock: the sweep for missed webhooks, and retention.

use std::collections::BTreeMap;
use std::{fs, time::Duration};

use aicr_store::RepoRow;
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::Worker;
use crate::clock::{DAY, millis, now, signed};
use crate::error::Result;
use crate::reviews::{INSIGHT_DAYS, pulls};

const SWEEP_PATIENCE: Duration = Duration::from_secs(60);
const JUDGEMENT_DAYS: i64 = 30;
const MIRROR_LIFE: Duration = Duration::from_secs(14 * 24 * 3_600);

impl Worker {
    /// Never ends.
    pub(super) async fn keep_up(&self) {
        let sweeping = async {
            loop {
                self.sweep()
                    .await
                    .unwrap_or_else(|error| tracing::warn!(%error, "the sweep failed"));
                sleep(self.config.sweep_every.min(Duration::from_secs(1))).await;
            }
        };
        let expiring = async {
            loop {
                self.expire().await.unwrap_or_else(
                    |error| tracing::warn!(%error, "old data could not be deleted"),
                );
                sleep(Duration::from_secs(3_600)).await;
            }
        };
        tokio::join!(sweeping, expiring);
    }

    async fn sweep(&self) -> Result<()> {
        let mut db = self.store.write().await?;
        let due = db
            .claim_sweeps(now(), now() + millis(self.config.sweep_every), 16)
            .await?;
        db.commit().await?;
        // A repository that is rate-limited waits for its next turn, and holds up no other.
        let sweeps = due
            .into_iter()
            .map(|repo| timeout(SWEEP_PATIENCE, self.sweep_repo(repo)));
        for outcome in join_all(sweeps.collect::<Vec<_>>())
            .await
            .into_iter()
            .flatten()
        {
            outcome
                .unwrap_or_else(|error| tracing::warn!(%error, "a repository could not be swept"));
        }
        Ok(())
    }

    /// Asks for a look at each pull request that is not as we last left it, or has results to publish.
    async fn sweep_repo(&self, repo: RepoRow) -> Result<()> {
        let reach = self.forge_repos.open(repo).await?;
        let known = self.store.read().await?.open_pulls(reach.row.id).await?;
        let mut known: BTreeMap<i64, String> = known
            .into_iter()
            .map(|row| (row.number, row.settled))
            .collect();
        let open = reach.forge.open_pulls().await?.into_iter();
        let moved = open
            .filter(|pull| known.remove(&signed(pull.number)) != Some(pulls::change_key(pull)))
            .map(|pull| signed(pull.number));
        let mut numbers: Vec<i64> = moved.collect();
        numbers.extend(known.into_keys());
        numbers.extend(
            self.store
                .read()
                .await?
                .pulls_with_open_runs(reach.row.id)
                .await?,
        );
        if numbers.is_empty() {
            return Ok(());
        }
        let mut db = self.store.write().await?;
        for number in numbers {
            db.ensure_job(reach.row.id, number, now()).await?;
        }
        self.queue.commit_and_wake(db).await
    }

    async fn expire(&self) -> Result<()> {
        let before = now() - DAY * i64::from(self.config.retention_days);
        loop {
            let mut db = self.store.write().await?;
            let may_be_more = db
                .expire(
                    before,
                    before.max(now() - JUDGEMENT_DAYS * DAY),
                    now() / DAY - INSIGHT_DAYS as i64,
                )
                .await?;
            db.commit().await?;
            if !may_be_more {
                break;
            }
        }
        let mirrors = fs::read_dir(&self.config.mirrors)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let unused: Vec<_> = mirrors
            .filter(|folder| {
                aicr_git::Mirror::new(folder)
                    .unused_for()
                    .is_some_and(|age| age > MIRROR_LIFE)
            })
            .collect();
        tokio::task::spawn_blocking(move || {
            unused
                .into_iter()
                .for_each(|folder| _ = fs::remove_dir_all(folder))
        });
        Ok(())
    }
}
