//! Reading, saving and restoring settings. The rules are the library crates'.

mod body;
mod parsed;
mod reading;
mod saving;

use std::sync::Arc;

use aicr_inherit::Effective;
use aicr_settings::{Changes, Revision, Saved, Scope};
use aicr_store::{Db, ScopeKind, SettingRow, Store};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::body::read_draft;
use self::parsed::Parsed;
pub use self::reading::{Export, Version};
pub(crate) use self::saving::ensure_repo_setting;
pub use self::saving::{Preview, Restore};
use crate::error::Result;
use crate::names::{key, scope_key};

#[derive(Clone)]
pub struct Settings {
    store: Store,
    parsed: Arc<Parsed>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SettingView {
    #[serde(flatten)]
    pub effective: Effective,
    /// That of the scope's own setting, if it has one.
    #[serde(flatten)]
    pub revision: Option<Revision>,
    /// After an update, what it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
}

impl Settings {
    pub(crate) fn new(store: Store) -> Self {
        Self {
            store,
            parsed: Arc::default(),
        }
    }

    pub(crate) fn parse(&self, row: &SettingRow) -> Result<Arc<Saved>> {
        self.parsed.get(row)
    }

    /// The scope's own setting, if it has one.
    async fn own(&self, db: &mut Db, scope: &Scope) -> Result<Option<Arc<Saved>>> {
        let rows = db.settings(kind_of(scope), &key(scope.path()), &[]).await?;
        rows.first().map(|row| self.parse(row)).transpose()
    }
}

fn kind_of(scope: &Scope) -> ScopeKind {
    scope_key(scope).kind
}
