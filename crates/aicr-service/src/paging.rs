//! The parameters that many use cases share.

use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::Window;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Result, invalid};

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
        match (self.space_path, self.repo_path) {
            (Some(space), None) => Ok(space.into()),
            (None, Some(repo)) => Ok(repo.into()),
            _ => Err(invalid(
                "",
                "give exactly one of `space_path` and `repo_path`",
            )),
        }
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
    /// 30 to a page, and at most 100.
    pub fn new(page: Option<u32>, limit: Option<u32>) -> Result<Self> {
        match (page.unwrap_or(1), limit.unwrap_or(30)) {
            (0, _) => Err(invalid("page", "starts at 1")),
            (_, 0) => Err(invalid("limit", "must be at least 1")),
            (number, size) => Ok(Self {
                number,
                size: size.min(100) as usize,
            }),
        }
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
