//! Bounds how many fetches run at once, so that one slow repository cannot take them all.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{Mutex, Semaphore};

const PER_CORE: usize = 4;
const PER_REPO: usize = 2;

pub(crate) struct GitSlots {
    all: Semaphore,
    by_repo: Mutex<HashMap<String, Arc<Semaphore>>>,
}

impl Default for GitSlots {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self { all: Semaphore::new(PER_CORE * cores), by_repo: Mutex::default() }
    }
}

impl GitSlots {
    /// The slot is held until the result is dropped.
    pub async fn acquire<'a>(&'a self, repo: &str) -> impl Send + use<'a> {
        let new = || Arc::new(Semaphore::new(PER_REPO));
        let own = self.by_repo.lock().await.entry(repo.to_owned()).or_insert_with(new).clone();
        (own.acquire_owned().await, self.all.acquire().await)
    }
}
