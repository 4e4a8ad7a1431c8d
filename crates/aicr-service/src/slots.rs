//! Bounds how much work on one thing runs at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const FETCHES_PER_CORE: usize = 4;

/// `EACH` slots for every key.
#[derive(Default)]
pub(crate) struct Slots<const EACH: usize>(Mutex<HashMap<String, Weak<Semaphore>>>);

/// Held until it is dropped.
pub(crate) struct Slot {
    _permit: Option<OwnedSemaphorePermit>,
}

impl<const EACH: usize> Slots<EACH> {
    pub async fn acquire(&self, key: &str) -> Slot {
        Slot {
            _permit: self.semaphore(key).acquire_owned().await.ok(),
        }
    }

    fn semaphore(&self, key: &str) -> Arc<Semaphore> {
        let mut in_use = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|_, semaphore| semaphore.strong_count() > 0);
        let semaphore = in_use
            .get(key)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| Semaphore::new(EACH).into());
        in_use.insert(key.to_owned(), Arc::downgrade(&semaphore));
        semaphore
    }
}

/// One slow repository cannot take them all.
pub(crate) struct GitSlots {
    all: Semaphore,
    by_repo: Slots<2>,
}

impl Default for GitSlots {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self {
            all: Semaphore::new(FETCHES_PER_CORE * cores),
            by_repo: Slots::default(),
        }
    }
}

impl GitSlots {
    /// The slot is held until the result is dropped.
    pub async fn acquire<'a>(&'a self, repo: &str) -> impl Send + use<'a> {
        (self.by_repo.acquire(repo).await, self.all.acquire().await)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    #[test]
    fn a_slow_repository_leaves_slots_for_the_others() {
        let slots = super::GitSlots::default();
        let mut slow: Vec<_> = (0..1_000)
            .filter_map(|_| slots.acquire("slow").now_or_never())
            .collect();
        assert_eq!(slow.len(), 2);
        assert!(slots.acquire("other").now_or_never().is_some());
        slow.pop();
        assert!(slots.acquire("slow").now_or_never().is_some());
    }
}
