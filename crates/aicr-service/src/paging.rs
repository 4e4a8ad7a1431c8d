//! The parameters that many use cases share.

use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::Window;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Result, invalid};

const DEFAULT_PAGE_SIZE: u32 = 30;
const MAX_PAGE_SIZE: u32 = 100;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpaceQuery {
    pub space_path: SpacePath,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RepoQuery {
    pub repo_path: RepoPath,
}

/// Exactly one of the two.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScopeQuery {
    pub space_path: Option<SpacePath>,
    pub repo_path: Option<RepoPath>,
}

impl ScopeQuery {
    pub fn scope(self) -> Result<Scope> {
        one_scope(self.space_path, self.repo_path)
    }
}

pub fn one_scope(space: Option<SpacePath>, repo: Option<RepoPath>) -> Result<Scope> {
    match (space, repo) {
        (Some(space), None) => Ok(space.into()),
        (None, Some(repo)) => Ok(repo.into()),
        _ => Err(invalid(
            "",
            "give exactly one of `space_path` and `repo_path`",
        )),
    }
}

#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub number: u32,
    pub has_more: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Paging {
    number: u32,
    size: usize,
}

impl Paging {
    pub fn new(page: Option<u32>, limit: Option<u32>) -> Result<Self> {
        if page == Some(0) {
            return Err(invalid("page", "starts at 1"));
        }
        if limit == Some(0) {
            return Err(invalid("limit", "must be at least 1"));
        }
        Ok(Self {
            number: page.unwrap_or(1),
            size: limit.unwrap_or(DEFAULT_PAGE_SIZE).min(MAX_PAGE_SIZE) as usize,
        })
    }

    /// One row more than is shown, which tells whether another page follows.
    pub fn window(self) -> Window {
        Window {
            skip: i64::from(self.number - 1) * self.size as i64,
            take: self.size as i64 + 1,
        }
    }

    pub fn page<T>(self, mut items: Vec<T>) -> Page<T> {
        let has_more = items.len() > self.size;
        items.truncate(self.size);
        Page {
            items,
            number: self.number,
            has_more,
        }
    }
}
