//! One allowance of tokens, reserved before every call.

use std::sync::{Mutex, MutexGuard, PoisonError};

use aicr_results::Usage;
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
    /// As the provider counted it.
    usage: Usage,
    reserved: u64,
}

/// Holds tokens until it is dropped, and then charges `spent` of them.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    pub tokens: u64,
    pub spent: u64,
    pub usage: Usage,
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

    /// What the provider has billed for the calls that have ended.
    pub fn usage(&self) -> Usage {
        self.state().usage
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
                        usage: Usage::default(),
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
        state.usage = state.usage + self.usage;
        self.budget.settled.notify_waiters();
    }
}
