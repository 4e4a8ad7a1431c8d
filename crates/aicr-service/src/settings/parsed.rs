//! Reading a setting compiles its patterns, so the newest version of each is kept.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aicr_settings::Saved;
use aicr_store::{SettingId, SettingRow};

use crate::error::Result;

const MAX_KEPT: usize = 20_000;

#[derive(Default)]
pub(super) struct Parsed(Mutex<HashMap<SettingId, Arc<Saved>>>);

impl Parsed {
    pub fn get(&self, row: &SettingRow) -> Result<Arc<Saved>> {
        if let Some(saved) = self.lock().get(&row.id)
            && saved.revision.version == row.version
        {
            return Ok(saved.clone());
        }
        let saved: Arc<Saved> = Arc::new(serde_json::from_str(&row.body)?);
        let mut kept = self.lock();
        if kept.len() >= MAX_KEPT {
            kept.clear();
        }
        let is_newest = kept
            .get(&row.id)
            .is_none_or(|other| other.revision.version < row.version);
        if is_newest {
            kept.insert(row.id, saved.clone());
        }
        Ok(saved)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<SettingId, Arc<Saved>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
