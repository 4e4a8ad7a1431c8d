//! Where judgements are kept between reviews. An entry that cannot be read is a miss.

use std::{io, path::PathBuf};

use serde::de::DeserializeOwned;

use crate::stored::folder::Folder;
use crate::stored::storage::Storage;

pub struct Cache {
    pub(crate) storage: Box<dyn Storage>,
    pub(crate) reuses: bool,
}

impl Cache {
    /// A cache of at most 256 MiB in a folder.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self::bounded(folder, 256 << 20)
    }

    pub fn bounded(folder: impl Into<PathBuf>, max_bytes: u64) -> Self {
        Self::on(Folder::new(folder.into(), max_bytes))
    }

    pub fn on(storage: impl Storage + 'static) -> Self {
        Self {
            storage: Box::new(storage),
            reuses: true,
        }
    }

    /// Reuses nothing, and stores the new judgements over the old.
    pub fn afresh(self) -> Self {
        Self {
            reuses: false,
            ..self
        }
    }

    /// An entry, unless this review is to start afresh.
    pub(crate) async fn reuse<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        if self.reuses {
            self.get(key).await
        } else {
            None
        }
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let json = self.storage.get(key).await.ok().flatten()?;
        serde_json::from_str(&json).ok()
    }

    pub(crate) async fn put(&self, key: String, entry: serde_json::Value) -> io::Result<()> {
        self.storage.put(vec![(key, entry.to_string())]).await
    }
}
