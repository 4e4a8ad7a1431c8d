//! Asking for a review again.

use aicr_access::Permission;
use aicr_results::{Circumstances, Fact, Request, count, next_action};
use aicr_settings::{RepoPath, SpacePath};
use aicr_store::{Db, Pulls};

use super::{Reviews, shapes::PullRef};
use crate::actor::Actor;
use crate::audit::{self, Action, Deed, audit_pull};
use crate::clock::now;
use crate::error::{Error, Result};
use crate::names::key;
use crate::queue;
use crate::record::Record;

/// Someone's wish to have one pull request reviewed again.
pub(crate) struct Rerun<'a> {
    pub by: &'a str,
    pub request: Request,
    /// Whether they have seen the head, and so allow MCP tools for it.
    pub vouches: bool,
    /// For the audit log.
    pub detail: &'a str,
}

/// What follows from asking for one pull request to be reviewed again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RerunOutcome {
    Review,
    NoCriteria,
    VerdictsStand,
}

impl Reviews {
    /// Retries what has no verdict or was changed; `afresh` also forgets the stored judgements.
    pub async fn rerun(&self, actor: &Actor, at: &PullRef, afresh: bool) -> Result<RerunOutcome> {
        let repo = self.repo_for(actor, Permission::Edit, at).await?;
        let sighting = self.observer.look(&repo, at.number.into()).await?;
        if sighting.record.view.is_settled(sighting.stage(&repo.row)) {
            return Err(Error::Conflict("this pull request is closed".into()));
        }
        let mut db = self.store.write().await?;
        let mut record = Record::lock(&mut db, sighting.record.row.id).await?;
        let rerun = Rerun {
            by: &actor.login,
            request: request_for(afresh),
            vouches: record.row.subject.head == sighting.pull.head,
            detail: if afresh { "afresh" } else { "" },
        };
        request_rerun(&mut db, &repo.path, &mut record, rerun).await?;
        self.queue.commit_and_wake(db).await?;

        let circumstances = Circumstances {
            stage: sighting.stage(&repo.row),
            is_left_alone: record.row.is_left_alone,
            has_criteria: sighting.has_criteria(),
            has_slot: true,
            is_published: true,
        };
        let next = next_action(&record.view, request_for(afresh), circumstances);
        Ok(match next.action {
            _ if !circumstances.has_criteria => RerunOutcome::NoCriteria,
            aicr_results::Action::Review => RerunOutcome::Review,
            _ => RerunOutcome::VerdictsStand,
        })
    }

    /// Runs every open pull request of a space again, and says how many.
    pub async fn rerun_space(
        &self,
        actor: &Actor,
        space: &SpacePath,
        afresh: bool,
    ) -> Result<usize> {
        actor.require(Permission::Edit, space)?;
        let mut db = self.store.write().await?;
        let pulls = Pulls::Beneath(&key(space));
        let requested = db.request_jobs(pulls, request_for(afresh), now()).await?;
        let mut detail = count(requested, "pull request");
        if afresh {
            detail += ", afresh";
        }
        let deed = Deed {
            actor: &actor.login,
            action: Action::ReviewRerun,
            space: Some(space),
            subject: space.as_str(),
            detail: &detail,
        };
        audit::record(&mut db, deed).await?;
        self.queue.commit_and_wake(db).await?;
        Ok(requested)
    }
}

/// `record` must be locked.
pub(crate) async fn request_rerun(
    db: &mut Db,
    repo: &RepoPath,
    record: &mut Record,
    rerun: Rerun<'_>,
) -> Result<()> {
    if rerun.vouches && !record.view.is_vouched {
        let head = record.row.subject.head.clone();
        record.add(db, Fact::Vouched { head }).await?;
    }
    queue::request(db, &record.row, rerun.request).await?;
    let number = record.row.number;
    audit_pull(
        db,
        rerun.by,
        Action::ReviewRerun,
        repo,
        number,
        rerun.detail,
    )
    .await
}

fn request_for(afresh: bool) -> Request {
    if afresh {
        Request::Afresh
    } else {
        Request::Retry
    }
}
