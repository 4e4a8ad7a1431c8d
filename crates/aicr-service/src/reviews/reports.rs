//! Results and overviews that an outside agent reports.

use aicr_access::Permission;
use aicr_inherit::Effective;
use aicr_results::{Fact, Overview, Report};
use aicr_store::{Db, NewFact, RunState};

use super::Reviews;
use super::shapes::{HeadResults, PullRef, StoredOverview};
use crate::actor::Actor;
use crate::audit::{Action, audit_pull};
use crate::clock::now;
use crate::error::Result;
use crate::forge_repo::ForgeRepo;
use crate::record::Record;

/// A record that is locked for a report, with the settings that its subject stands for.
struct Locked {
    db: Db,
    record: Record,
    effective: Effective,
}

impl Reviews {
    /// Stores an outside agent's results, and publishes the checks.
    pub async fn report(&self, actor: &Actor, at: &PullRef, report: Report) -> Result<HeadResults> {
        let repo = self.repo_for(actor, Permission::ReportCheck, at).await?;
        let Locked {
            mut db,
            mut record,
            effective,
        } = self.lock_for_report(&repo, at).await?;

        let results = report.criteria_results.iter();
        let results: Vec<_> = results
            .map(|it| format!("{}: {}", it.id, it.status))
            .collect();
        let run_id = db
            .start_run(&record.row, &report.agent_run_id, now())
            .await?;
        let note = format!("Reported by {}", actor.login);
        db.end_run(run_id, RunState::Complete, &note, now()).await?;
        let fact = NewFact {
            body: Fact::reported(record.row.subject.clone(), report, &effective)?,
            run_id: Some(run_id),
            attachment: None,
        };
        record.add(&mut db, fact).await?;

        let action = Action::ReviewReport;
        let number = record.row.number;
        let detail = results.join(", ");
        audit_pull(&mut db, &actor.login, action, &repo.path, number, &detail).await?;
        self.queue.commit_and_publish(db, &record.row).await?;
        self.results_of(&record).await
    }

    /// With no risk, it says that a review is in progress.
    pub async fn save_overview(
        &self,
        actor: &Actor,
        at: &PullRef,
        overview: Overview,
    ) -> Result<StoredOverview> {
        let repo = self.repo_for(actor, Permission::Review, at).await?;
        let Locked {
            mut db, mut record, ..
        } = self.lock_for_report(&repo, at).await?;
        let fact = Fact::Described {
            subject: record.row.subject.clone(),
            overview: overview.clone(),
        };
        record.add(&mut db, fact).await?;
        self.queue.commit_and_publish(db, &record.row).await?;

        // The view may have raised the risk to that of a finding.
        let stale = overview.is_stale(&record.row.subject.head);
        Ok(StoredOverview {
            risk: if stale {
                overview.risk
            } else {
                record.view.risk()
            },
            content: overview.content,
            commit_sha: overview.commit_sha,
            stale,
        })
    }

    /// A report is about the whole subject, so that has to be known first.
    async fn lock_for_report(&self, repo: &ForgeRepo, at: &PullRef) -> Result<Locked> {
        loop {
            let sighting = self.observer.look_with_base(repo, at.number.into()).await?;
            let mut db = self.store.write().await?;
            let record = Record::lock(&mut db, sighting.record.row.id).await?;
            if sighting.agrees_with(&record.row) {
                return Ok(Locked {
                    db,
                    record,
                    effective: sighting.effective,
                });
            }
        }
    }
}
