//! Puts decisions on the record, with all that follows from them elsewhere.

use std::collections::BTreeSet;

use aicr_results::{CriterionId, Fact, Fingerprint, Precedent, Request, Site};
use aicr_settings::RepoPath;
use aicr_store::Db;

use super::stored::Record;
use crate::audit::{Action, audit_pull};
use crate::error::Result;
use crate::queue;

/// `by` is the login of whoever decided. `record` must be locked.
pub(crate) async fn add_decisions(
    db: &mut Db,
    repo: &RepoPath,
    record: &mut Record,
    by: &str,
    facts: Vec<Fact>,
) -> Result<()> {
    for fact in facts {
        if let Some((action, detail)) = deed_of(&fact, record) {
            audit_pull(db, by, action, repo, record.row.number, &detail).await?;
        }
        match &fact {
            Fact::Dismissed(it) => set_precedent(db, record, it.finding(), &fact).await?,
            Fact::Questioned { id, .. } => set_precedent(db, record, *id, &fact).await?,
            Fact::Undismissed { id } => undismiss_elsewhere(db, record, *id).await?,
            _ => {}
        }
        record.add(db, fact).await?;
    }
    Ok(())
}

/// Takes over what was decided about the same code on other pull requests. `record` must be locked.
pub(crate) async fn follow_precedents(db: &mut Db, record: &mut Record) -> Result<()> {
    let criteria: BTreeSet<CriterionId> = record.view.trail.criteria_with_findings();
    let mut precedents = vec![];
    for id in criteria {
        precedents.extend(db.precedents(record.row.repo_id, id).await?);
    }
    precedents.retain(|precedent| precedent.number != record.row.number);
    if precedents.is_empty() {
        return Ok(());
    }
    for fact in record.view.inherit(precedents, &record.pull()?.author) {
        record.add(db, fact).await?;
    }
    Ok(())
}

/// Names a finding in the audit log.
pub(crate) fn describe_finding(record: &Record, id: Fingerprint) -> String {
    let results = record.view.results.as_ref();
    match results.and_then(|results| results.finding(id)) {
        Some(finding) => format!("{} at {}", id.short(), finding.place()),
        None => id.short(),
    }
}

fn deed_of(fact: &Fact, record: &Record) -> Option<(Action, String)> {
    match fact {
        Fact::Bypassed(bypassed) => {
            let id = bypassed.criterion_id();
            let result = record.view.results.as_ref().and_then(|it| it.result(id));
            let check = result.map_or(id.to_string(), |it| it.check_identifier.to_string());
            let detail = format!("{check}: {}", bypassed.bypass().reason);
            Some((Action::ReviewBypass, detail))
        }
        Fact::Dismissed(dismissed) => {
            let finding = describe_finding(record, dismissed.finding());
            let detail = format!("{finding}: {}", dismissed.dismissal().reason);
            Some((Action::FindingDismiss, detail))
        }
        Fact::Undismissed { id } => Some((Action::FindingUndismiss, describe_finding(record, *id))),
        _ => None,
    }
}

async fn set_precedent(db: &mut Db, record: &Record, id: Fingerprint, fact: &Fact) -> Result<()> {
    let precedent = Precedent {
        number: record.row.number,
        fact: fact.clone(),
    };
    Ok(db
        .add_precedent(record.row.repo_id, id.criterion_id, &precedent)
        .await?)
}

/// A dismissal is taken back for the whole repository, as it was given.
async fn undismiss_elsewhere(db: &mut Db, record: &Record, id: Fingerprint) -> Result<()> {
    let dismissals = record.view.dismissals_of(id).iter();
    let sites: BTreeSet<&Site> = dismissals.filter_map(|it| it.site()).collect();
    for site in sites {
        let repo_id = record.row.repo_id;
        let mut others = db.forget_dismissals(repo_id, id.criterion_id, site).await?;
        others.retain(|other| *other != record.row.id);
        for other in others {
            let other = Record::lock(db, other).await?;
            undismiss_site(db, other, site).await?;
        }
    }
    Ok(())
}

async fn undismiss_site(db: &mut Db, mut record: Record, site: &Site) -> Result<()> {
    let view = &record.view;
    let is_there = |id: &Fingerprint| {
        view.dismissals_of(*id)
            .iter()
            .any(|it| it.site() == Some(site))
    };
    for id in view.dismissed().filter(is_there).collect::<Vec<_>>() {
        record.add(db, Fact::Undismissed { id }).await?;
    }
    queue::request(db, &record.row, Request::Look).await
}
