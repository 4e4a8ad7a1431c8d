//! Letting a check pass.

use aicr_access::Permission;
use aicr_results::{Bypass, BypassRefused, CriterionId, Text};
use aicr_settings::RepoPath;
use aicr_store::{Db, PullRow, Tally};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{HeadResults, PullRef, Reviews, pulls, record};
use crate::actor::Actor;
use crate::audit::{Action, audit_pull};
use crate::clock::now;
use crate::error::{Error, Result, invalid};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BypassInput {
    pub criterion_id: CriterionId,
    #[schemars(with = "String", length(min = 1))]
    pub reason: Text,
    /// If given, the bypass is refused once the head is another commit.
    pub commit_sha: Option<aicr_results::CommitSha>,
}

impl Reviews {
    pub async fn bypass(
        &self,
        actor: &Actor,
        at: &PullRef,
        input: BypassInput,
    ) -> Result<HeadResults> {
        let (reach, pull, row) = self.live_pull(actor, Permission::Edit, at).await?;
        if input.commit_sha.is_some_and(|commit| commit != pull.head) {
            return Err(Error::Conflict(
                "the pull request has a newer commit; look at its results first".into(),
            ));
        } else if actor
            .known_forge_login()
            .is_some_and(|login| login.eq_ignore_ascii_case(&pull.author))
        {
            return Err(refusal(BypassRefused::ByAuthor));
        }
        let mut db = self.store.write().await?;
        let row = db.lock_pull(row.id).await?;
        self.apply_bypass(
            &mut db,
            &reach.path,
            &row,
            input.criterion_id,
            &actor.login,
            input.reason,
        )
        .await?;
        self.queue.publish_soon(db, &row).await?;
        self.head_results(&actor.who_may_view(&reach.path), at)
            .await
    }

    /// `row` must be locked.
    pub(crate) async fn apply_bypass(
        &self,
        db: &mut Db,
        repo: &RepoPath,
        row: &PullRow,
        id: CriterionId,
        by: &str,
        reason: Text,
    ) -> Result<()> {
        let (run, mut record) = pulls::current(db, row)
            .await?
            .ok_or(Error::Conflict("this commit has no results yet".into()))?;
        let by = Text::new(by).ok_or_else(|| invalid("by", "is blank"))?;
        record
            .review
            .bypass(
                id,
                Bypass {
                    by: by.clone(),
                    reason: reason.clone(),
                    at: now(),
                },
                &pulls::facts(row)?.author,
            )
            .map_err(refusal)?;
        record.save(db, &run).await?;
        record::add_tallies(
            db,
            repo,
            vec![Tally {
                bypassed: 1,
                ..record::today(id)
            }],
        )
        .await?;
        let check = record
            .review
            .result(id)
            .map_or("", |result| result.check_identifier.as_str());
        audit_pull(
            db,
            &by,
            Action::ReviewBypass,
            repo,
            row.number,
            &format!("{check}: {reason}"),
        )
        .await
    }
}

fn refusal(refused: BypassRefused) -> Error {
    match refused {
        BypassRefused::ByAuthor => Error::Forbidden(refused.to_string()),
        BypassRefused::NoSuchCheck(_) => Error::NotFound(refused.to_string()),
        BypassRefused::NotBypassable | BypassRefused::AlreadyPasses => {
            Error::Conflict(refused.to_string())
        }
    }
}
