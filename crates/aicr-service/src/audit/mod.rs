//! Who changed, bypassed or re-ran what. An entry is written in the same transaction as its deed.

mod deed;

use aicr_access::Permission;
use aicr_settings::SpacePath;
use aicr_store::{AuditRow, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::deed::{Action, Deed, audit_pull, record};
use crate::actor::Actor;
use crate::error::Result;
use crate::names::key;
use crate::paging::{Page, Paging};

#[derive(Debug, Serialize, JsonSchema)]
pub struct AuditEntry {
    pub at: i64,
    pub actor: String,
    pub action: String,
    /// Where it happened, unless it concerns the installation as a whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub space_path: Option<String>,
    pub subject: String,
    pub detail: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    /// What happened in this space and beneath it. Without it, everything, for the administrator.
    pub space_path: Option<SpacePath>,
    /// Words of the actor, the action, the subject or the detail, in any case.
    pub query: Option<String>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

pub struct Audit {
    store: Store,
}

impl Audit {
    pub(crate) fn new(store: Store) -> Self {
        Self { store }
    }

    /// Newest first: a space's, or with no space the whole installation's.
    pub async fn list(&self, actor: &Actor, query: AuditQuery) -> Result<Page<AuditEntry>> {
        match &query.space_path {
            Some(space) => actor.require(Permission::Edit, space)?,
            None => actor.require_admin("read the whole audit log")?,
        }
        let paging = Paging::new(query.page, query.limit)?;
        let space = query.space_path.map(key);
        let mut db = self.store.read().await?;
        let rows = db
            .audit(
                space.as_deref(),
                query.query.as_deref().map(str::trim),
                paging.window(),
            )
            .await?;
        Ok(paging.page(rows.into_iter().map(AuditEntry::from).collect()))
    }
}

impl From<AuditRow> for AuditEntry {
    fn from(row: AuditRow) -> Self {
        Self {
            at: row.at,
            actor: row.actor,
            action: row.action,
            space_path: row.space,
            subject: row.subject,
            detail: row.detail,
        }
    }
}
