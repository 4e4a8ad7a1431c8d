//! Daily counts of how each criterion fares, from which the insights are drawn.

use aicr_results::{CriterionId, Review, Status, Trail};
use aicr_settings::{RepoPath, Scope};
use aicr_store::{Db, Tally};

use crate::clock::{DAY, now, signed};
use crate::error::Result;
use crate::names::key;

/// How long they are kept.
pub const INSIGHT_DAYS: usize = 30;

/// `earlier` is the trail of findings from before this review. A criterion counts as fixed when it
/// passes with no finding after it had one.
pub(crate) async fn count_review(
    db: &mut Db,
    repo: &RepoPath,
    review: &Review,
    earlier: &Trail,
) -> Result<()> {
    let mut lost_findings = earlier.criteria_with_findings();
    for finding in &review.findings {
        lost_findings.remove(&finding.criterion_id);
    }
    let tallies = review.criteria.iter().map(|result| Tally {
        reviews: 1,
        failed: (result.status == Status::Failure).into(),
        errored: (result.status == Status::Error).into(),
        fixed: (result.status == Status::Success && lost_findings.contains(&result.id)).into(),
        tokens: signed(result.usage.total()),
        ..today(result.id)
    });
    add(db, repo, tallies.collect()).await
}

pub(crate) async fn count_bypass(db: &mut Db, repo: &RepoPath, id: CriterionId) -> Result<()> {
    let tally = Tally {
        bypassed: 1,
        ..today(id)
    };
    add(db, repo, vec![tally]).await
}

pub(crate) fn key_of(scope: &Scope) -> String {
    format!("{} {}", scope.key(), key(scope.path()))
}

fn today(criterion: CriterionId) -> Tally {
    Tally {
        day: now() / DAY,
        criterion_id: signed(criterion.get()),
        ..Tally::default()
    }
}

/// Kept for the repository and each space above it, so that no page has to add up its repositories.
async fn add(db: &mut Db, repo: &RepoPath, tallies: Vec<Tally>) -> Result<()> {
    let repo = Scope::Repo(repo.clone());
    let mut scopes: Vec<Scope> = repo.ancestors().map(Scope::Space).collect();
    scopes.push(repo);
    for scope in &scopes {
        db.add_tallies(&key_of(scope), tallies.clone()).await?;
    }
    Ok(())
}
