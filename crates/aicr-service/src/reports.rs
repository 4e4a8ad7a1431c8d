//! Changing a pull request's results: reporting them, bypassing one, and running again.

use std::time::Duration;

use aicr_access::Permission;
use aicr_forge::{PullRequest, State};
use aicr_render::RunState;
use aicr_results::{Bypass, BypassRefused, CriterionId, Overview, Report, Risk, Text};
use aicr_settings::{RepoPath, SpacePath};
use aicr_store::{Db, PullRow, RunRow, Tally};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::wiring::Reach;
use crate::worker::{Request, basis};
use crate::{
    Actor, Error, HeadResults, PullRef, Record, Result, Service, StoredOverview, audit, invalid, key, now,
    pulls, record, schema,
};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BypassInput {
    #[schemars(with = "schema::Id")]
    pub criterion_id: CriterionId,
    #[schemars(with = "String", length(min = 1))]
    pub reason: Text,
    /// If given, the bypass is refused once the head is another commit.
    #[schemars(with = "Option<schema::Sha>")]
    pub commit_sha: Option<aicr_results::CommitSha>,
}

impl Service {
    /// Stores an outside agent's results, and publishes the checks.
    pub async fn report(&self, actor: &Actor, at: &PullRef, report: Report) -> Result<HeadResults> {
        let (reach, pull, row) = self.live_pull(actor, Permission::ReportCheck, at).await?;
        let (effective, mut db) =
            (self.effective(&reach.path.clone().into()).await?, self.store.write().await?);
        let row = db.lock_pull(row.id).await?;
        let (earlier, stored) = pulls::current(&mut db, &row).await?.unzip();
        let review = report.apply(&effective, &pull.head, stored.as_ref().map(|record| &record.review))?;
        let mut record = stored.unwrap_or_else(|| Record::new(review.clone(), &[]));
        record.review = review;

        // A partial report neither stands in for the review nor renews the verdicts beside it.
        let is_reported = |id| report.criteria_results.iter().any(|result| result.id == id);
        let is_whole = effective.enabled_criteria().all(|criterion| is_reported(criterion.id));
        let basis =
            earlier.filter(|_| !is_whole).map_or_else(|| basis(&effective, &row, &pull), |run| run.basis);
        let (head, target_branch) = (pull.head.to_string(), pull.target_branch.clone());
        let run = RunRow {
            pull_id: row.id,
            head,
            target_branch,
            basis,
            agent_run_id: report.agent_run_id,
            started: now(),
            ..RunRow::default()
        };
        let run = db.start_run(&run).await?;
        db.update_run(run.id, "complete", &format!("Reported by {}", actor.login), now()).await?;
        record.save(&mut db, &run).await?;
        if is_whole {
            db.settle_pull(row.id, &pulls::change_key(&pull)).await?;
        }
        let results: Vec<String> = report
            .criteria_results
            .iter()
            .map(|result| format!("{}: {}", result.id, result.status))
            .collect();
        audit_pull(&mut db, &actor.login, "review.report", &reach.path, row.number, &results.join(", "))
            .await?;
        self.publish_soon(db, &row).await?;
        self.head_results(&actor.who_may_view(&reach.path), at).await
    }

    /// With no risk, it says that a review is in progress.
    pub async fn save_overview(
        &self,
        actor: &Actor,
        at: &PullRef,
        overview: Overview,
    ) -> Result<StoredOverview> {
        let (reach, pull, row) = self.live_pull(actor, Permission::Review, at).await?;
        let mut db = self.store.write().await?;
        let row = db.lock_pull(row.id).await?;
        record::save_overview(&mut db, row.id, &overview).await?;
        let is_stale = overview.is_stale(&pull.head);
        if !is_stale && overview.risk.is_some() && pulls::current(&mut db, &row).await?.is_some() {
            self.publish_soon(db, &row).await?;
        } else {
            db.commit().await?;
            let state = overview.risk.map_or(RunState::InProgress, |risk: Risk| RunState::Complete(risk));
            if !is_stale && let Err(error) = self.publisher(&reach, &pull).show_state(state).await {
                tracing::warn!(%error, "the status comment could not be set");
            }
        }
        Ok(StoredOverview {
            content: overview.content,
            risk: overview.risk,
            commit_sha: overview.commit_sha,
            stale: is_stale,
        })
    }

    pub async fn bypass(&self, actor: &Actor, at: &PullRef, input: BypassInput) -> Result<HeadResults> {
        let (reach, pull, row) = self.live_pull(actor, Permission::Edit, at).await?;
        if input.commit_sha.is_some_and(|commit| commit != pull.head) {
            return Err(Error::Conflict(
                "the pull request has a newer commit; look at its results first".into(),
            ));
        } else if actor.forge_login.eq_ignore_ascii_case(&pull.author) {
            return Err(refusal(BypassRefused::ByAuthor));
        }
        let mut db = self.store.write().await?;
        let row = db.lock_pull(row.id).await?;
        self.apply_bypass(&mut db, &reach.path, &row, input.criterion_id, &actor.login, input.reason).await?;
        self.publish_soon(db, &row).await?;
        self.head_results(&actor.who_may_view(&reach.path), at).await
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
        let (run, mut record) =
            pulls::current(db, row).await?.ok_or(Error::Conflict("this commit has no results yet".into()))?;
        let by = Text::new(by).ok_or_else(|| invalid("by", "is blank"))?;
        record
            .review
            .bypass(
                id,
                Bypass { by: by.clone(), reason: reason.clone(), at: now() },
                &pulls::facts(row)?.author,
            )
            .map_err(refusal)?;
        record.save(db, &run).await?;
        record::add_tallies(db, repo, vec![Tally { bypassed: 1, ..record::today(id) }]).await?;
        let check = record.review.result(id).map_or("", |result| result.check_identifier.as_str());
        audit_pull(db, &by, "review.bypass", repo, row.number, &format!("{check}: {reason}")).await
    }

