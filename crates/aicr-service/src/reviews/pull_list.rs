//! Listing the pull requests of a space.

use aicr_access::Permission;
use aicr_results::Risk;
use aicr_settings::SpacePath;
use aicr_store::PullFilter;
use schemars::JsonSchema;
use serde::Deserialize;

use super::pulls::describe;
use super::{Pull, Reviews};
use crate::actor::Actor;
use crate::error::{Result, invalid};
use crate::names::key;
use crate::paging::{Page, Paging};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PullQuery {
    pub space_path: SpacePath,
    pub state: Option<StateFilter>,
    /// Part of the title, in any case.
    pub query: Option<String>,
    pub source_branch: Option<String>,
    pub target_branch: Option<String>,
    #[schemars(range(min = 1))]
    pub author_id: Option<i64>,
    pub risk: Option<Risk>,
    pub sort: Option<Sort>,
    pub order: Option<Order>,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

impl PullQuery {
    pub fn all_of(space_path: SpacePath) -> Self {
        let (state, query, source_branch, target_branch, author_id, risk, sort, order, page, limit) =
            Default::default();
        Self {
            space_path,
            state,
            query,
            source_branch,
            target_branch,
            author_id,
            risk,
            sort,
            order,
            page,
            limit,
        }
    }
}

/// `open` by default.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StateFilter {
    Open,
    Closed,
    Merged,
    All,
}

/// `updated` by default.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    Number,
    Created,
    Updated,
}

/// `desc` by default.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Asc,
    Desc,
}

impl Reviews {
    pub async fn pulls(&self, actor: &Actor, query: PullQuery) -> Result<Page<Pull>> {
        actor.require(Permission::View, &query.space_path)?;
        if query.author_id.is_some_and(|id| id < 1) {
            return Err(invalid("author_id", "must be positive"));
        }
        let (paging, risk) = (
            Paging::new(query.page, query.limit)?,
            query.risk.map(|risk| risk.to_string()),
        );
        let filter = PullFilter {
            states: match query.state.unwrap_or(StateFilter::Open) {
                StateFilter::Open => vec!["open"],
                StateFilter::Closed => vec!["closed"],
                StateFilter::Merged => vec!["merged"],
                StateFilter::All => vec!["open", "closed", "merged"],
            },
            title: filled(&query.query),
            source_branch: filled(&query.source_branch),
            target_branch: filled(&query.target_branch),
            author_id: query.author_id,
            risk: risk.as_deref(),
            sort: match query.sort.unwrap_or(Sort::Updated) {
                Sort::Number => "number",
                Sort::Created => "created",
                Sort::Updated => "updated",
            },
            is_ascending: query.order == Some(Order::Asc),
        };
        let rows = self
            .store
            .read()
            .await?
            .pulls(&key(&query.space_path), &filter, paging.window())
            .await?;
        Ok(paging.page(
            rows.into_iter()
                .map(|(row, path)| describe(&row, path))
                .collect::<Result<_>>()?,
        ))
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}
