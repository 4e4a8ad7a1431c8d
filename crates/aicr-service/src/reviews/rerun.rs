//! Asking for a review again.

use aicr_access::Permission;
use aicr_forge::State;
use aicr_settings::SpacePath;

use super::{PullRef, Reviews};
use crate::actor::Actor;
use crate::audit;
use crate::audit::{Action, Deed, audit_pull};
use crate::error::{Error, Result};
use crate::names::key;
use crate::queue::Request;

impl Reviews {
    /// Retries what has no verdict or was changed; `afresh` also forgets the stored judgements.
    pub async fn rerun(&self, actor: &Actor, at: &PullRef, afresh: bool) -> Result<()> {
        let (reach, pull, row) = self.live_pull(actor, Permission::Edit, at).await?;
        if pull.state != State::Open {
            return Err(Error::Conflict("this pull request is closed".into()));
        }
        let mut db = self.store.write().await?;
        db.vouch_for(row.id, pull.head.as_str()).await?;
        (if afresh {
            Request::Afresh
        } else {
            Request::Retry
        })
        .enqueue(&mut db, reach.row.id, row.number)
        .await?;
        audit_pull(
            &mut db,
            &actor.login,
            Action::ReviewRerun,
            &reach.path,
            row.number,
            if afresh { "afresh" } else { "" },
        )
        .await?;
        self.queue.commit_and_wake(db).await
    }

    /// Runs every open pull request of a space again, as after a new criterion, and says how many.
    pub async fn rerun_space(
        &self,
        actor: &Actor,
        space: &SpacePath,
        afresh: bool,
    ) -> Result<usize> {
        actor.require(Permission::Edit, space)?;
        let mut db = self.store.write().await?;
        let pulls = db.open_pulls_within(&key(space)).await?;
        for (repo_id, number) in &pulls {
            (if afresh {
                Request::Afresh
            } else {
                Request::Retry
            })
            .enqueue(&mut db, *repo_id, *number)
            .await?;
        }
        let detail = format!(
            "{}{}",
            aicr_results::count(pulls.len(), "pull request"),
            if afresh { ", afresh" } else { "" }
        );
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::ReviewRerun,
                space: Some(space),
                subject: space.as_str(),
                detail: &detail,
            },
        )
        .await?;
        self.queue.commit_and_wake(db).await.map(|()| pulls.len())
    }
}
