//! What a cache keeps its entries in.

use std::io;

use async_trait::async_trait;

/// Texts by key, any of which may be forgotten. They hold the model's words about masked code.
#[async_trait]
pub trait Storage: Send + Sync {
    /// `None` if there is no such entry.
    async fn get(&self, key: &str) -> io::Result<Option<String>>;
    async fn put(&self, entries: Vec<(String, String)>) -> io::Result<()>;
    /// Called once a review is over.
    fn tidy(&self) {}
}
