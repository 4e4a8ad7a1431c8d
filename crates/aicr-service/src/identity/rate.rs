//! Limits how fast one key may write. Versions and the audit log are kept for good, so a script
//! that runs away would fill the disk.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Identity;
use crate::actor::Actor;
use crate::error::{Error, Result};

const MINUTE: Duration = Duration::from_secs(60);

/// For each user and key, when its minute began and how often it has written since. Another key of
/// the same user can still revoke it.
pub(crate) type Writes = Mutex<HashMap<(i64, i64), (Instant, u32)>>;

impl Identity {
    /// Counts a request that is not a plain read, and refuses it past the limit.
    pub fn admit_write(&self, actor: &Actor) -> Result<()> {
        let (mut writes, limit) = (
            self.writes.lock().unwrap_or_else(PoisonError::into_inner),
            self.writes_a_minute,
        );
        writes.retain(|_, (began, _)| began.elapsed() < MINUTE);
        let (began, count) = writes
            .entry((actor.id, actor.presented_key()))
            .or_insert((Instant::now(), 0));
        if *count >= limit {
            return Err(Error::TooFast {
                limit,
                seconds: MINUTE.saturating_sub(began.elapsed()).as_secs() + 1,
            });
        }
        *count += 1;
        Ok(())
    }
}
