//! Who changed, bypassed or re-ran what. An entry is written in the same transaction as its deed.

use aicr_access::Permission;
use aicr_settings::{RepoPath, SpacePath};
use aicr_store::{AuditRow, Db};
use schemars::JsonSchema;
use serde::Serialize;

use crate::paging::Paging;
use crate::{Actor, Page, Result, Service, UserQuery, key, now};

#[derive(Debug, Serialize, JsonSchema)]
pub struct AuditEntry {
    pub at: i64,
    pub actor: String,
    pub action: String,
    pub subject: String,
    pub detail: String,
}

impl Service {
    /// Newest first: a space's, or with no space the whole installation's.
    pub async fn audit_log(&self, actor: &Actor, query: UserQuery) -> Result<Page<AuditEntry>> {
        match &query.space_path {
            Some(space) => actor.require(Permission::Edit, space)?,
            None => actor.require_admin("read the whole audit log")?,
        }
        let paging = Paging::new(query.page, query.limit)?;
        let rows = self
            .store
            .read()
            .await?
            .audit(query.space_path.map(key).as_deref(), paging.window())
            .await?;
        let entry = |AuditRow {
                         at,
                         actor,
                         action,
                         subject,
                         detail,
                         ..
                     }| AuditEntry {
            at,
            actor,
            action,
            subject,
            detail,
        };
        Ok(paging.page(rows.into_iter().map(entry).collect()))
    }
}

pub(crate) async fn record(
    db: &mut Db,
    actor: &str,
    action: &str,
    space: Option<&SpacePath>,
    subject: &str,
    detail: &str,
) -> Result<()> {
    let [actor, action, subject, detail] =
        [actor, action, subject, detail].map(|text| aicr_render::text::one_line(text, 4_000));
    Ok(db
        .add_audit(&AuditRow {
            at: now(),
            actor,
            action,
            space: space.map(key).unwrap_or_default(),
            subject,
            detail,
        })
        .await?)
}

pub(crate) async fn audit_pull(
    db: &mut Db,
    actor: &str,
    action: &str,
    repo: &RepoPath,
    number: i64,
    detail: &str,
) -> Result<()> {
    record(
        db,
        actor,
        action,
        Some(&repo.parent()),
        &format!("{repo}, pull request {number}"),
        detail,
    )
    .await
}
