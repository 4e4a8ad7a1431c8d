//! A run's results as they are stored: enough to publish them again and to show them with no git at hand.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aicr_diff::{FileChange, LineKind};
use aicr_results::{CriterionId, Finding, Overview, Report, Review, Side, Status};
use aicr_settings::{RepoPath, Scope};
use aicr_store::{Db, PullRow, RunRow, Tally};
use serde::{Deserialize, Serialize};

use crate::clock::{DAY, now, signed};
use crate::error::Result;
use crate::names::key;

/// More findings than this are shown without their code.
const MAX_EXCERPTS: usize = 2_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub review: Review,
    /// By the place of a finding.
    excerpts: BTreeMap<String, Excerpt>,
    /// What an outside agent sent, if this run is its report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) report: Option<Report>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Excerpt {
    pub lines: Vec<ExcerptLine>,
    is_commentable: bool,
}

/// A line's number, whether the change adds or removes it, and its masked text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ExcerptLine(pub u32, pub bool, pub String);

impl Excerpt {
    /// For a finding that was stored without its surroundings.
    pub fn of_own_code(finding: &Finding) -> Self {
        let lines = (finding.lines.start()..)
            .zip(finding.code.lines())
            .map(|(number, text)| ExcerptLine(number, true, text.to_owned()));
        Self {
            lines: lines.collect(),
            is_commentable: false,
        }
    }
}

impl Record {
    pub(crate) fn new(review: Review, files: &[FileChange]) -> Self {
        let by_path: HashMap<&str, &FileChange> = files
            .iter()
            .map(|file| (file.path.as_str(), file))
            .collect();
        let places = review
            .findings
            .iter()
            .zip(aicr_forge::commentable(&review, files))
            .enumerate();
        let excerpts = places.map(|(index, (finding, is_commentable))| {
            let file = by_path
                .get(finding.path.as_str())
                .filter(|_| index < MAX_EXCERPTS && finding.side != Side::File);
            let lines = file
                .map(|file| aicr_agent::excerpt(finding, file))
                .unwrap_or_default()
                .into_iter();
            let lines = lines
                .map(|(number, kind, text)| ExcerptLine(number, kind != LineKind::Context, text));
            (
                finding.place(),
                Excerpt {
                    lines: lines.collect(),
                    is_commentable,
                },
            )
        });
        Self {
            excerpts: excerpts.collect(),
            review,
            report: None,
        }
    }

    pub fn excerpt(&self, finding: &Finding) -> Option<&Excerpt> {
        self.excerpts.get(&finding.place())
    }

    pub(crate) fn commentable(&self) -> Vec<bool> {
        self.review
            .findings
            .iter()
            .map(|finding| {
                self.excerpt(finding)
                    .is_some_and(|excerpt| excerpt.is_commentable)
            })
            .collect()
    }

    pub(crate) async fn of_run(db: &mut Db, run_id: i64) -> Result<Option<Self>> {
        Ok(db
            .results(run_id)
            .await?
            .map(|body| serde_json::from_str(&body))
            .transpose()?)
    }

    /// The pull request's latest results, with any overview that was reported for their commit.
    pub(crate) async fn latest(db: &mut Db, pull: &PullRow) -> Result<Option<(RunRow, Self)>> {
        let Some((run, mut record)) = db
            .run_of(pull.id, pull.run_id)
            .await?
            .zip(Self::of_run(db, pull.run_id).await?)
        else {
            return Ok(None);
        };
        if let Some(Overview {
            commit_sha,
            content,
            risk: Some(risk),
        }) = overview(db, pull.id).await?
            && commit_sha.as_str() == run.head
        {
            record.review = record.review.with_overview(content, risk);
        }
        Ok(Some((run, record)))
    }

    pub(crate) async fn save(&self, db: &mut Db, run: &RunRow) -> Result<()> {
        Ok(db.save_results(run, &serde_json::to_string(self)?).await?)
    }
}

pub(crate) async fn overview(db: &mut Db, pull_id: i64) -> Result<Option<Overview>> {
    Ok(db
        .overview(pull_id)
        .await?
        .map(|body| serde_json::from_str(&body))
        .transpose()?)
}

pub(crate) async fn save_overview(db: &mut Db, pull_id: i64, overview: &Overview) -> Result<()> {
    let risk = overview
        .risk
        .map(|risk| risk.to_string())
        .unwrap_or_default();
    Ok(db
        .save_overview(
            pull_id,
            overview.commit_sha.as_str(),
            &risk,
            Some(&serde_json::to_string(overview)?),
        )
        .await?)
}

/// Counts a review towards the insights. A failure was fixed if the pull request's next review passes.
pub(crate) async fn tally(
    db: &mut Db,
    repo: &RepoPath,
    review: &Review,
    before: Option<&Review>,
) -> Result<()> {
    let failed: BTreeSet<_> = before
        .iter()
        .flat_map(|review| &review.criteria)
        .filter(|r| r.status == Status::Failure)
        .map(|r| r.id)
        .collect();
    let tallies = review.criteria.iter().map(|result| Tally {
        reviews: 1,
        failed: (result.status == Status::Failure).into(),
        errored: (result.status == Status::Error).into(),
        fixed: (result.status == Status::Success && failed.contains(&result.id)).into(),
        tokens: signed(result.usage.total()),
        ..today(result.id)
    });
    add_tallies(db, repo, tallies.collect()).await
}

pub(crate) fn today(criterion: CriterionId) -> Tally {
    Tally {
        day: now() / DAY,
        criterion_id: signed(criterion.get()),
        ..Tally::default()
    }
}

/// Kept for the repository and each space above it, so that no page has to add up its repositories.
pub(crate) async fn add_tallies(db: &mut Db, repo: &RepoPath, tallies: Vec<Tally>) -> Result<()> {
    let repo = Scope::Repo(repo.clone());
    for scope in repo
        .ancestors()
        .map(Scope::Space)
        .collect::<Vec<_>>()
        .into_iter()
        .chain([repo])
    {
        db.add_tallies(&tally_key(&scope), tallies.clone()).await?;
    }
    Ok(())
}

pub(crate) fn tally_key(scope: &Scope) -> String {
    format!("{} {}", scope.key(), key(scope.path()))
}
