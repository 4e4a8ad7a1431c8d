//! Results and overviews that an outside agent reports.

use aicr_access::Permission;
use aicr_render::RunState;
use aicr_results::{Overview, Report, Risk};
use aicr_store::RunRow;

use super::{HeadResults, PullRef, Record, Reviews, StoredOverview, basis, pulls, record};
use crate::actor::Actor;
use crate::audit::{Action, audit_pull};
use crate::clock::now;
use crate::error::Result;

impl Reviews {
    /// Stores an outside agent's results, and publishes the checks.
    pub async fn report(&self, actor: &Actor, at: &PullRef, report: Report) -> Result<HeadResults> {
        let (reach, pull, row) = self.live_pull(actor, Permission::ReportCheck, at).await?;
        let (effective, mut db) = (
            self.settings.effective(&reach.path.clone().into()).await?,
            self.store.write().await?,
        );
        let row = db.lock_pull(row.id).await?;
        let (earlier, stored) = pulls::current(&mut db, &row).await?.unzip();
        let review = report.apply(
            &effective,
            &pull.head,
            stored.as_ref().map(|record| &record.review),
        )?;
        let mut record = stored.unwrap_or_else(|| Record::new(review.clone(), &[]));
        (record.review, record.report) = (review, Some(report.clone()));

        // A partial report neither stands in for the review nor renews the verdicts beside it.
        let is_reported = |id| report.criteria_results.iter().any(|result| result.id == id);
        let is_whole = effective
            .enabled_criteria()
            .all(|criterion| is_reported(criterion.id));
        let basis = earlier
            .filter(|_| !is_whole)
            .map_or_else(|| basis(&effective, &row, &pull), |run| run.basis);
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
        db.update_run(
            run.id,
            "complete",
            &format!("Reported by {}", actor.login),
            now(),
        )
        .await?;
        record.save(&mut db, &run).await?;
        if is_whole {
            db.settle_pull(row.id, &pulls::change_key(&pull)).await?;
        }
        let results: Vec<String> = report
            .criteria_results
            .iter()
            .map(|result| format!("{}: {}", result.id, result.status))
            .collect();
        audit_pull(
            &mut db,
            &actor.login,
            Action::ReviewReport,
            &reach.path,
            row.number,
            &results.join(", "),
        )
        .await?;
        self.queue.publish_soon(db, &row).await?;
        self.head_results(&actor.who_may_view(&reach.path), at)
            .await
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
            self.queue.publish_soon(db, &row).await?;
        } else {
            db.commit().await?;
            let state = overview
                .risk
                .map_or(RunState::InProgress, |risk: Risk| RunState::Complete(risk));
            if !is_stale
                && let Err(error) = self.publisher(&reach, &pull).await.show_state(state).await
            {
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
}
