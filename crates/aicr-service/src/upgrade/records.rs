//! Turns the pull requests of formats 1 and 2 into subjects and facts.
//!
//! Those formats kept neither a merge base nor a description. So an old subject equals no new one,
//! and each open pull request with results is reviewed once more.

use std::collections::BTreeMap;

use aicr_agent::{Standing, digest};
use aicr_inherit::Effective;
use aicr_results::{CommitSha, Digest, Fact, Moves, Overview, Report, Review, Reviewed, Subject};
use aicr_settings::Scope;
use aicr_store::{Db, NewFact, OldPull, OldRun, PullState};
use serde::Deserialize;
use serde_json::json;

use crate::clock::now;
use crate::error::Result;
use crate::record::{Attachment, Excerpt, ExcerptLine, Record, record_merge};

/// A run's results, with the reports and bypasses of that time already applied.
#[derive(Deserialize)]
struct OldResults {
    review: Review,
    /// By the place of a finding.
    excerpts: BTreeMap<String, OldExcerpt>,
    /// Set if the run was an outside agent's report.
    report: Option<Report>,
}

#[derive(Deserialize)]
struct OldExcerpt {
    /// Each a number, whether the line is changed, and its text.
    lines: Vec<(u32, bool, String)>,
    is_commentable: bool,
}

pub(super) async fn convert(db: &mut Db) -> Result<()> {
    db.start_knowing_merges(now()).await?;
    let mut after = None;
    loop {
        let pulls = db.old_pulls(after).await?;
        let Some(last) = pulls.last() else {
            return Ok(db.drop_old_state().await?);
        };
        after = Some(last.id);
        for pull in pulls {
            convert_pull(db, pull).await?;
        }
    }
}

async fn convert_pull(db: &mut Db, pull: OldPull) -> Result<()> {
    let subject = old_subject(&pull.head, &pull.target_branch);
    db.set_first_subject(pull.id, &subject).await?;
    let mut record = Record::lock(db, pull.id).await?;

    let mut runs = db.old_runs(pull.id).await?;
    runs.sort_by_key(|run| Some(run.id) == pull.run_id);
    let mut reports = vec![];
    for run in &runs {
        convert_run(db, &mut record, run, &mut reports).await?;
    }
    for report in reports {
        record.add(db, report).await?;
    }
    if let Some(head) = pull.vouched {
        record.add(db, Fact::Vouched { head }).await?;
    }
    if let Some(json) = &pull.overview {
        let overview: Overview = serde_json::from_str(json)?;
        if record.view.overview.as_ref() != Some(&overview) {
            record
                .add(db, Fact::Described { subject, overview })
                .await?;
        }
    }

    if record.is_open() && record.view.has_history {
        db.ensure_job(record.row.repo_id, record.row.number, now())
            .await?;
    }

    if record.row.state == PullState::Merged {
        convert_merge(db, &record).await?;
    }

    let mut row = record.row;
    let is_settled = pull.settled == format!("{} {}", pull.head, pull.target_branch);
    row.is_left_alone = is_settled && runs.is_empty();
    runs.retain(|run| run.is_open);
    row.published_revision = row.revision;
    row.revision += i64::from(!runs.is_empty());
    row.left_heads = runs.into_iter().map(|run| run.head).collect();
    Ok(db.update_record(&row).await?)
}

/// The settings of that time are not known, so it has only the criteria of its results.
async fn convert_merge(db: &mut Db, record: &Record) -> Result<()> {
    let repo = db.repo(record.row.repo_id).await?;
    let no_criteria = Effective::empty(Scope::Repo(repo.path.parse()?));
    record_merge(db, &repo, record, &no_criteria).await
}

/// `reports` are those that no review of ours has followed so far.
async fn convert_run(
    db: &mut Db,
    record: &mut Record,
    run: &OldRun,
    reports: &mut Vec<NewFact>,
) -> Result<()> {
    let Some(json) = &run.results else {
        return Ok(());
    };
    let old: OldResults = serde_json::from_str(json)?;
    let subject = old_subject(&run.head, &run.target_branch);
    let names = old.review.criteria.iter().map(|it| &it.check_identifier);
    record.row.check_names.extend(names.cloned());
    let made_by_run = |body, attachment| NewFact {
        body,
        run_id: Some(run.id),
        attachment,
    };
    match &old.report {
        Some(report) => {
            let fact = json!({"reported":
                {"subject": subject, "report": report, "unreported": old.review}});
            reports.push(made_by_run(serde_json::from_value(fact)?, None));
        }
        None => reports.clear(),
    }

    // With no trail, each finding gets the id that its comment on the forge already has.
    let reviewed = Reviewed::new(
        subject,
        old.review.clone(),
        &Default::default(),
        &Moves::Unknown,
    );
    let attachment = serde_json::to_string(&attachment(&old))?;
    let fact = made_by_run(reviewed.into(), Some(attachment));
    record.add_at(db, fact, run.ended).await?;
    record.note_as_shown(db, run.ended).await?;
    for bypassed in old.review.bypasses() {
        let fact = Fact::Bypassed(bypassed);
        if !record.facts().contains(&fact) {
            record.add_at(db, fact.into(), run.ended).await?;
        }
    }
    Ok(())
}

fn attachment(old: &OldResults) -> Attachment {
    let mut attachment = Attachment {
        standing: Standing::of_bare_review(&old.review),
        ..Attachment::default()
    };
    for (finding, id) in old.review.fingerprinted() {
        let Some(excerpt) = old.excerpts.get(&finding.place()) else {
            continue;
        };
        if excerpt.is_commentable {
            attachment.commentable.insert(id);
        }
        let lines = excerpt.lines.iter().cloned();
        let lines = lines.map(|(number, is_changed, text)| ExcerptLine {
            number,
            is_changed,
            text,
        });
        let lines = lines.collect();
        attachment
            .excerpts
            .insert(finding.place(), Excerpt { lines });
    }
    attachment
}

/// A head and a target branch were all that a review was known to be of.
fn old_subject(head: &CommitSha, target_branch: &str) -> Subject {
    let description = Digest::of_description("", target_branch, digest);
    Subject::new(head.clone(), description, Digest::UNKNOWN)
}
