//! Limits how fast one key may write. Versions and the audit log are kept for good, so a script
//! that runs away would fill the disk.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use aicr_store::{KeyId, PrincipalId};

use crate::actor::Actor;
use crate::error::{Error, Result};

const MINUTE: Duration = Duration::from_secs(60);

pub(super) struct WriteRate {
    limit: u32,
    minutes: Mutex<HashMap<Writer, Minute>>,
}

/// Each key counts on its own, so that another key of the same user can still revoke it.
#[derive(PartialEq, Eq, Hash)]
struct Writer {
    user: PrincipalId,
    key: Option<KeyId>,
}

struct Minute {
    began: Instant,
    writes: u32,
}

impl WriteRate {
    pub fn new(writes_a_minute: u32) -> Self {
        Self {
            limit: writes_a_minute,
            minutes: Mutex::default(),
        }
    }

    pub fn admit(&self, actor: &Actor) -> Result<()> {
        let mut minutes = self.minutes.lock().unwrap_or_else(PoisonError::into_inner);
        minutes.retain(|_, minute| minute.began.elapsed() < MINUTE);
        let writer = Writer {
            user: actor.id,
            key: actor.presented_key(),
        };
        let minute = minutes.entry(writer).or_insert(Minute {
            began: Instant::now(),
            writes: 0,
        });
        if minute.writes >= self.limit {
            return Err(Error::TooFast {
                limit: self.limit,
                seconds: MINUTE.saturating_sub(minute.began.elapsed()).as_secs() + 1,
            });
        }
        minute.writes += 1;
        Ok(())
    }
}
