//! A pull request and its results, as the API gives them.

use std::ops::Not;

use aicr_results::{Bypass, CommitSha, CriterionId, Finding, Risk, Status, View};
use aicr_settings::RepoPath;
use aicr_store::{ListedPull, PullState, RunRow, RunState, Trouble};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;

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
    pub state: PullState,
    pub is_draft: bool,
    pub title: String,
    pub author: String,
    pub author_id: i64,
    pub source_branch: String,
    pub target_branch: String,
    pub source_sha: CommitSha,
    pub url: String,
    /// Only where the overview is for the pull request as it is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<Risk>,
    /// The worst of its checks as the forge shows them, unless it has no results or a review runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Status>,
    /// Set if the service failed to read it or to write to it, so that it may have moved on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Trouble>,
    /// Whether its repository was offboarded, so that it is as it was then.
    #[serde(skip_serializing_if = "Not::not")]
    #[schemars(default)]
    pub is_offboarded: bool,
    /// When this service first saw it.
    pub created: i64,
    /// When this service last saw it change.
    pub updated: i64,
}

/// The results of the pull request as it is now; none once it has moved on.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HeadResults {
    pub agent_run_id: String,
    pub pr_number: u64,
    pub source_sha: CommitSha,
    pub created: i64,
    pub criteria: Vec<HeadResult>,
    /// Notes and dismissed findings too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub findings: Vec<Finding>,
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
    /// Whether its check passes whatever its status.
    #[serde(skip_serializing_if = "Not::not")]
    #[schemars(default)]
    pub advisory: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoredOverview {
    pub content: String,
    /// None while a review runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<Risk>,
    pub commit_sha: CommitSha,
    /// Whether the pull request has moved on since.
    pub stale: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: i64,
    pub commit_sha: CommitSha,
    pub state: RunState,
    /// Its progress, or why it failed.
    pub note: String,
    pub started: i64,
    /// 0 while it runs.
    pub ended: i64,
}

impl Pull {
    pub(super) fn new(listed: ListedPull) -> Result<Self> {
        let row = listed.pull;
        let may_move = listed.is_active && row.state == PullState::Open;
        let pull: aicr_forge::PullRequest = serde_json::from_str(&row.data)?;
        Ok(Self {
            repo_path: listed.path,
            number: row.number,
            state: row.state,
            is_draft: pull.is_draft,
            title: pull.title,
            author: pull.author,
            author_id: pull.author_id,
            source_branch: pull.source_branch,
            target_branch: pull.target_branch,
            source_sha: row.subject.head,
            url: pull.url,
            risk: row.risk,
            outcome: row.outcome,
            trouble: row.trouble.or(listed.repo_trouble).filter(|_| may_move),
            is_offboarded: !listed.is_active,
            created: row.created,
            updated: row.updated,
        })
    }
}

impl HeadResults {
    /// `run` is the one that gave the view's results, if it has any.
    pub(super) fn new(number: u64, view: &View, run: Option<RunRow>) -> Self {
        let started = run.as_ref().map_or(0, |run| run.started);
        let ended = run.as_ref().and_then(|run| run.ended).unwrap_or(0);
        let results = view.results.iter().flat_map(|results| &results.criteria);
        let criteria = results.map(|result| HeadResult {
            id: result.id,
            status: result.status,
            summary: result.summary.clone(),
            bypass: result.bypass.clone(),
            advisory: result.advisory,
            started,
            ended,
        });
        Self {
            agent_run_id: run.map(|run| run.agent_run_id).unwrap_or_default(),
            pr_number: number,
            source_sha: view.subject.head.clone(),
            created: ended,
            criteria: criteria.collect(),
            findings: view
                .results
                .iter()
                .flat_map(|it| it.findings.clone())
                .collect(),
        }
    }
}

impl StoredOverview {
    pub(super) fn of(view: &View) -> Option<Self> {
        let overview = view.overview.clone()?;
        Some(Self {
            content: overview.content,
            risk: overview.risk,
            commit_sha: overview.commit_sha,
            stale: !view.is_overview_current,
        })
    }
}

impl From<RunRow> for Run {
    fn from(run: RunRow) -> Self {
        Self {
            id: run.id.0,
            commit_sha: run.head,
            state: run.state,
            note: run.note,
            started: run.started,
            ended: run.ended.unwrap_or(0),
        }
    }
}
