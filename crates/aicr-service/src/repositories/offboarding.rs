//! Taking a repository out of review.

use aicr_access::Permission;
use aicr_results::Request;
use aicr_settings::RepoPath;
use aicr_store::{Db, RepoRow};

use super::Repositories;
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::error::{Result, not_onboarded};
use crate::names::key;
use crate::queue;

impl Repositories {
    /// Stops its reviews. Its setting and results stay.
    pub async fn offboard(&self, actor: &Actor, path: &RepoPath) -> Result<()> {
        actor.require(Permission::Edit, path)?;
        let mut db = self.store.write().await?;
        let Some(row) = db.lock_repo_at(&key(path)).await? else {
            return Err(not_onboarded(&path.clone().into()));
        };
        db.deactivate_repo(row.id).await?;
        note_offboarding(&mut db, actor, &row, "").await?;
        db.commit().await?;
        self.remove_trigger(row).await;
        Ok(())
    }
}

/// Does what follows from a repository's becoming inactive.
pub(super) async fn note_offboarding(
    db: &mut Db,
    actor: &Actor,
    row: &RepoRow,
    reason: &str,
) -> Result<()> {
    // So that a review that is running stops, and ends its checks.
    for pull in db.open_pulls(row.id).await? {
        if !pull.is_untouched() {
            queue::request(db, &pull, Request::Publish).await?;
        }
    }
    let path: RepoPath = row.path.parse()?;
    let deed = Deed {
        actor: &actor.login,
        action: Action::RepoOffboard,
        space: Some(&path.parent()),
        subject: path.as_str(),
        detail: reason,
    };
    audit::record(db, deed).await
}
