//! One allowance of tokens, reserved before every call.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// Several reviews may share one.
pub struct Budget {
    pub(crate) limit: u64,
    state: Mutex<State>,
    settled: Notify,
}

#[derive(Default)]
struct State {
    spent: u64,
    reserved: u64,
}

/// Holds tokens until it is dropped, and then charges `spent` of them.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    pub tokens: u64,
    pub spent: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            state: Mutex::default(),
            settled: Notify::new(),
        }
    }

    /// Room for a dozen rounds of look-ups on every batch of work of this estimated size.
    pub fn default_limit(estimated_tokens: u64) -> u64 {
        (500_000 + 15 * estimated_tokens).min(50_000_000)
    }

    pub fn spent(&self) -> u64 {
        self.state().spent
    }

    /// Reserves `most` tokens, waiting for calls in flight to give back what they did not use. The
    /// last call may get fewer, but never fewer than `least`.
    pub(crate) async fn reserve(&self, least: u64, most: u64) -> Option<Reservation<'_>> {
        loop {
            let settled = self.settled.notified();
            {
                let mut state = self.state();
                let free = self
                    .limit
                    .saturating_sub(state.spent.saturating_add(state.reserved));
                if free >= most || (state.reserved == 0 && free >= least) {
                    let tokens = free.min(most);
                    state.reserved += tokens;
                    return Some(Reservation {
                        budget: self,
                        tokens,
                        spent: 0,
                    });
                }
                if state.reserved == 0 {
                    return None;
                }
            }
            settled.await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.state();
        state.reserved -= self.tokens;
        state.spent = state.spent.saturating_add(self.spent);
        self.budget.settled.notify_waiters();
    }
}
