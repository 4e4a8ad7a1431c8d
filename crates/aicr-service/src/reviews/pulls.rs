//! One pull request and its results.

use aicr_access::Permission;
use aicr_agent::digest;
use aicr_forge::PullRequest;
use aicr_inherit::Effective;
use aicr_results::{Bypass, CommitSha, CriterionId, Overview, Risk, Status};
use aicr_settings::RepoPath;
use aicr_store::{Db, PullFacts, PullRow, RepoRow, RunRow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Record, Reviews, record};
use crate::actor::Actor;
use crate::clock::{now, signed};
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PullRef {
    pub repo_path: RepoPath,
    #[schemars(example = 1)]
    pub number: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pull {
    pub repo_path: String,
    pub number: u64,
    pub state: String,
    pub title: String,
    pub author: String,
    pub author_id: i64,
    pub source_branch: String,
    pub target_branch: String,
    pub source_sha: String,
    pub url: String,
    /// Only where the overview is for the current head.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<Risk>,
    /// When this service first saw it, and last saw it change.
    pub created: i64,
    pub updated: i64,
}

/// The results of the current head; none once it has moved.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HeadResults {
    pub agent_run_id: String,
    pub pr_number: u32,
    pub source_sha: String,
    pub created: i64,
    pub criteria: Vec<HeadResult>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HeadResult {
    pub id: CriterionId,
    pub status: Status,
    pub summary: String,
    pub started: i64,
    pub ended: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bypass: Option<Bypass>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoredOverview {
    pub content: String,
    /// None while a review runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<Risk>,
    pub commit_sha: CommitSha,
    pub stale: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: i64,
    pub commit_sha: String,
    /// `running`, `complete`, `failed` or `superseded`.
    pub state: String,
    /// Its progress, or why it failed.
    pub note: String,
    pub started: i64,
    pub ended: i64,
}

/// All that the results page shows.
#[derive(Debug)]
pub struct PullDetails {
    pub pull: Pull,
    /// Newest first.
    pub runs: Vec<Run>,
    pub shown: Option<(Run, Record)>,
    /// Whether those are the latest results, and for the change as it is now.
    pub is_current: bool,
    /// Whether a worker has, or is about to have, this pull request.
    pub is_busy: bool,
}

impl Reviews {
    pub async fn head_results(&self, actor: &Actor, at: &PullRef) -> Result<HeadResults> {
        let (_, row) = self.stored_pull(actor, Permission::View, at).await?;
        let mut results = HeadResults {
            agent_run_id: String::new(),
            pr_number: at.number,
            source_sha: row.head.clone(),
            created: 0,
            criteria: vec![],
        };
        if let Some((run, record)) = current(&mut self.store.read().await?, &row).await? {
            let each = record.review.criteria.iter().cloned();
            let each = each.map(|r| HeadResult {
                id: r.id,
                status: r.status,
                summary: r.summary,
                bypass: r.bypass,
                started: run.started,
                ended: run.ended,
            });
            results = HeadResults {
                criteria: each.collect(),
                agent_run_id: run.agent_run_id,
                created: run.ended,
                ..results
            };
        }
        Ok(results)
    }

    pub async fn overview(&self, actor: &Actor, at: &PullRef) -> Result<StoredOverview> {
        let (_, row) = self.stored_pull(actor, Permission::View, at).await?;
        let overview = record::overview(&mut self.store.read().await?, row.id).await?;
        let overview = overview.ok_or(Error::NotFound(
            "this pull request has no overview yet".into(),
        ))?;
        let stale = overview.is_stale(&facts(&row)?.head);
        let Overview {
            commit_sha,
            content,
            risk,
        } = overview;
        Ok(StoredOverview {
            content,
            risk,
            commit_sha,
            stale,
        })
    }

    /// With the results of `run_id`, or else the latest.
    pub async fn pull_details(
        &self,
        actor: &Actor,
        at: &PullRef,
        run_id: Option<i64>,
    ) -> Result<PullDetails> {
        let (repo, row) = self.stored_pull(actor, Permission::View, at).await?;
        let mut db = self.store.read().await?;
        let shown = match run_id.filter(|id| *id != row.run_id) {
            Some(id) => {
                let run = db
                    .run_of(row.id, id)
                    .await?
                    .ok_or_else(|| Error::NotFound(format!("this pull request has no run {id}")))?;
                Record::of_run(&mut db, id)
                    .await?
                    .map(|record| (run, record))
            }
            None => Record::latest(&mut db, &row).await?,
        };
        let pull = facts(&row)?;
        Ok(PullDetails {
            is_current: shown
                .as_ref()
                .is_some_and(|(run, _)| run.id == row.run_id && is_for(run, &pull)),
            shown: shown.map(|(run, record)| (run.into(), record)),
            runs: db
                .runs(row.id, 50)
                .await?
                .into_iter()
                .map(Run::from)
                .collect(),
            is_busy: db.has_job(repo.id, row.number, now()).await?,
            pull: describe(&row, repo.path)?,
        })
    }

    /// The pull request as the forge has it now, since a webhook may still be on its way.
    pub(crate) async fn live_pull(
        &self,
        actor: &Actor,
        permission: Permission,
        at: &PullRef,
    ) -> Result<(ForgeRepo, PullRequest, PullRow)> {
        actor.require(permission, &at.repo_path)?;
        let reach = self.forge_repos.open_active(&at.repo_path).await?;
        let (pull, row) = self.refresh_pull(&reach, at.number.into()).await?;
        Ok((reach, pull, row))
    }

    pub(crate) async fn refresh_pull(
        &self,
        reach: &ForgeRepo,
        number: u64,
    ) -> Result<(PullRequest, PullRow)> {
        let (pull, mut db) = (reach.forge.pull(number).await?, self.store.write().await?);
        let row = save(&mut db, &reach.row, &pull).await?;
        db.commit().await?;
        Ok((pull, row))
    }

    pub(crate) async fn stored_pull(
        &self,
        actor: &Actor,
        permission: Permission,
        at: &PullRef,
    ) -> Result<(RepoRow, PullRow)> {
        actor.require(permission, &at.repo_path)?;
        let repo = self.forge_repos.row_at(&at.repo_path).await?;
        let row = self
            .store
            .read()
            .await?
            .pull(repo.id, at.number.into())
            .await?;
        Ok((
            repo,
            row.ok_or_else(|| {
                Error::NotFound(format!(
                    "pull request {} of `{}` has not been seen here",
                    at.number, at.repo_path
                ))
            })?,
        ))
    }
}

impl From<RunRow> for Run {
    fn from(run: RunRow) -> Self {
        Self {
            id: run.id,
            commit_sha: run.head,
            state: run.state,
            note: run.note,
            started: run.started,
            ended: run.ended,
        }
    }
}

pub(crate) async fn save(db: &mut Db, repo: &RepoRow, pull: &PullRequest) -> Result<PullRow> {
    let mut kept = pull.clone();
    kept.description.clear();
    let state = json!(pull.state);
    let facts = PullFacts {
        number: signed(pull.number),
        state: state.as_str().unwrap_or_default(),
        title: &pull.title,
        author_id: pull.author_id,
        source_branch: &pull.source_branch,
        target_branch: &pull.target_branch,
        head: pull.head.as_str(),
        data: &serde_json::to_string(&kept)?,
    };
    Ok(db.save_pull(repo, &facts, now()).await?)
}

pub(crate) fn facts(row: &PullRow) -> Result<PullRequest> {
    Ok(serde_json::from_str(&row.data)?)
}

/// What a review is for.
pub(crate) fn change_key(pull: &PullRequest) -> String {
    format!("{} {}", pull.head, pull.target_branch)
}

pub(crate) fn is_for(run: &RunRow, pull: &PullRequest) -> bool {
    run.head == pull.head.as_str() && run.target_branch == pull.target_branch
}

/// The latest results, unless the pull request has moved since.
pub(crate) async fn current(db: &mut Db, row: &PullRow) -> Result<Option<(RunRow, Record)>> {
    let pull = facts(row)?;
    Ok(Record::latest(db, row)
        .await?
        .filter(|(run, _)| is_for(run, &pull)))
}

pub(crate) fn describe(row: &PullRow, repo_path: String) -> Result<Pull> {
    let PullRequest {
        number,
        title,
        author,
        author_id,
        source_branch,
        target_branch,
        url,
        ..
    } = facts(row)?;
    let (state, source_sha, risk) = (
        row.state.clone(),
        row.head.clone(),
        serde_json::from_value(json!(row.risk)).ok(),
    );
    Ok(Pull {
        repo_path,
        number,
        state,
        title,
        author,
        author_id,
        source_branch,
        target_branch,
        source_sha,
        url,
        risk,
        created: row.created,
        updated: row.updated,
    })
}

/// What a review depends on beside the change. While it stays the same, so do the verdicts.
pub(crate) fn basis(effective: &Effective, row: &PullRow, pull: &PullRequest) -> String {
    let is_vouched =
        pull.is_from_fork && !effective.mcp_servers.is_empty() && row.vouched == pull.head.as_str();
    digest(&json!([effective, is_vouched]).to_string())
}

/// Notes the pull requests that are open when a repository is onboarded, as needing no review.
pub(crate) async fn adopt_open_pulls(
    db: &mut Db,
    repo: &RepoRow,
    open: &[PullRequest],
) -> Result<()> {
    for pull in open {
        let row = save(db, repo, pull).await?;
        db.settle_pull(row.id, &change_key(pull)).await?;
    }
    Ok(())
}
