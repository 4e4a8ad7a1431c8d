//! How many reviews this node runs at once. Looking at a pull request and publishing on it take no
//! slot, so that an outdated pass never waits behind other people's reviews.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aicr_store::{Capacity, RepoId};

/// However many pull requests one repository has, it leaves room for the others.
const MAX_PER_REPO: usize = 16;

/// How many jobs this node runs beside its reviews.
const SPARE_JOBS: usize = 64;
const SPARE_JOBS_PER_REPO: usize = 8;

#[derive(Clone)]
pub(super) struct ReviewSlots {
    most: usize,
    most_per_repo: usize,
    taken: Arc<Mutex<HashMap<RepoId, usize>>>,
}

/// Held until it is dropped.
pub(super) struct ReviewSlot {
    slots: ReviewSlots,
    repo_id: RepoId,
}

impl ReviewSlots {
    pub fn new(most: usize) -> Self {
        Self {
            most,
            most_per_repo: MAX_PER_REPO.min(most.div_ceil(2)),
            taken: Arc::default(),
        }
    }

    pub fn max_jobs(&self) -> usize {
        self.most.saturating_add(SPARE_JOBS)
    }

    /// `jobs` has the repository of each job that this node runs.
    pub fn capacity(&self, jobs: impl Iterator<Item = RepoId>) -> Capacity {
        let mut running: HashMap<RepoId, usize> = HashMap::new();
        for repo_id in jobs {
            *running.entry(repo_id).or_default() += 1;
        }
        running.retain(|_, jobs| *jobs >= self.most_per_repo + SPARE_JOBS_PER_REPO);
        let taken = self.taken();
        let full = taken.iter().filter(|(_, it)| **it >= self.most_per_repo);
        Capacity {
            repos_without_room: running.into_keys().collect(),
            has_slots: taken.values().sum::<usize>() < self.most,
            repos_without_slots: full.map(|(repo_id, _)| *repo_id).collect(),
        }
    }

    pub fn try_take(&self, repo_id: RepoId) -> Option<ReviewSlot> {
        let mut taken = self.taken();
        let of_repo = taken.get(&repo_id).copied().unwrap_or(0);
        if of_repo >= self.most_per_repo || taken.values().sum::<usize>() >= self.most {
            return None;
        }
        taken.insert(repo_id, of_repo + 1);
        Some(ReviewSlot {
            slots: self.clone(),
            repo_id,
        })
    }

    fn taken(&self) -> MutexGuard<'_, HashMap<RepoId, usize>> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for ReviewSlot {
    fn drop(&mut self) {
        let mut taken = self.slots.taken();
        if let Some(count @ 2..) = taken.remove(&self.repo_id) {
            taken.insert(self.repo_id, count - 1);
        }
    }
}
