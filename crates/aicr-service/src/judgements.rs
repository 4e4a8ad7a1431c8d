//! Stored judgements, in the database.

use aicr_agent::{Cache, Storage};
use aicr_settings::SpacePath;
use aicr_store::Store;
use async_trait::async_trait;

use crate::clock::now;
use crate::names::key;

/// Shared by all nodes, and never across accounts.
pub(crate) fn judgements(store: &Store, space: &SpacePath) -> Cache {
    Cache::on(Judgements {
        store: store.clone(),
        account: key(space.account()),
    })
}

struct Judgements {
    store: Store,
    account: String,
}

#[async_trait]
impl Storage for Judgements {
    async fn get(&self, key: &str) -> std::io::Result<Option<String>> {
        let read = async { self.store.read().await?.judgement(&self.account, key).await };
        read.await.map_err(std::io::Error::other)
    }

    async fn put(&self, mut entries: Vec<(String, String)>) -> std::io::Result<()> {
        // In one order everywhere, so that two writers cannot deadlock.
        entries.sort();
        let write = async {
            let mut db = self.store.write().await?;
            for (key, body) in &entries {
                db.save_judgement(&self.account, key, body, now()).await?;
            }
            db.commit().await
        };
        write.await.map_err(std::io::Error::other)
    }
}
