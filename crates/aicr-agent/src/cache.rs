//! Where judgements are kept between reviews. An entry that cannot be read is a miss.

use std::{io, path::PathBuf};

use async_trait::async_trait;
use aws_lc_rs::digest::SHA256;
use serde::de::DeserializeOwned;

use crate::{Standing, folder::Folder};

/// Texts by key, any of which may be forgotten. They hold the model's words about masked code.
#[async_trait]
pub trait Storage: Send + Sync {
    /// `None` if there is no such entry.
    async fn get(&self, key: &str) -> io::Result<Option<String>>;
    async fn put(&self, entries: Vec<(String, String)>) -> io::Result<()>;
    /// Called once a review is over.
    fn tidy(&self) {}
}

pub struct Cache {
    pub(crate) storage: Box<dyn Storage>,
    reuses: bool,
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

    /// The findings that stood after the last review of the change called `name`. Unlike a
    /// judgement they cannot be had again, so a storage that fails is not taken for an empty one.
    pub async fn standing(&self, name: &str) -> io::Result<Standing> {
        if !self.reuses {
            return Ok(Standing::default());
        }
        let entry = self.storage.get(&standing_key(name)).await?;
        let standing = entry.and_then(|json| serde_json::from_str(&json).ok());
        Ok(standing.unwrap_or_default())
    }

    pub async fn keep_standing(&self, name: &str, standing: &Standing) -> io::Result<()> {
        self.put(standing_key(name), serde_json::json!(standing))
            .await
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
        serde_json::from_str(&self.storage.get(key).await.ok()??).ok()
    }

    pub(crate) async fn put(&self, key: String, entry: serde_json::Value) -> io::Result<()> {
        self.storage.put(vec![(key, entry.to_string())]).await
    }
}

fn standing_key(name: &str) -> String {
    digest(&format!("standing {name}"))
}

/// 128 bits of SHA-256, so that no author can make two patches collide.
pub fn digest(text: &str) -> String {
    hex::encode(
        aws_lc_rs::digest::digest(&SHA256, text.as_bytes())
            .as_ref()
            .split_at(16)
            .0,
    )
}