    /// Retries what has no verdict or was changed; `afresh` also forgets the stored judgements.
    pub async fn rerun(&self, actor: &Actor, at: &PullRef, afresh: bool) -> Result<()> {
        let (reach, pull, row) = self.live_pull(actor, Permission::Edit, at).await?;
        if pull.state != State::Open {
            return Err(Error::Conflict("this pull request is closed".into()));
        }
        let mut db = self.store.write().await?;
        db.vouch_for(row.id, pull.head.as_str()).await?;
        (if afresh { Request::Afresh } else { Request::Retry })
            .enqueue(&mut db, reach.row.id, row.number)
            .await?;
        audit_pull(
            &mut db,
            &actor.login,
            "review.rerun",
            &reach.path,
            row.number,
            if afresh { "afresh" } else { "" },
        )
        .await?;
        self.commit_and_wake(db).await
    }

    /// Runs every open pull request of a space again, as after a new criterion, and says how many.
    pub async fn rerun_space(&self, actor: &Actor, space: &SpacePath, afresh: bool) -> Result<usize> {
        actor.require(Permission::Edit, space)?;
        let mut db = self.store.write().await?;
        let pulls = db.open_pulls_within(&key(space)).await?;
        for (repo_id, number) in &pulls {
            (if afresh { Request::Afresh } else { Request::Retry })
                .enqueue(&mut db, *repo_id, *number)
                .await?;
        }
        let detail = format!(
            "{}{}",
            aicr_results::count(pulls.len(), "pull request"),
            if afresh { ", afresh" } else { "" }
        );
        audit::record(&mut db, &actor.login, "review.rerun", Some(space), space.as_str(), &detail).await?;
        self.commit_and_wake(db).await.map(|()| pulls.len())
    }

    /// The pull request as the forge has it now, since a webhook may still be on its way.
    async fn live_pull(
        &self,
        actor: &Actor,
        permission: Permission,
        at: &PullRef,
    ) -> Result<(Reach, PullRequest, PullRow)> {
        actor.require(permission, &at.repo_path)?;
        let reach = self.active_repo(&at.repo_path).await?;
        let (pull, row) = self.refresh_pull(&reach, at.number.into()).await?;
        Ok((reach, pull, row))
    }

    pub(crate) async fn refresh_pull(&self, reach: &Reach, number: u64) -> Result<(PullRequest, PullRow)> {
        let (pull, mut db) = (reach.forge.pull(number).await?, self.store.write().await?);
        let row = pulls::save(&mut db, &reach.row, &pull).await?;
        db.commit().await?;
        Ok((pull, row))
    }

    /// Only the worker that holds a pull request publishes on it. The caller waits a moment for that,
    /// but the write is safe once it is committed.
    async fn publish_soon(&self, mut db: Db, row: &PullRow) -> Result<()> {
        Request::Publish.enqueue(&mut db, row.repo_id, row.number).await?;
        self.commit_and_wake(db).await?;
        for _ in 0..100 {
            tokio::time::sleep(Duration::from_millis(20)).await;
            let Ok(mut db) = self.store.read().await else { break };
            if !db.has_job(row.repo_id, row.number, now()).await.unwrap_or(false) {
                break;
            }
        }
        Ok(())
    }

    pub(crate) async fn commit_and_wake(&self, db: Db) -> Result<()> {
        db.commit().await?;
        self.wake.notify_one();
        Ok(())
    }
}

impl Actor {
    /// Whoever may write results is shown what they wrote.
    fn who_may_view(&self, repo: &RepoPath) -> Self {
        let mut actor = self.clone();
        actor.grants.push(aicr_access::Grant { space_path: repo.parent(), permission: Permission::View });
        actor
    }
}

pub(crate) async fn audit_pull(
    db: &mut Db,
    actor: &str,
    action: &str,
    repo: &RepoPath,
    number: i64,
    detail: &str,
) -> Result<()> {
    audit::record(db, actor, action, Some(&repo.parent()), &format!("{repo}, pull request {number}"), detail)
        .await
}

fn refusal(refused: BypassRefused) -> Error {
    match refused {
        BypassRefused::ByAuthor => Error::Forbidden(refused.to_string()),
        BypassRefused::NoSuchCheck(_) => Error::NotFound(refused.to_string()),
        BypassRefused::NotBypassable | BypassRefused::AlreadyPasses => Error::Conflict(refused.to_string()),
    }
}
