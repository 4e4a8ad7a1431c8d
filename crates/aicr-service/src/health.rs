//! Whether this node can do its work.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use aicr_store::{Store, StoreError};
use tokio::sync::Mutex;

use crate::error::{Error, Result};

/// Anyone may ask, and finding out takes real writes, so an answer holds for this long.
const ANSWER_LIFE: Duration = Duration::from_secs(1);
/// More than a file system keeps beside a file's name, so that it has to find free blocks.
const PROBE_BYTES: usize = 16 * 1_024;

pub struct Health {
    store: Store,
    data_folder: PathBuf,
    last_answer: Mutex<Option<Answer>>,
}

struct Answer {
    at: Instant,
    is_ready: bool,
}

impl Health {
    pub(crate) fn new(store: Store, data_folder: PathBuf) -> Self {
        Self {
            store,
            data_folder,
            last_answer: Mutex::default(),
        }
    }

    /// Fails unless both the database and the data folder can be written. The cause is logged.
    pub async fn check_ready(&self) -> Result<()> {
        let mut last_answer = self.last_answer.lock().await;
        let is_ready = match &*last_answer {
            Some(answer) if answer.at.elapsed() < ANSWER_LIFE => answer.is_ready,
            _ => {
                let is_ready = self.can_write().await;
                *last_answer = Some(Answer {
                    at: Instant::now(),
                    is_ready,
                });
                is_ready
            }
        };
        if is_ready {
            Ok(())
        } else {
            Err(Error::NotReady)
        }
    }

    async fn can_write(&self) -> bool {
        if let Err(error) = self.write_to_database().await {
            tracing::error!(%error, "the database cannot be written");
            return false;
        }
        let folder = self.data_folder.clone();
        let written = tokio::task::spawn_blocking(move || write_to_folder(&folder)).await;
        if let Err(error) = written.unwrap_or_else(|panic| Err(panic.into())) {
            tracing::error!(%error, "the data folder cannot be written");
            return false;
        }
        true
    }

    async fn write_to_database(&self) -> std::result::Result<(), StoreError> {
        let mut db = self.store.write_urgently().await?;
        db.write_probe().await?;
        db.commit().await
    }
}

fn write_to_folder(folder: &Path) -> std::io::Result<()> {
    let mut file = tempfile::tempfile_in(folder)?;
    // Some file systems store zeros in no space at all.
    file.write_all(&[0xA5; PROBE_BYTES])?;
    file.sync_all()
}
