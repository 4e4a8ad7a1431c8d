//! Listing the pull requests of a space.

use aicr_access::Permission;
use aicr_results::Risk;
use aicr_settings::SpacePath;
use aicr_store::{PullFilter, PullOrder, PullState};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Reviews, shapes::Pull};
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

impl PullQuery {
    pub fn all_of(space_path: SpacePath) -> Self {
        Self {
            space_path,
            state: None,
            query: None,
            source_branch: None,
            target_branch: None,
            author_id: None,
            risk: None,
            sort: None,
            order: None,
            page: None,
            limit: None,
        }
    }

    fn filter(&self) -> PullFilter<'_> {
        PullFilter {
            states: match self.state.unwrap_or(StateFilter::Open) {
                StateFilter::Open => &[PullState::Open],
                StateFilter::Closed => &[PullState::Closed],
                StateFilter::Merged => &[PullState::Merged],
                StateFilter::All => &[PullState::Open, PullState::Closed, PullState::Merged],
            },
            title: filled(self.query.as_deref()),
            source_branch: filled(self.source_branch.as_deref()),
            target_branch: filled(self.target_branch.as_deref()),
            author_id: self.author_id,
            risk: self.risk,
            order: match self.sort.unwrap_or(Sort::Updated) {
                Sort::Number => PullOrder::Number,
                Sort::Created => PullOrder::Created,
                Sort::Updated => PullOrder::Updated,
            },
            is_ascending: self.order == Some(Order::Asc),
        }
    }
}

impl Reviews {
    pub async fn list(&self, actor: &Actor, query: PullQuery) -> Result<Page<Pull>> {
        actor.require(Permission::View, &query.space_path)?;
        if query.author_id.is_some_and(|id| id < 1) {
            return Err(invalid("author_id", "must be positive"));
        }
        let paging = Paging::new(query.page, query.limit)?;
        let space = key(&query.space_path);
        let mut db = self.store.read().await?;
        let rows = db.pulls(&space, &query.filter(), paging.window()).await?;
        let pulls = rows.into_iter().map(Pull::new);
        Ok(paging.page(pulls.collect::<Result<_>>()?))
    }
}

fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}
