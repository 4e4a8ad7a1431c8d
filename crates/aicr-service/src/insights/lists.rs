//! The findings and the pull requests behind a number.

use aicr_access::Permission;
use aicr_forge::PullRequest;
use aicr_insights::{Check, DAY, Fate, Measure, Raised};
use aicr_results::CriterionId;
use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::{Selection, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Insights;
use crate::actor::Actor;
use crate::error::Result;
use crate::names::scope_key;
use crate::paging::{Page, Paging, one_scope};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindingQuery {
    pub space_path: Option<SpacePath>,
    pub repo_path: Option<RepoPath>,
    pub criterion_id: CriterionId,
    pub fate: Option<Fate>,
    pub days: Option<u32>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JudgedQuery {
    pub space_path: Option<SpacePath>,
    pub repo_path: Option<RepoPath>,
    pub criterion_id: CriterionId,
    #[serde(default)]
    pub group: PullGroup,
    pub days: Option<u32>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

/// The pull requests behind the insight's number of this name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullGroup {
    #[default]
    Reviews,
    Failed,
    Errored,
    Fixed,
    Bypassed,
    Tokens,
}

impl PullGroup {
    /// As in a query.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reviews => "reviews",
            Self::Failed => "failed",
            Self::Errored => "errored",
            Self::Fixed => "fixed",
            Self::Bypassed => "bypassed",
            Self::Tokens => "tokens",
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PullName {
    pub repo_path: String,
    pub number: u64,
    pub title: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RaisedFinding {
    #[serde(flatten)]
    pub pull: PullName,
    #[serde(flatten)]
    pub finding: Raised,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct JudgedPull {
    #[serde(flatten)]
    pub pull: PullName,
    #[serde(flatten)]
    pub check: Check,
}

impl Insights {
    /// The newest first.
    pub async fn findings(
        &self,
        actor: &Actor,
        query: FindingQuery,
    ) -> Result<Page<RaisedFinding>> {
        let scope = one_scope(query.space_path, query.repo_path)?;
        let selection = self.select(actor, &scope, query.criterion_id, query.days)?;
        let paging = Paging::new(query.page, query.limit)?;
        let mut db = self.store.read().await?;
        let mut findings = vec![];
        for row in db.findings(&selection, query.fate, paging.window()).await? {
            findings.push(RaisedFinding {
                pull: PullName::of(row.source)?,
                finding: row.body,
            });
        }
        Ok(paging.page(findings))
    }

    /// The most recently reviewed first.
    pub async fn pulls(&self, actor: &Actor, query: JudgedQuery) -> Result<Page<JudgedPull>> {
        let scope = one_scope(query.space_path, query.repo_path)?;
        let selection = self.select(actor, &scope, query.criterion_id, query.days)?;
        let paging = Paging::new(query.page, query.limit)?;
        let measure = match query.group {
            PullGroup::Reviews => Measure::Judged,
            PullGroup::Failed => Measure::Failed,
            PullGroup::Errored => Measure::Errored,
            PullGroup::Fixed => Measure::Mended,
            PullGroup::Bypassed => Measure::LetPass,
            PullGroup::Tokens => Measure::Tokens,
        };
        let mut db = self.store.read().await?;
        let mut pulls = vec![];
        for row in db.checks(&selection, measure, paging.window()).await? {
            pulls.push(JudgedPull {
                pull: PullName::of(row.source)?,
                check: row.body,
            });
        }
        Ok(paging.page(pulls))
    }

    pub(super) fn select(
        &self,
        actor: &Actor,
        scope: &Scope,
        criterion_id: CriterionId,
        days: Option<u32>,
    ) -> Result<Selection> {
        actor.require(Permission::View, scope)?;
        Ok(Selection {
            scope: scope_key(scope),
            criterion_id,
            since: self.period(days)?.first_day() * DAY,
        })
    }
}

impl PullName {
    fn of(source: Source) -> Result<Self> {
        let pull: PullRequest = serde_json::from_str(&source.data)?;
        Ok(Self {
            repo_path: source.path,
            number: source.number,
            title: pull.title,
        })
    }
}
